"""One Cox score test per gene. Every innermost loop runs over a block of genes, so that it is vectorised."""

from typing import Any

import numpy as np

from lungsig.kernels.algebra import clear, copy
from lungsig.kernels.cox_likelihood import Hazard, RiskSets
from lungsig.kernels.cox_newton import REDUNDANT
from lungsig.kernels.jit import helper, kernel, read_only
from lungsig.kernels.lanes import PER_CACHE_LINE, prefetch

_BLOCK = 256
# So many patients share each update of the sums.
_TOGETHER = 4
# The rows of the sums. The products with the model's terms follow.
SQUARED_MEANS, SQUARES, SCORE = range(3)


def score_statistics(
    values: np.ndarray, sets: RiskSets, hazard: Hazard, residual: np.ndarray, loadings: np.ndarray
) -> np.ndarray:
    """Return each column's score over its standard error, at the model behind `hazard`.

    `residual @ column` is the score. `loadings @ column` is the part of the column's information that the
    model's own terms explain, whitened.
    """
    z = np.zeros(values.shape[1])
    if not len(sets.rows):
        return z
    # Patients of no weight at the end fill up the last group.
    weights = np.zeros((SCORE + 1 + len(loadings), len(sets.rows) + _TOGETHER))
    weights[SQUARES:, : len(sets.rows)] = np.vstack([hazard.expected, residual, loadings])
    sums = _sums(read_only(values), sets, hazard, weights)
    information = sums[SQUARES] - sums[SQUARED_MEANS] - np.square(sums[SCORE + 1 :]).sum(axis=0)
    usable = information > REDUNDANT * sums[SQUARES]
    z[usable] = sums[SCORE, usable] / np.sqrt(information[usable])
    return z


@kernel
def _sums(values: np.ndarray, sets: RiskSets, hazard: Hazard, weights: np.ndarray) -> np.ndarray:
    """Read the values once, and return each gene's sums.

    SQUARED_MEANS sums, over the events, the square of its risk-weighted mean in the risk set.
    """
    genes, rows = values.shape[1], sets.rows
    result = np.empty((len(weights), genes))
    x, running, sums = np.zeros((_TOGETHER, _BLOCK)), np.zeros((2, _BLOCK)), np.empty((len(weights), _BLOCK))
    for begin in range(0, genes, _BLOCK):
        width = min(_BLOCK, genes - begin)
        block: Any = np.int64(0)
        # The first row is subtracted from all, so that a constant column comes out as exactly 0.
        origin = values[rows[0], begin:]
        clear(sums)
        clear(running)
        for i in range(len(rows)):
            upcoming = rows[min(i + 2 * _TOGETHER, len(rows) - 1)]
            for j in range(begin, begin + width, PER_CACHE_LINE):
                prefetch(values, (upcoming, j))
            row, centred = values[rows[i], begin:], x[i % _TOGETHER, :width]
            for j in range(width):
                centred[j] = np.float64(row[j]) - origin[j]
            _join_risk_set(centred, i, block, sets, hazard, running, sums[SQUARED_MEANS])
            block += i + 1 == sets.blocks[block, 2]
            if (i + 1) % _TOGETHER == 0 or i + 1 == len(rows):
                _add_products(x, width, weights, i - i % _TOGETHER, sums)
        for term in range(len(sums)):
            copy(sums[term, :width], result[term, begin:])
    return result


@helper
def _add_products(x: np.ndarray, width: int, weights: np.ndarray, i: int, sums: np.ndarray) -> None:
    """Add the squares and then the values of the four patients from `i` on, each with its row of `weights`."""
    for term in range(SQUARES, len(weights)):
        a, b, c, d = weights[term, i], weights[term, i + 1], weights[term, i + 2], weights[term, i + 3]
        if term == SQUARES:
            for j in range(width):
                p, q, r, s = x[0, j], x[1, j], x[2, j], x[3, j]
                sums[term, j] += a * p * p + b * q * q + c * r * r + d * s * s
        else:
            for j in range(width):
                sums[term, j] += a * x[0, j] + b * x[1, j] + c * x[2, j] + d * x[3, j]


@helper
def _join_risk_set(
    x: np.ndarray, i: int, block: int, sets: RiskSets, hazard: Hazard, running: np.ndarray, squared_means: np.ndarray
) -> None:
    """Add patient `i` to the running sum. If that completes a block, add its events' squared means."""
    first, stop = sets.blocks[block, 1], sets.blocks[block, 2]
    total, before = running[0], running[1]
    carry, risk = hazard.carry[i], hazard.risk[i]
    if i == first and stop - first > 1:
        for j in range(len(x)):
            before[j] = total[j] * carry
    for j in range(len(x)):
        total[j] = total[j] * carry + risk * x[j]
    if i + 1 == stop:
        for event in range(first, stop):
            share, inverse, weight = (stop - event) / (stop - first), hazard.inverse[event], sets.shared[event]
            for j in range(len(x)):
                mean = (share * total[j] + (1 - share) * before[j]) * inverse
                squared_means[j] += weight * mean * mean
