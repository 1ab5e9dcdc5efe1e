"""One step of forward selection on one split: every candidate, added to the same model, across vector lanes.

The model is fitted once. In coordinates where its information is the identity, and with each candidate made
orthogonal to it, a few quasi-Newton steps then fit model plus candidate without another Hessian. They run in single
precision, and leave to Newton's method any candidate for which that won't do.
"""

from typing import Any, NamedTuple

import numpy as np

from lungsig.kernels.cox_lanes import exponentiate, invert_sums, log_likelihood_of, to_residuals
from lungsig.kernels.cox_likelihood import RiskSets, columns_of, curvature, hazard_at, log_likelihood
from lungsig.kernels.cox_newton import newton
from lungsig.kernels.jit import helper, kernel
from lungsig.kernels.lanes import WIDTH, any_above, broadcast, if_at_most, load, square_root, store
from lungsig.kernels.tiles import add_multiple, dots, gather, multiply, new_tiles

_MAX_STEPS = 25
_TOLERANCE = 1e-7  # on the squared gradient and the squared step, in units of standard errors
# Single precision can't part a candidate from a model that leaves less than this share of its sum of squares.
_LEAST_LEFT = 1e-3
# The tiles with a row per patient, and those with a row per term.
X, HELD_X, RISK, INVERSE = range(4)
COEF, GRADIENT, STEPS, CHANGES = 0, 1, 2, 2 + _MAX_STEPS


