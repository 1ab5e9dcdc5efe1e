"""Componentwise boosting of a Cox model."""

import numpy as np

from lungsig.kernels.algebra import dot
from lungsig.kernels.cox_likelihood import RiskSets, hazard_at
from lungsig.kernels.jit import kernel

# When more than this share of the genes must be looked at in one step, the bounds are renewed.
STALE_SHARE = 0.1
# The bounds allow this much for rounding in float32.
SLACK = 1e-4


@kernel
def boost_components(
    columns: np.ndarray, sets: RiskSets, offset: np.ndarray, steps: int, learning_rate: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return each step's gene, and what it adds to that gene's weight.

    `columns` holds standard scores in float32, of shape (genes, patients). A step takes the gene whose product with
    the martingale residuals is largest. By Cauchy and Schwarz a product changes by no more than the residuals' own
    change allows, so most genes are ruled out by an earlier product, unread.
    """
    genes, patients = columns.shape
    chosen, increments = np.zeros(steps, np.int64), np.zeros(steps)
    eta, residual = offset.copy(), np.zeros(patients)
    earlier_residual, earlier_size = np.zeros(patients), np.zeros(genes)
    stale, best = True, 0
    for step in range(steps):
        expected, drift = hazard_at(eta, sets).expected, 0.0
        for i in range(patients):
            residual[i] = sets.observed[i] - expected[i]
            drift += (residual[i] - earlier_residual[i]) ** 2
        reach = np.sqrt(drift * patients) + SLACK * patients
        largest, read = dot(columns[best], residual), 0
        for gene in range(genes):
            if stale or earlier_size[gene] + reach > abs(largest):
                product = dot(columns[gene], residual)
                read += 1
                if stale:
                    earlier_size[gene] = abs(product)
                if abs(product) > abs(largest):
                    best, largest = gene, product
        if stale:
            earlier_residual = residual.copy()
        stale = not stale and read > STALE_SHARE * genes
        chosen[step], increments[step] = best, learning_rate * largest / patients
        for i in range(patients):
            eta[i] += increments[step] * columns[best, i]
    return chosen, increments
