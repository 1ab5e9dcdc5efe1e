"""One Cox model per gene.

A running sum can't be vectorised along the patients, but it can across genes. So genes are fitted a block at a
time, in arrays of shape (sorted patients, genes), and every innermost loop runs over the genes.
"""

from typing import Any

import numpy as np

from lungsig.kernels.algebra import add, clear
from lungsig.kernels.cox_likelihood import RiskSets, columns_of, hazard_at, log_likelihood
from lungsig.kernels.cox_newton import newton
from lungsig.kernels.exponential import FACTORS_PER_LOG, moderate_exp
from lungsig.kernels.jit import helper, kernel, read_only
from lungsig.kernels.lanes import PER_CACHE_LINE, prefetch
from lungsig.kernels.transpose import by_gene

_BLOCK = 256
# The steps in each round. Only the genes that have not settled go on to the next.
_ROUNDS = 3, 2, 8
# The rows of the result.
COEF, ERROR, RATIO = range(3)
# The rows of `_derivatives`. The skew is the information's derivative.
SCORE, INFORMATION, SKEW, SQUARES, LIKELIHOOD, PRODUCT = range(6)


def screen(values: np.ndarray, sets: RiskSets) -> np.ndarray:
    """Return each column's coefficient, standard error and likelihood ratio, of shape (3, columns)."""
    result = np.full((3, values.shape[1]), np.nan)
    if not len(sets.rows):
        return result
    no_offset = np.zeros(len(sets.rows))
    null = log_likelihood(no_offset, sets, hazard_at(no_offset, sets))
    if not values.flags.c_contiguous:  # as a DataFrame's seldom are
        values = by_gene(values.T)
    genes, coef = np.arange(values.shape[1]), np.zeros(values.shape[1])
    for steps in _ROUNDS:
        found, varying = _advance(read_only(values), coef, sets, null, steps)
        result[:, genes] = found
        slow = np.flatnonzero(varying & np.isnan(found[ERROR]))
        if not len(slow):
            return result
        values, genes, coef = values.take(slow, axis=1), genes[slow], coef[slow]

    # Newton's method takes the genes that separate the events, or whose predictor is out of range.
    for gene, column in zip(genes, columns_of(values, sets), strict=True):
        fit = newton(column[None], sets, np.zeros(1), no_offset)
        if fit.whitener[0, 0]:
            result[:, gene] = fit.coef[0], fit.whitener[0, 0], max(2 * (fit.log_likelihood - null), 0.0)
    return result


