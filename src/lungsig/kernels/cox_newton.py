"""Fit one Cox model by Newton's method. Every faster kernel falls back on this one."""

from typing import NamedTuple

import numpy as np

from lungsig.kernels.cox_likelihood import (
    RiskSets,
    add_predictor,
    hazard_at,
    information,
    log_likelihood,
    predictor,
    score,
)
from lungsig.kernels.jit import kernel

# A column is redundant when the earlier ones leave less than this share of its sum of squares.
REDUNDANT = 1e-11
_ROUNDING = 1e-14
_MAX_EVALUATIONS = 100


class Solution(NamedTuple):
    coef: np.ndarray
    whitener: np.ndarray  # The covariance is whitener.T @ whitener. A redundant column's row is 0.
    log_likelihood: float  # without the penalty
    null_log_likelihood: float
    unsettled: np.ndarray  # True for a coefficient that was still moving, as under separation
    flat: np.ndarray  # True for a redundant column, and for the one that completes a separation


@kernel
def whiten(matrix: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """Invert the Cholesky factor of `matrix`, leaving out each column whose pivot is not above `floor`."""
    size = len(matrix)
    whitener = np.zeros((size, size))
    for j in range(size):
        pivot = matrix[j, j]
        for k in range(j):
            overlap = 0.0
            for i in range(k + 1):
                overlap += whitener[k, i] * matrix[j, i]
            pivot -= overlap * overlap
            for i in range(k + 1):
                whitener[j, i] -= overlap * whitener[k, i]
        whitener[j, j] = 1.0
        scale = 1 / np.sqrt(pivot) if pivot > floor[j] else 0.0
        for i in range(j + 1):
            whitener[j, i] *= scale
    return whitener


@kernel
def dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@kernel
def solve(whitener: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    white = np.empty(len(whitener))
    for j in range(len(whitener)):
        white[j] = dot(whitener[j], gradient)
    return predictor(whitener, white)


@kernel
def _largest(vector: np.ndarray) -> float:
    top = 0.0
    for value in vector:
        top = max(top, abs(value))
    return top


@kernel
def newton(columns: np.ndarray, sets: RiskSets, penalty: np.ndarray, offset: np.ndarray) -> Solution:
    """Maximise the log likelihood less `0.5 * penalty @ coef**2`, from 0, halving any step that loses.

    `offset` is added to the linear predictor.
    """
    size = len(columns)
    coef, step, trial = np.zeros(size), np.zeros(size), np.zeros(size)
    squares, floor, whitener = np.zeros(size), np.zeros(size), np.zeros((size, size))
    best = likelihood = null = 0.0
    # Tolerances are in units of a typical event's weight.
    unit = dot(sets.weight, sets.shared) / max(dot(sets.shared, np.ones(len(sets.rows))), 1e-300)
    gain = np.inf
    for evaluation in range(_MAX_EVALUATIONS):
        eta = offset.copy()
        add_predictor(columns, trial, eta)
        hazard = hazard_at(eta, sets)
        objective = unpenalised = log_likelihood(eta, sets, hazard)
        for j in range(size):
            objective -= 0.5 * penalty[j] * trial[j] ** 2
        if evaluation and not objective >= best - 1e-11 * (abs(best) + unit):
            for j in range(size):
                trial[j] = (trial[j] + coef[j]) / 2
            continue

        gradient, matrix = score(columns, sets, hazard), information(columns, sets, hazard)
        best, likelihood = objective, unpenalised
        for j in range(size):
            coef[j] = trial[j]
            gradient[j] -= penalty[j] * coef[j]
            matrix[j, j] += penalty[j]
            if evaluation:
                floor[j] = _ROUNDING * squares[j] if whitener[j, j] else np.inf
            else:
                for i in range(len(eta)):
                    squares[j] += hazard.expected[i] * columns[j, i] ** 2
                floor[j] = REDUNDANT * squares[j]
        update, vanished = whiten(matrix, floor), False
        for j in range(size):
            vanished |= whitener[j, j] > 0 and update[j, j] == 0
        if vanished:
            break
        if not evaluation:
            null = likelihood
        whitener, step = update, solve(update, gradient)
        last_gain, gain = gain, dot(step, gradient)
        if gain <= 1e-16 * unit or max(gain, last_gain) <= 1e-9 * unit:
            break
        # A full step in a rare term can land on a plateau, where no information is left to steer by.
        damping = min(1.0, (5 + _largest(eta)) / _largest(predictor(columns, step)))
        for j in range(size):
            trial[j] = coef[j] + damping * step[j]

    unsettled, flat = np.empty(size, np.bool_), np.empty(size, np.bool_)
    for j in range(size):
        unsettled[j] = abs(step[j]) > 1e-4 * (abs(coef[j]) + np.sqrt(unit / squares[j]))
        flat[j] = whitener[j, j] == 0 or (unsettled[j] and whitener[j, j] ** 2 * squares[j] > 1e6)
    return Solution(coef, whitener, likelihood, null, unsettled, flat)
