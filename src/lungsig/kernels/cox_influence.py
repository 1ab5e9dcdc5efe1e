"""How a one-column Cox model would change without each of its patients."""

import numpy as np

from lungsig.kernels.cox_likelihood import RiskSets, hazard_at
from lungsig.kernels.jit import kernel


@kernel
def leave_one_out(columns: np.ndarray, coef: np.ndarray, sets: RiskSets) -> np.ndarray:
    """Return shape (2, columns, sorted patients): Wald's z without the patient, to first order, and their reach.

    The reach is the size, in standard errors, of the terms that the patient takes part in, without letting them
    cancel. Whatever the first order leaves out is small beside it.
    """
    blocks, size = sets.blocks, columns.shape[1]
    result, mean, variance = np.empty((2, len(columns), size)), np.zeros(size), np.zeros(size)
    eta = np.empty(size)
    for j in range(len(columns)):
        x = columns[j]
        for i in range(size):
            eta[i] = coef[j] * x[i]
        hazard = hazard_at(eta, sets)
        risk, inverse, expected = hazard.risk, hazard.inverse, hazard.expected
        information = sum1 = sum2 = 0.0
        for block in range(len(blocks)):
            start, first, stop = blocks[block, 0], blocks[block, 1], blocks[block, 2]
            sum1, sum2, tied1, tied2 = sum1 * hazard.carry[start], sum2 * hazard.carry[start], 0.0, 0.0
            for i in range(start, first):
                sum1, sum2 = sum1 + risk[i] * x[i], sum2 + risk[i] * x[i] ** 2
            for i in range(first, stop):
                tied1, tied2 = tied1 + risk[i] * x[i], tied2 + risk[i] * x[i] ** 2
            for i in range(first, stop):
                share = (stop - i) / (stop - first)
                mean[i] = (sum1 + share * tied1) * inverse[i]
                variance[i] = (sum2 + share * tied2) * inverse[i] - mean[i] ** 2
                information += variance[i]
            sum1, sum2 = sum1 + tied1, sum2 + tied2

        # Over the events at which a patient is at risk: the mean, its square and the variance, per unit of risk.
        means = squares = variances = 0.0
        for block in range(len(blocks) - 1, -1, -1):
            start, first, stop = blocks[block, 0], blocks[block, 1], blocks[block, 2]
            tied_means, tied_squares, tied_variances, centre, spread = means, squares, variances, 0.0, 0.0
            for i in range(first, stop):
                share, pull = (stop - i) / (stop - first), mean[i] * inverse[i]
                means, tied_means = means + pull, tied_means + share * pull
                squares, tied_squares = squares + pull * mean[i], tied_squares + share * pull * mean[i]
                variances += variance[i] * inverse[i]
                tied_variances += share * variance[i] * inverse[i]
                centre, spread = centre + mean[i] / (stop - first), spread + variance[i] / (stop - first)
            for i in range(start, stop):
                died = 1.0 if i >= first else 0.0
                pull = risk[i] * (tied_means if died else means)
                distance = x[i] * (expected[i] * x[i] - 2 * pull) + risk[i] * (tied_squares if died else squares)
                usual = risk[i] * (tied_variances if died else variances)
                score = died * (x[i] - centre) - expected[i] * x[i] + pull
                left = information - died * spread - distance + usual
                reach = died * ((x[i] - centre) ** 2 + spread) + max(expected[i], 0.25) * (distance + usual)
                result[0, j, i] = (coef[j] * left - score) / np.sqrt(left)
                result[1, j, i] = np.sqrt(reach / left)
            carry = hazard.carry[start]
            means, squares, variances = means * carry, squares * carry, variances * carry
    return result