class Candidates:
    """The columns to try, with the room to try them in beside a model of so many `terms`."""

    def __init__(self, values: np.ndarray, terms: int) -> None:
        self.values = values
        patients, count = values.shape
        self.singles = np.zeros((patients, -(-count // WIDTH) * WIDTH), np.float32)
        centred = values - values.mean(axis=0)
        self.singles[:, :count] = centred / np.maximum(np.abs(centred).max(axis=0), np.finfo(np.float64).tiny)
        self.room = new_tiles(4, patients), new_tiles(CHANGES + _MAX_STEPS, terms + 1), new_tiles(2 * _MAX_STEPS)


class _Part(NamedTuple):
    """The training or the held-out patients under the model, in single precision."""

    rows: np.ndarray
    blocks: np.ndarray
    opens: np.ndarray
    by_patient: np.ndarray  # (patients, terms), the whitened columns
    offset: np.ndarray  # the linear predictor
    weights: np.ndarray  # by which candidates are centred


class Split:
    """A Cox model of the columns of `model`, fitted on `training`, to which candidates can be added."""

    def __init__(self, model: np.ndarray, training: RiskSets, held_out: RiskSets) -> None:
        self.training, self.held_out = training, held_out
        columns, held_columns = columns_of(model, training), columns_of(model, held_out)
        fit = newton(columns, training, np.zeros(len(columns)), np.zeros(len(training.rows)))
        # Under separation a coefficient has no optimum. Holding it still treats all candidates alike.
        fit.whitener[fit.flat] = 0
        self.basis, self.held_basis = fit.whitener @ columns, fit.whitener @ held_columns
        self.offset, self.held_offset = fit.coef @ columns, fit.coef @ held_columns

    def likelihood(self, candidate: np.ndarray) -> float:
        """Fit the model with one more column, and return the log likelihood of the held-out patients."""
        columns = np.concatenate([self.basis, columns_of(candidate[:, None], self.training)])
        coef = newton(columns, self.training, np.zeros(len(columns)), self.offset).coef
        held_columns = np.concatenate([self.held_basis, columns_of(candidate[:, None], self.held_out)])
        risk = self.held_offset + coef @ held_columns
        return log_likelihood(risk, self.held_out, hazard_at(risk, self.held_out))

    def likelihoods(self, candidates: Candidates) -> np.ndarray:
        """Give each candidate's `likelihood`, to about six digits."""
        hazard = hazard_at(self.offset, self.training)
        parts = (
            _part(self.training, self.basis, self.offset, hazard.expected),
            _part(self.held_out, self.held_basis, self.held_offset, self.held_out.weight),
        )
        basis, loadings = _singles(self.basis), _singles(curvature(self.basis, self.training, hazard))
        result = np.empty(candidates.values.shape[1])
        _fit_lanes(candidates.singles, basis, loadings, *parts, self.held_out.events, *candidates.room, result)
        for column in np.flatnonzero(~np.isfinite(result)):
            result[column] = self.likelihood(candidates.values[:, column])
        return result


def _singles(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32, order="C")


def _part(sets: RiskSets, basis: np.ndarray, offset: np.ndarray, weights: np.ndarray) -> _Part:
    return _Part(sets.rows, sets.blocks, sets.opens, _singles(basis.T), _singles(offset), _singles(weights))


@kernel
def _fit_lanes(
    candidates: np.ndarray,
    basis: np.ndarray,
    loadings: np.ndarray,
    training: _Part,
    held_out: _Part,
    held_events: np.ndarray,
    tiles: np.ndarray,
    vectors: np.ndarray,
    scratch: np.ndarray,
    result: np.ndarray,
) -> None:
    """Write each candidate's held-out log likelihood to `result`, or NaN if it is left to Newton's method."""
    x, held_x, risk, inverse = tiles[X, : len(training.rows)], tiles[HELD_X], tiles[RISK], tiles[INVERSE]
    coef, gradient = vectors[COEF], vectors[GRADIENT]
    for start in range(0, len(result), WIDTH):
        gather(candidates, training.rows, start, training.weights, x)
        gather(candidates, held_out.rows, start, held_out.weights, held_x)
        multiply(loadings, x, coef)
        multiply(training.by_patient, coef, risk)
        multiply(held_out.by_patient, coef, inverse)
        scale = _orthogonalise(x, risk, training.weights)
        for i in range(len(held_out.rows)):
            store(held_x, i, (load(held_x, i) - load(inverse, i)) * scale)

        for term in range(len(coef)):
            store(coef, term, broadcast(0))
        unsettled = broadcast(0)
        for count in range(_MAX_STEPS):
            _risks(training, x, coef, risk, inverse)
            to_residuals(risk, inverse, training.blocks, training.opens)
            multiply(basis, risk, gradient)
            store(gradient, len(basis), dots(x, risk))
            unsettled = _step(vectors, count, scratch)
            if not any_above(unsettled, _TOLERANCE):
                break
        store(coef, len(basis), if_at_most(unsettled, _TOLERANCE, load(coef, len(basis)), np.nan))

        _risks(held_out, held_x, coef, risk, inverse)
        for lane in range(min(WIDTH, len(result) - start)):
            result[start + lane] = log_likelihood_of(lane, risk, inverse, held_events)


@helper
def _orthogonalise(x: np.ndarray, explained: np.ndarray, expected: np.ndarray) -> Any:
    """Leave in `x` what the model doesn't explain, scaled to an information of about 1. Return the scale."""
    left = whole = broadcast(0)
    for i in range(len(x)):
        rest = load(x, i) - load(explained, i)
        left, whole = left + expected[i] * rest * rest, whole + expected[i] * load(x, i) * load(x, i)
    scale = 1 / square_root(if_at_most(left, _LEAST_LEFT * (whole + _LEAST_LEFT), np.nan, left))
    for i in range(len(x)):
        store(x, i, (load(x, i) - load(explained, i)) * scale)
    return scale


@helper
def _risks(part: _Part, x: np.ndarray, coef: np.ndarray, risk: np.ndarray, inverse: np.ndarray) -> None:
    """Fill in `risk` and `inverse`. The last row of `coef` goes with `x`."""
    multiply(part.by_patient, coef, risk)
    slope = load(coef, len(coef) - 1)
    for i in range(len(part.offset)):
        store(risk, i, exponentiate(load(risk, i) + part.offset[i] + slope * load(x, i)))
    invert_sums(risk, part.blocks, part.opens, inverse)


@helper
def _step(vectors: np.ndarray, count: int, weights: np.ndarray) -> Any:
    """Move the coefficients by BFGS, from the earlier steps and falls in the gradient. Return the squared sizes."""
    gradient, steps, changes = vectors[GRADIENT], vectors[STEPS:], vectors[CHANGES:]
    step = steps[count]
    for term in range(len(step)):
        store(changes, (count, term), load(gradient, term))
        store(step, term, load(gradient, term))
    if count:
        add_multiple(changes[count - 1], broadcast(-1), gradient)
    for past in range(count - 1, -1, -1):
        bend = dots(steps[past], changes[past])
        rho = if_at_most(bend, 1e-10, 0, 1 / bend)  # A lane that has come to rest learns nothing from rounding.
        alpha = rho * dots(steps[past], step)
        add_multiple(step, 0 - alpha, changes[past])
        store(weights, 2 * past, rho)
        store(weights, 2 * past + 1, alpha)
    for past in range(count):
        rho, alpha = load(weights, 2 * past), load(weights, 2 * past + 1)
        add_multiple(step, alpha - rho * dots(changes[past], step), steps[past])
    add_multiple(vectors[COEF], broadcast(1), step)
    return dots(gradient, gradient) + dots(step, step)