@kernel
def _advance(
    values: np.ndarray, coef: np.ndarray, sets: RiskSets, null: float, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Move `coef` by at most `steps` steps. Return the result, with NaN where unsettled, and which genes vary."""
    result, varying = np.empty((3, len(coef))), np.empty(len(coef), np.bool_)
    room = min(_BLOCK, len(coef))
    x, derivatives = np.empty((len(sets.rows), room)), np.empty((6, room))
    sums, tied = np.empty((4, room)), np.empty((4, room))
    for start in range(0, len(coef), _BLOCK):
        block = coef[start : start + _BLOCK]
        _gather_centred(values, sets.rows, start, len(block), x, sums[0])
        for _ in range(steps):
            _derivatives(x, block, sets.blocks, sets.opens, sums, tied, derivatives)
            moving = False
            for j in range(len(block)):
                moving |= _step(derivatives, j, null, block, result[:, start + j])
                varying[start + j] = derivatives[SQUARES, j] != 0
            if not moving:
                break
    return result, varying


@helper
def _gather_centred(
    values: np.ndarray, rows: np.ndarray, start: int, width: int, x: np.ndarray, mean: np.ndarray
) -> None:
    """Fill `x` with the columns from `start`. The first row is subtracted first, so a constant is exactly 0."""
    origin, share = values[rows[0], start:], 1 / len(rows)
    for j in range(width):
        mean[j] = 0.0
    for i in range(len(x)):
        row, upcoming = values[rows[i], start:], rows[min(i + 8, len(rows) - 1)]
        for j in range(start, start + width, PER_CACHE_LINE):
            prefetch(values, (upcoming, j))
        for j in range(width):
            x[i, j] = np.float64(row[j]) - origin[j]
            mean[j] += share * x[i, j]
    for i in range(len(x)):
        for j in range(width):
            x[i, j] -= mean[j]


@helper
def _step(derivatives: np.ndarray, j: int, null: float, coef: np.ndarray, result: np.ndarray) -> bool:
    """Step one gene, write its `result`, and tell whether another step would help."""
    score, information, skew = derivatives[SCORE, j], derivatives[INFORMATION, j], derivatives[SKEW, j]
    result[COEF] = result[ERROR] = result[RATIO] = np.nan
    if not information > 1e-6 * derivatives[SQUARES, j]:
        return False
    # Halley's step needs about one pass fewer than Newton's. It is kept near Newton's.
    step = score / information
    step /= max(1 + 0.5 * step * skew / information, 0.5)
    coef[j] += step
    # A short enough step is taken by Taylor series. Under separation none is.
    if not (score * score <= 1e-8 * information and abs(score * skew) <= 1e-4 * information * information):
        return True
    result[COEF], result[ERROR] = coef[j], 1 / np.sqrt(information + step * skew)
    result[RATIO] = max(2 * (derivatives[LIKELIHOOD, j] - null) + step * score, 0.0)
    return False


@helper
def _derivatives(
    x: np.ndarray,
    coef: np.ndarray,
    blocks: np.ndarray,
    opens: np.ndarray,
    sums: np.ndarray,
    tied: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the score, information, skew, sum of squares and log likelihood to `out`.

    Row k of `sums` comes to hold the risk set's sum of risk * x**k, and `tied` that of the events of one time.
    """
    width, factors = len(coef), 0
    at_zero: Any = np.bool_(True)
    clear(out)
    for j in range(width):
        at_zero &= coef[j] == 0
        out[PRODUCT, j] = 1.0
    for block in range(len(blocks)):
        start, first, stop = blocks[block, 0], blocks[block, 1], blocks[block, 2]
        if opens[block]:
            clear(sums)
        _add_powers(x, coef, at_zero, start, stop if stop - first == 1 else first, sums)
        if stop - first > 1:
            clear(tied)
            _add_powers(x, coef, at_zero, first, stop, tied)
        for i in range(first, stop):
            if stop - first > 1:  # By Efron's method, each tied event sees one more equal share of them all.
                for power in range(len(sums)):
                    add(sums[power], 1 / (stop - first), tied[power])
            for j in range(width):
                scale = 1 / sums[0, j]
                mean, square = sums[1, j] * scale, sums[2, j] * scale
                variance = square - mean * mean
                out[SCORE, j] += x[i, j] - mean
                out[INFORMATION, j] += variance
                out[SKEW, j] += sums[3, j] * scale - mean * (square + 2 * variance)
                out[SQUARES, j] += square
                out[LIKELIHOOD, j] += coef[j] * x[i, j]
                out[PRODUCT, j] *= scale
            factors += 1
            if factors % FACTORS_PER_LOG == 0 or i == len(x) - 1:  # Logarithms are slow, so one serves several.
                for j in range(width):
                    out[LIKELIHOOD, j] += np.log(out[PRODUCT, j])
                    out[PRODUCT, j] = 1.0


@helper
def _add_powers(x: np.ndarray, coef: np.ndarray, at_zero: bool, start: int, stop: int, sums: np.ndarray) -> None:
    for i in range(start, stop):
        for j in range(len(coef)):
            value = x[i, j]
            risk = 1.0 if at_zero else moderate_exp(coef[j] * value)
            sums[0, j] += risk
            sums[1, j] += risk * value
            sums[2, j] += risk * value * value
            sums[3, j] += risk * value * value * value
