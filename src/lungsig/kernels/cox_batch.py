"""Many Cox models that share their clinical terms, each by BFGS from the clinical fit."""

import numpy as np

from lungsig.kernels.algebra import add, copy, dot, solve, weighted_products, whiten
from lungsig.kernels.cox_likelihood import RiskSets, add_predictor, hazard_at, score
from lungsig.kernels.cox_newton import REDUNDANT
from lungsig.kernels.jit import kernel
from lungsig.kernels.lanes import PER_CACHE_LINE, prefetch

_MAX_STEPS = 40
_TOLERANCE = 1e-11  # on the squared step, in units of standard errors


@kernel
def fit_batch(
    terms: np.ndarray, genes: np.ndarray, members: np.ndarray, sets: RiskSets, penalties: np.ndarray, offset: np.ndarray
) -> np.ndarray:
    """Be `maximise` for the columns `terms` with each row of `members`.

    Those index `genes`, which has shape (genes, patients) and is in the order of the data.
    """
    fixed, size = terms.shape
    columns, coef = np.empty((len(penalties), size)), np.empty((len(members), len(penalties)))
    expected = hazard_at(offset, sets).expected
    for j in range(fixed):
        copy(terms[j], columns[j])
    for model in range(len(members)):
        for j in range(fixed, len(columns)):
            gene, column = genes[members[model, j - fixed]], columns[j]
            upcoming = members[min(model + 1, len(members) - 1), j - fixed]
            for i in range(0, len(gene), PER_CACHE_LINE):
                prefetch(genes, (upcoming, i))
            # The first value is subtracted, so that a constant comes out as exactly 0.
            origin = np.float64(gene[sets.rows[0]])
            for i in range(size):
                column[i] = gene[np.uint64(sets.rows[i])] - origin
        copy(maximise(columns, sets, penalties, offset, rough_whitener(columns, expected, penalties)), coef[model])
    return coef


@kernel
def rough_whitener(columns: np.ndarray, expected: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Whiten the information as it would be if all risk sets had one mean, which is one matrix product."""
    width = len(columns)
    matrix, sums, floor, total = np.zeros((width, width)), np.zeros(width), np.empty(width), 0.0
    for i in range(len(expected)):
        total += expected[i]
    weighted_products(columns, expected, matrix)
    for j in range(width):
        sums[j], floor[j] = dot(columns[j], expected), REDUNDANT * matrix[j, j]
        add(matrix[j], -sums[j] / total, sums)
        matrix[j, j] += penalties[j]
    return whiten(matrix, floor)


@kernel
def maximise(
    columns: np.ndarray, sets: RiskSets, penalties: np.ndarray, offset: np.ndarray, whitener: np.ndarray
) -> np.ndarray:
    """Take full BFGS steps. If they don't settle, return NaN, and the caller turns to Newton's method."""
    width = len(columns)
    coef, gradient, weights, bends = np.zeros(width), np.empty(width), np.empty(_MAX_STEPS), np.empty(_MAX_STEPS)
    steps, changes, eta = np.empty((_MAX_STEPS, width)), np.empty((_MAX_STEPS, width)), np.empty(len(offset))
    copy(offset, eta)
    for count in range(_MAX_STEPS):
        score(columns, sets.observed, hazard_at(eta, sets).expected, gradient)
        for j in range(width):
            gradient[j] -= penalties[j] * coef[j]
        copy(gradient, changes[count])
        if count:
            add(changes[count - 1], -1.0, gradient)
            bends[count - 1] = dot(steps[count - 1], changes[count - 1])
        for past in range(count - 1, -1, -1):
            weights[past] = dot(steps[past], gradient) / bends[past]
            add(gradient, -weights[past], changes[past])
        step = steps[count]
        solve(whitener, gradient, step)
        for past in range(count):
            add(step, weights[past] - dot(changes[past], step) / bends[past], steps[past])
        add(coef, 1.0, step)
        if 0 <= dot(step, changes[count]) <= _TOLERANCE:
            return coef
        add_predictor(columns, step, eta)
    for j in range(width):
        coef[j] = np.nan
    return coef
