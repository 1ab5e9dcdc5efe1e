"""Every candidate, added to the same Cox model, across vector lanes and in single precision.

In coordinates where the model's information is the identity, and with each candidate made orthogonal to it, a few
quasi-Newton steps fit model plus candidate without another Hessian.
"""

from typing import Any, NamedTuple

import numpy as np

from lungsig.kernels.cox_lanes import exponentiate, invert_sums, log_likelihood_of, to_residuals
from lungsig.kernels.jit import helper
from lungsig.kernels.lanes import WIDTH, any_above, broadcast, if_at_most, load, square_root, store
from lungsig.kernels.tiles import add_multiple, dots, gather, multiply, new_tiles

_MAX_STEPS = 25
_TOLERANCE = 1e-7  # on the squared gradient and the squared step, in units of standard errors
# Single precision can't part a candidate from a model that leaves less than this share of its sum of squares.
_LEAST_LEFT = 1e-3
# The tiles with a row per patient, and those with a row per term.
X, HELD_X, RISK, INVERSE = range(4)
COEF, GRADIENT, STEPS, CHANGES = 0, 1, 2, 2 + _MAX_STEPS


class Room(NamedTuple):
    """What `fit_candidates` works in."""

    tiles: np.ndarray
    vectors: np.ndarray
    scratch: np.ndarray


class Part(NamedTuple):
    """The training or the held-out patients under the model. The first four fields are those of `RiskSets`."""

    rows: np.ndarray
    blocks: np.ndarray
    opens: np.ndarray
    events: np.ndarray
    basis: np.ndarray  # (terms, patients), the whitened columns
    by_patient: np.ndarray  # its transpose
    loadings: np.ndarray  # its `curvature`
    offset: np.ndarray  # the linear predictor
    expected: np.ndarray  # the events that it predicts


def make_room(patients: int, terms: int) -> Room:
    return Room(new_tiles(4, patients), new_tiles(CHANGES + _MAX_STEPS, terms + 1), new_tiles(2 * _MAX_STEPS))


def in_lanes(values: np.ndarray) -> np.ndarray:
    """Scale the columns so that single precision suits them, and pad them to a multiple of `WIDTH`."""
    patients, count = values.shape
    singles = np.zeros((patients, -(-count // WIDTH) * WIDTH), np.float32)
    centred = values - values.mean(axis=0)
    singles[:, :count] = centred / np.maximum(np.abs(centred).max(axis=0), np.finfo(np.float64).tiny)
    return singles


@helper
def fit_candidates(candidates: np.ndarray, training: Part, held_out: Part, room: Room, result: np.ndarray) -> None:
    """Write each candidate's held-out log likelihood to `result`, or NaN if single precision can't settle it."""
    tiles, vectors, scratch = room
    x, held_x, risk, inverse = tiles[X, : len(training.rows)], tiles[HELD_X], tiles[RISK], tiles[INVERSE]
    coef, gradient = vectors[COEF], vectors[GRADIENT]
    for start in range(0, len(result), WIDTH):
        gather(candidates, training.rows, start, training.expected, x)
        gather(candidates, held_out.rows, start, held_out.expected, held_x)
        multiply(training.loadings, x, coef)
        multiply(training.by_patient, coef, risk)
        multiply(held_out.by_patient, coef, inverse)
        scale = _orthogonalise(x, risk, training.expected)
        for i in range(len(held_out.rows)):
            store(held_x, i, (load(held_x, i) - load(inverse, i)) * scale)

        for term in range(len(coef)):
            store(coef, term, broadcast(0))
        unsettled = broadcast(0)
        for count in range(_MAX_STEPS):
            _risks(training, x, coef, risk, inverse)
            to_residuals(risk, inverse, training.blocks, training.opens)
            multiply(training.basis, risk, gradient)
            store(gradient, len(training.basis), dots(x, risk))
            unsettled = _step(vectors, count, scratch)
            if not any_above(unsettled, _TOLERANCE):
                break
        store(coef, len(training.basis), if_at_most(unsettled, _TOLERANCE, load(coef, len(training.basis)), np.nan))

        _risks(held_out, held_x, coef, risk, inverse)
        for lane in range(min(WIDTH, len(result) - start)):
            result[start + lane] = log_likelihood_of(lane, risk, inverse, held_out.events)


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
def _risks(part: Part, x: np.ndarray, coef: np.ndarray, risk: np.ndarray, inverse: np.ndarray) -> None:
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
