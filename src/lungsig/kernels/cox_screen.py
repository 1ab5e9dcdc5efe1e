"""One Cox model or score test per gene, with the genes across vector lanes."""

import numpy as np

from lungsig.kernels.cox_lanes import exponentiate, log_likelihoods
from lungsig.kernels.cox_likelihood import Hazard, RiskSets, hazard_at, log_likelihood
from lungsig.kernels.cox_newton import REDUNDANT, newton
from lungsig.kernels.jit import kernel
from lungsig.kernels.lanes import WIDTH, broadcast, load, store
from lungsig.kernels.tiles import centre, gather, multiply, new_tile

_MAX_STEPS = 12


@kernel
def screen(values: np.ndarray, sets: RiskSets) -> np.ndarray:
    """Return each column's coefficient, standard error and likelihood ratio, of shape (3, columns)."""
    size, genes = len(sets.rows), values.shape[1]
    result, no_offset = np.full((3, genes), np.nan), np.zeros(size)
    null = log_likelihood(no_offset, sets, hazard_at(no_offset, sets))
    x, eta, risk, inverse = new_tile(size), new_tile(size), new_tile(size), new_tile(size)
    ones, coef, derivatives = new_tile(size), new_tile(1), new_tile(4)
    exponentiate(eta, ones)
    for start in range(0, genes, WIDTH):
        gather(values, sets.rows, start, x)
        centre(x, sets.weight)
        _derivatives(x, ones, sets, inverse, derivatives)
        for lane in range(WIDTH):
            coef[0, lane] = 0.0
        for _ in range(_MAX_STEPS):
            for lane in range(WIDTH):
                coef[0, lane] += _step(derivatives, lane)
            for i in range(size):
                store(eta, i, load(x, i, 0) * load(coef, 0, 0))
            exponentiate(eta, risk)
            _derivatives(x, risk, sets, inverse, derivatives)
            moving = False
            for lane in range(WIDTH):
                moving |= _varies(derivatives, lane) and not _settled(derivatives, lane)
            if not moving:
                break

        likelihoods = log_likelihoods(eta, inverse, sets)
        for lane in range(min(WIDTH, genes - start)):
            gene = start + lane
            if _varies(derivatives, lane) and _settled(derivatives, lane):
                step = _step(derivatives, lane)
                result[0, gene] = coef[0, lane] + step
                result[1, gene] = 1 / np.sqrt(derivatives[1, lane] + step * derivatives[2, lane])
                result[2, gene] = max(2 * (likelihoods[lane] - null) + step * derivatives[0, lane], 0.0)
            elif derivatives[3, lane] != 0:
                column = np.empty((1, size))
                for i in range(size):
                    column[0, i] = x[i, lane]
                fit = newton(column, sets, np.zeros(1), no_offset)
                if fit.whitener[0, 0]:
                    result[0, gene], result[1, gene] = fit.coef[0], fit.whitener[0, 0]
                    result[2, gene] = max(2 * (fit.log_likelihood - null), 0.0)
    return result


@kernel
def _varies(derivatives: np.ndarray, lane: int) -> bool:
    return derivatives[1, lane] > 1e-6 * derivatives[3, lane]


@kernel
def _settled(derivatives: np.ndarray, lane: int) -> bool:
    """Tell whether the last step is short enough to take by Taylor series. Under separation it never is."""
    score, information, skew = derivatives[0, lane], derivatives[1, lane], derivatives[2, lane]
    return score**2 <= 1e-8 * information and abs(score * skew) <= 1e-4 * information**2


@kernel
def _step(derivatives: np.ndarray, lane: int) -> float:
    """Take Halley's step, which needs about one pass fewer than Newton's, but stay near Newton's."""
    if not _varies(derivatives, lane):
        return 0.0
    step = derivatives[0, lane] / derivatives[1, lane]
    return step / max(1 + 0.5 * step * derivatives[2, lane] / derivatives[1, lane], 0.5)


@kernel
def _derivatives(x: np.ndarray, risk: np.ndarray, sets: RiskSets, inverse: np.ndarray, out: np.ndarray) -> None:
    """Write the score, the information, its derivative and the sum of squares to the four rows of `out`."""
    zero = broadcast(0.0)
    score = information = skew = squares = sum0 = sum1 = sum2 = sum3 = zero
    for block in range(len(sets.blocks)):
        start, first, stop = sets.blocks[block, 0], sets.blocks[block, 1], sets.blocks[block, 2]
        if sets.opens[block]:
            sum0 = sum1 = sum2 = sum3 = zero
        for i in range(start, first):
            r, v = load(risk, i, 0), load(x, i, 0)
            sum0, sum1, sum2, sum3 = sum0 + r, sum1 + r * v, sum2 + r * v * v, sum3 + r * v * v * v
        tied0 = tied1 = tied2 = tied3 = zero
        for i in range(first, stop):
            r, v = load(risk, i, 0), load(x, i, 0)
            tied0, tied1, tied2, tied3 = tied0 + r, tied1 + r * v, tied2 + r * v * v, tied3 + r * v * v * v
        for i in range(first, stop):
            share = (stop - i) / (stop - first)
            scale = 1.0 / (sum0 + share * tied0)
            mean, square = (sum1 + share * tied1) * scale, (sum2 + share * tied2) * scale
            variance = square - mean * mean
            score += load(x, i, 0) - mean
            information += variance
            skew += (sum3 + share * tied3) * scale - mean * (square + 2.0 * variance)
            squares += square
            store(inverse, i, scale)
        sum0, sum1, sum2, sum3 = sum0 + tied0, sum1 + tied1, sum2 + tied2, sum3 + tied3
    store(out, 0, score)
    store(out, 1, information)
    store(out, 2, skew)
    store(out, 3, squares)


@kernel
def score_statistics(
    values: np.ndarray, sets: RiskSets, hazard: Hazard, residual: np.ndarray, loadings: np.ndarray
) -> np.ndarray:
    """Return each column's score over its standard error, at the model behind `hazard`.

    `residual @ column` is the score. `loadings @ column` is the part of the column's information that the
    model's own terms explain, whitened.
    """
    genes, risk, expected = values.shape[1], hazard.risk, hazard.expected
    z, x, explained, sums = np.zeros(genes), new_tile(len(risk)), new_tile(len(loadings)), new_tile(3)
    for begin in range(0, genes, WIDTH):
        gather(values, sets.rows, begin, x)
        multiply(loadings, x, explained)
        score = squares = known = total = broadcast(0.0)
        for term in range(len(loadings)):
            known += load(explained, term, 0) * load(explained, term, 0)
        for block in range(len(sets.blocks)):
            start, first, stop = sets.blocks[block, 0], sets.blocks[block, 1], sets.blocks[block, 2]
            total *= hazard.carry[block]
            tied = broadcast(0.0)
            for i in range(start, stop):
                v = load(x, i, 0)
                score += residual[i] * v
                squares += expected[i] * v * v
                if i < first:
                    total += risk[i] * v
                else:
                    tied += risk[i] * v
            for i in range(first, stop):
                mean = (total + tied * ((stop - i) / (stop - first))) * hazard.inverse[i]
                known += sets.shared[i] * mean * mean
            total += tied
        store(sums, 0, score)
        store(sums, 1, squares - known)
        store(sums, 2, squares)
        for lane in range(min(WIDTH, genes - begin)):
            if sums[1, lane] > REDUNDANT * sums[2, lane]:
                z[begin + lane] = sums[0, lane] / np.sqrt(sums[1, lane])
    return z
