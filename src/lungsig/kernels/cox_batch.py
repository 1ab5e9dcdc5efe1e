"""Many Cox models that share their clinical terms, each by BFGS from the clinical fit."""

import numpy as np

from lungsig.kernels.cox_likelihood import RiskSets, add_predictor, hazard_at, predictor, score
from lungsig.kernels.cox_newton import REDUNDANT, dot, newton, solve, whiten
from lungsig.kernels.jit import kernel
from lungsig.kernels.lanes import WIDTH, load, store
from lungsig.kernels.tiles import centre, gather, multiply, new_tile

_MAX_STEPS = 40
_TOLERANCE = 1e-11  # on the squared step, in units of standard errors


@kernel
def fit_batch(terms: np.ndarray, genes: np.ndarray, members: np.ndarray, sets: RiskSets, penalty: float) -> np.ndarray:
    """Fit the columns `terms` with each row of `members`, which indexes the columns `genes`."""
    fixed, size = terms.shape
    width = fixed + members.shape[1]
    clinical = newton(terms, sets, np.zeros(fixed), np.zeros(size))
    offset = predictor(terms, clinical.coef)
    expected = hazard_at(offset, sets).expected
    columns, penalties = np.zeros((width, size)), np.full(width, penalty)
    for j in range(fixed):
        penalties[j] = 0.0
        if not clinical.flat[j]:  # A redundant or separating term keeps its coefficient.
            _copy(terms[j], columns[j])

    coef = np.empty((len(members), width))
    for model in range(len(members)):
        for j in range(fixed, width):
            _copy(genes[members[model, j - fixed]], columns[j])
        change = maximise(columns, sets, penalties, offset, rough_whitener(columns, expected, penalties))
        for j in range(width):
            coef[model, j] = change[j] + (clinical.coef[j] if j < fixed else 0.0)
    return coef


@kernel
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@kernel
def rough_whitener(columns: np.ndarray, expected: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Whiten the information as it would be if all risk sets had one mean, which is one matrix product."""
    width, size = columns.shape
    matrix, floor = np.zeros((width, width)), np.empty(width)
    tile, product, rows = new_tile(size), new_tile(width), np.arange(size)
    for start in range(0, width, WIDTH):
        gather(columns.T, rows, start, tile)
        centre(tile, expected)
        for i in range(size):
            store(tile, i, expected[i] * load(tile, i, 0))
        multiply(columns[start:], tile, product)
        for j in range(start, width):
            for lane in range(min(WIDTH, width - start)):
                matrix[j, start + lane] = product[j - start, lane]
    for j in range(width):
        floor[j] = REDUNDANT * matrix[j, j]
        matrix[j, j] += penalties[j]
    return whiten(matrix, floor)


@kernel
def maximise(
    columns: np.ndarray, sets: RiskSets, penalties: np.ndarray, offset: np.ndarray, whitener: np.ndarray
) -> np.ndarray:
    """Take full BFGS steps, and leave to Newton's method a model for which they don't settle."""
    width = len(columns)
    coef, weights, bends = np.zeros(width), np.empty(_MAX_STEPS), np.empty(_MAX_STEPS)
    steps, changes = np.empty((_MAX_STEPS, width)), np.empty((_MAX_STEPS, width))
    eta = offset.copy()
    for count in range(_MAX_STEPS):
        gradient = score(columns, sets, hazard_at(eta, sets))
        _add(gradient, -1.0, penalties * coef)
        _copy(gradient, changes[count])
        if count:
            _add(changes[count - 1], -1.0, gradient)
            bends[count - 1] = dot(steps[count - 1], changes[count - 1])
        for past in range(count - 1, -1, -1):
            weights[past] = dot(steps[past], gradient) / bends[past]
            _add(gradient, -weights[past], changes[past])
        step = solve(whitener, gradient)
        for past in range(count):
            _add(step, weights[past] - dot(changes[past], step) / bends[past], steps[past])
        _copy(step, steps[count])
        _add(coef, 1.0, step)
        if 0 <= dot(step, changes[count]) <= _TOLERANCE:
            return coef
        add_predictor(columns, step, eta)
    return newton(columns, sets, penalties, offset).coef


@kernel
def _add(target: np.ndarray, factor: float, vector: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] += factor * vector[i]
