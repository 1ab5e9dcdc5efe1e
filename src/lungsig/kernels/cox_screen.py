"""One Cox model per gene, with the genes across vector lanes."""

import numpy as np

from lungsig.kernels.cox_likelihood import Hazard, RiskSets, centred_columns
from lungsig.kernels.cox_newton import REDUNDANT, newton
from lungsig.kernels.jit import kernel


@kernel
def screen(values: np.ndarray, sets: RiskSets) -> np.ndarray:
    """Return each column's coefficient, standard error and likelihood ratio, of shape (3, columns)."""
    result = np.full((3, values.shape[1]), np.nan)
    for gene in range(values.shape[1]):
        fit = newton(centred_columns(values[:, gene : gene + 1], sets.rows), sets, np.zeros(1))
        if fit.whitener[0, 0]:
            result[0, gene], result[1, gene] = fit.coef[0], fit.whitener[0, 0]
            result[2, gene] = 2 * (fit.log_likelihood - fit.null_log_likelihood)
    return result


@kernel
def score_statistics(values: np.ndarray, sets: RiskSets, hazard: Hazard, loadings: np.ndarray) -> np.ndarray:
    """Return each column's score over its standard error, at the model behind `hazard`.

    `loadings @ column` is the part of the column's information that the model's own terms explain, whitened.
    """
    genes = values.shape[1]
    score, squares, means = np.zeros(genes), np.zeros(genes), np.zeros(genes)
    total, tied, x = np.zeros(genes), np.zeros(genes), np.zeros(genes)
    explained = np.zeros((len(loadings), genes))
    for block in range(len(sets.blocks)):
        start, first, stop = sets.blocks[block, 0], sets.blocks[block, 1], sets.blocks[block, 2]
        for g in range(genes):
            total[g], tied[g] = (total[g] + tied[g]) * hazard.carry[block], 0.0
        for i in range(start, stop):
            into, row, origin = total if i < first else tied, sets.rows[i], sets.rows[0]
            risk, expected, observed = hazard.risk[i], hazard.expected[i], sets.observed[i]
            for g in range(genes):
                x[g] = np.float64(values[row, g]) - values[origin, g]
            for g in range(genes):
                into[g] += risk * x[g]
                score[g] += (observed - expected) * x[g]
                squares[g] += expected * x[g] * x[g]
            for term in range(len(loadings)):
                loading = loadings[term, i]
                for g in range(genes):
                    explained[term, g] += loading * x[g]
        for i in range(first, stop):
            share, weight = (stop - i) / (stop - first), sets.shared[i] * hazard.inverse[i] ** 2
            for g in range(genes):
                means[g] += weight * (total[g] + share * tied[g]) ** 2
    for g in range(genes):
        variance = squares[g] - means[g]
        for term in range(len(loadings)):
            variance -= explained[term, g] ** 2
        score[g] = score[g] / np.sqrt(variance) if variance > REDUNDANT * squares[g] else 0.0
    return score
