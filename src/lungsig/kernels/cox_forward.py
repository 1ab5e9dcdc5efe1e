"""One step of forward selection: each candidate's held-out likelihood, when it is added to the same Cox model."""

from functools import cache

import numpy as np

from lungsig.cohort.arrays import Survival
from lungsig.kernels.cox_candidates import Part, Room, fit_candidates, in_lanes, make_room
from lungsig.kernels.cox_likelihood import (
    RiskSets,
    add_predictor,
    centred_columns,
    columns_of,
    curvature,
    group,
    hazard_at,
    latest_first,
    log_likelihood,
    risk_sets,
)
from lungsig.kernels.cox_newton import newton
from lungsig.kernels.jit import kernel, read_only

# Likelihoods closer than this share of their size are told apart in double precision.
_CLOSE = 2e-5


def held_out_likelihoods(
    model: np.ndarray, candidates: np.ndarray, survival: Survival, masks: np.ndarray
) -> np.ndarray:
    """Fit `model` plus each candidate on each mask's patients, and sum the log likelihoods of the others.

    The sums are right to about six digits, and their highest is the highest in double precision too.
    """
    order = latest_first(survival)
    weights = np.ascontiguousarray(np.stack([masks, ~masks], axis=1)[:, :, order], np.float64)
    outcome = order, survival.time[order], survival.event[order], survival.strata[order]
    likelihoods, room = np.empty((len(masks), candidates.shape[1])), make_room(*model.shape)
    _fit_splits(read_only(np.asarray(model, np.float64)), in_lanes(candidates), *outcome, weights, room, likelihoods)

    @cache
    def split(number: int) -> Split:
        return Split(model, risk_sets(survival, masks[number]), risk_sets(survival, ~masks[number]))

    def refit(chosen: np.ndarray) -> None:
        for number, column in np.argwhere(chosen):
            likelihoods[number, column] = split(number).likelihood(candidates[:, column])

    unsettled = ~np.isfinite(likelihoods)
    refit(unsettled)
    totals = likelihoods.sum(axis=0)
    leaders = totals >= totals.max() * (1 + _CLOSE)
    if leaders.sum() > 1:
        refit(leaders & ~unsettled)
    return likelihoods.sum(axis=0)


class Split:
    """A Cox model of `model`, fitted on `training`, to which Newton's method adds one candidate at a time."""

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


@kernel
def _fit_splits(
    model: np.ndarray,
    candidates: np.ndarray,
    order: np.ndarray,
    time: np.ndarray,
    event: np.ndarray,
    strata: np.ndarray,
    weights: np.ndarray,
    room: Room,
    result: np.ndarray,
) -> None:
    """Fill in `result`, of shape (splits, candidates). A call for each split would keep waiting for the GIL."""
    for split in range(len(weights)):
        training = group(order, time, event, strata, weights[split, 0])
        held_out = group(order, time, event, strata, weights[split, 1])
        columns = centred_columns(model, training.rows, training.blocks, training.opens)
        held_columns = centred_columns(model, held_out.rows, held_out.blocks, held_out.opens)
        fit = newton(columns, training, np.zeros(len(columns)), np.zeros(len(training.rows)))
        fitted = _part(columns, training, fit.coef, fit.whitener, fit.flat)
        held = _part(held_columns, held_out, fit.coef, fit.whitener, fit.flat)
        fit_candidates(candidates, fitted, held, room, result[split])


@kernel
def _part(columns: np.ndarray, sets: RiskSets, coef: np.ndarray, whitener: np.ndarray, flat: np.ndarray) -> Part:
    terms, size = columns.shape
    basis, offset = np.zeros((terms, size)), np.zeros(size)
    add_predictor(columns, coef, offset)
    for j in range(terms):
        if not flat[j]:  # as in `Split`
            add_predictor(columns, whitener[j, : j + 1], basis[j])
    hazard = hazard_at(offset, sets)
    loadings = curvature(basis, sets, hazard)

    singles, by_patient = np.empty((2 * terms + 2, size), np.float32), np.empty((size, terms), np.float32)
    for i in range(size):
        singles[-2, i], singles[-1, i] = offset[i], hazard.expected[i]
        for j in range(terms):
            singles[j, i] = by_patient[i, j] = basis[j, i]
            singles[terms + j, i] = loadings[j, i]
    return Part(
        sets.rows,
        sets.blocks,
        sets.opens,
        sets.events,
        singles[:terms],
        by_patient,
        singles[terms:-2],
        singles[-2],
        singles[-1],
    )
