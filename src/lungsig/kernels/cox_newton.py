"""Fit one Cox model by Newton's method. Every faster kernel falls back on this one."""

from typing import NamedTuple

import numpy as np

from lungsig.kernels.algebra import add, copy, dot, solve, weighted_products, whiten
from lungsig.kernels.cox_likelihood import (
    Hazard,
    RiskSets,
    add_predictor,
    hazard_at,
    log_likelihood,
    read_at_events,
    score,
)
from lungsig.kernels.jit import helper, kernel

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


@helper
def _largest(vector: np.ndarray) -> float:
    top = 0.0
    for i in range(len(vector)):
        top = max(top, abs(vector[i]))
    return top


@helper
def _risk_set_sums(
    columns: np.ndarray, sets: RiskSets, hazard: Hazard, running: np.ndarray, sums: np.ndarray, weights: np.ndarray
) -> None:
    """Write each column's sum of risk times value at each event, and the weights that make their squares means.

    The columns advance together, since each one's running sum would wait for its last step.
    """
    for i in range(columns.shape[1]):
        carry, risk = hazard.carry[i], hazard.risk[i]
        for j in range(len(columns)):
            running[i + 1, j] = running[i, j] * carry + risk * columns[j, i]
    for j in range(len(columns)):
        read_at_events(running[1:, j], hazard.carry, sets.events, sums[j])
    for event in range(len(weights)):
        i = sets.events[event, 0]
        weights[event] = sets.shared[i] * hazard.inverse[i] * hazard.inverse[i]


@kernel
def newton(columns: np.ndarray, sets: RiskSets, penalty: np.ndarray, offset: np.ndarray) -> Solution:
    """Maximise the log likelihood less `0.5 * penalty @ coef**2`, from 0, halving any step that loses.

    `offset` is added to the linear predictor.
    """
    size, patients = columns.shape
    coef, step, trial = np.zeros(size), np.zeros(size), np.zeros(size)
    squares, floor, whitener = np.zeros(size), np.zeros(size), np.zeros((size, size))
    eta, gradient = np.empty(patients), np.empty(size)
    matrix, between = np.empty((size, size)), np.empty((size, size))
    sums, sum_weights = np.empty((size, len(sets.events))), np.empty(len(sets.events))
    running = np.zeros((patients + 1, size))
    best = likelihood = null = event_weight = 0.0
    for event in range(len(sets.events)):
        event_weight += sets.shared[sets.events[event, 0]]
    # Tolerances are in units of a typical event's weight.
    unit = dot(sets.weight, sets.shared) / max(event_weight, 1e-300)
    gain = np.inf
    for evaluation in range(_MAX_EVALUATIONS):
        copy(offset, eta)
        add_predictor(columns, trial, eta)
        hazard = hazard_at(eta, sets)
        objective = unpenalised = log_likelihood(eta, sets, hazard)
        for j in range(size):
            objective -= 0.5 * penalty[j] * trial[j] * trial[j]
        if evaluation and not objective >= best - 1e-11 * (abs(best) + unit):
            for j in range(size):
                trial[j] = (trial[j] + coef[j]) / 2
            continue

        best, likelihood, largest = objective, unpenalised, _largest(eta)
        score(columns, sets.observed, hazard.expected, gradient)
        # The information is the risk sets' mean squares, less the squares of their means.
        _risk_set_sums(columns, sets, hazard, running, sums, sum_weights)
        weighted_products(columns, hazard.expected, matrix)
        weighted_products(sums, sum_weights, between)
        for j in range(size):
            coef[j] = trial[j]
            gradient[j] -= penalty[j] * coef[j]
            if evaluation:
                floor[j] = _ROUNDING * squares[j] if whitener[j, j] else np.inf
            else:
                squares[j], floor[j] = matrix[j, j], REDUNDANT * matrix[j, j]
            add(matrix[j], -1.0, between[j, : j + 1])
            matrix[j, j] += penalty[j]
        update, vanished = whiten(matrix, floor), False
        for j in range(size):
            vanished |= whitener[j, j] > 0 and update[j, j] == 0
        if vanished:
            break
        if not evaluation:
            null = likelihood
        whitener = update
        solve(whitener, gradient, step)
        last_gain, gain = gain, dot(step, gradient)
        if gain <= 1e-16 * unit or max(gain, last_gain) <= 1e-9 * unit:
            break
        # A full step in a rare term can land on a plateau, where no information is left to steer by.
        change = np.zeros(patients)
        add_predictor(columns, step, change)
        damping = min(1.0, (5 + largest) / _largest(change))
        for j in range(size):
            trial[j] = coef[j] + damping * step[j]

    unsettled, flat = np.empty(size, np.bool_), np.empty(size, np.bool_)
    for j in range(size):
        unsettled[j] = abs(step[j]) > 1e-4 * (abs(coef[j]) + np.sqrt(unit / squares[j]))
        flat[j] = whitener[j, j] == 0 or (unsettled[j] and whitener[j, j] * whitener[j, j] * squares[j] > 1e6)
    return Solution(coef, whitener, likelihood, null, unsettled, flat)
