"""Coordinate descent for a Cox model with L1 and L2 penalties, sped up by Anderson's extrapolation."""

import numpy as np

from lungsig.kernels.algebra import add, copy, dot, solve, whiten
from lungsig.kernels.cox_likelihood import RiskSets, add_predictor, hazard_at, log_likelihood
from lungsig.kernels.jit import helper, kernel
from lungsig.kernels.lasso import sweep

_MAX_SWEEPS = 2_000
# The sweeps from which each extrapolation is made.
_MEMORY = 4


@kernel
def working_columns(terms: np.ndarray, genes: np.ndarray, working: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return all of `terms` and then the `working` rows of `genes`, for the patients in `rows`."""
    columns = np.empty((len(terms) + len(working), len(rows)))
    for j in range(len(terms)):
        for i in range(len(rows)):
            columns[j, i] = terms[j, np.uint64(rows[i])]
    for j in range(len(working)):
        column, gene = columns[len(terms) + j], genes[working[j]]
        for i in range(len(rows)):
            column[i] = gene[np.uint64(rows[i])]
    return columns


@kernel
def descend(
    columns: np.ndarray, sets: RiskSets, l1: np.ndarray, l2: np.ndarray, coef: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Maximise the log likelihood less `l1 @ abs(coef) + l2 @ coef**2 / 2`, starting from `coef`.

    Return the coefficients and each patient's martingale residual. It stops when a sweep's squared steps,
    in units of standard errors, sum to less than `tolerance`.
    """
    width, size = columns.shape
    best, trial, past = np.empty(width), np.empty(width), np.empty((_MEMORY + 1, width))
    eta, trial_eta, residual, variance = np.empty(size), np.zeros(size), np.empty(size), np.empty(size)
    copy(coef, trial)
    add_predictor(columns, trial, trial_eta)
    objective, expected, moved = -np.inf, np.zeros(size), np.inf
    sweeps, remembered, caution, swept = 0, 0, 1.0, False
    while True:
        # The trial is the start, the end of a sweep or an extrapolation.
        hazard = hazard_at(trial_eta, sets)
        trial_objective = log_likelihood(trial_eta, sets, hazard) - _penalty(l1, l2, trial)
        gains = trial_objective >= objective - 1e-12 * abs(objective) if swept else trial_objective > objective
        if gains or not sweeps:
            objective, expected = trial_objective, hazard.expected
            copy(trial, best)
            copy(trial_eta, eta)
        for i in range(size):
            residual[i] = sets.observed[i] - expected[i]
        if sweeps == _MAX_SWEEPS or (swept and gains and moved * caution < tolerance):
            return best, residual
        if swept and not gains:
            # The quadratic approximation overshot, so take shorter steps.
            remembered, caution = 0, 2 * caution
        elif sweeps:
            caution = max(1.0, caution / 2) if swept else caution
            copy(best, past[remembered])
            remembered += 1

        swept = remembered <= _MEMORY
        if swept:
            copy(best, trial)
            copy(eta, trial_eta)
            for i in range(size):
                variance[i] = caution * expected[i]
            moved = sweep(columns, residual, variance, l1, l2, trial, trial_eta)
            sweeps += 1
        else:
            trial, trial_eta, remembered = _extrapolate(past), np.zeros(size), 0
            add_predictor(columns, trial, trial_eta)


@helper
def _penalty(l1: np.ndarray, l2: np.ndarray, coef: np.ndarray) -> float:
    total = 0.0
    for j in range(len(coef)):
        total += l1[j] * abs(coef[j]) + 0.5 * l2[j] * coef[j] * coef[j]
    return total


@kernel
def _extrapolate(past: np.ndarray) -> np.ndarray:
    """Mix the rows of `past` with weights that sum to 1, chosen so that the same mix of their steps is shortest."""
    count, width = len(past) - 1, past.shape[1]
    steps, products, floor = np.empty((count, width)), np.empty((count, count)), np.empty(count)
    ones, weights, mix = np.empty(count), np.empty(count), np.zeros(width)
    for a in range(count):
        for j in range(width):
            steps[a, j] = past[a + 1, j] - past[a, j]
        for b in range(a + 1):
            products[a, b] = products[b, a] = dot(steps[a], steps[b])
        floor[a], ones[a] = 1e-13 * products[a, a], 1.0
        products[a, a] *= 1 + 1e-10
    solve(whiten(products, floor), ones, weights)
    for a in range(count):
        add(mix, weights[a] / dot(weights, ones), past[a + 1])
    return mix


def likelihood_of(risk: np.ndarray, sets: RiskSets) -> float:
    """Return the log likelihood of a linear predictor that is in the order of the data."""
    eta = risk[sets.rows].astype(np.float64, copy=False)
    return log_likelihood(eta, sets, hazard_at(eta, sets))
