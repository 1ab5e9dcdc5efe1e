"""Coordinate descent for logistic regression."""

import numpy as np

from lungsig.kernels.jit import kernel


@kernel
def descend(columns: np.ndarray, label: np.ndarray, weight: np.ndarray, penalty: np.ndarray, coef: np.ndarray) -> None:
    """Improve `coef` in place. `columns` has shape (columns, patients), with an L1 `penalty` for each.

    Each round solves the quadratic approximation, as glmnet does. Where a column separates the classes no
    maximum exists, and its coefficient stops at a large finite value.
    """
    width, patients = columns.shape
    residual, variance, curvature = np.empty(patients), np.empty(patients), np.empty(width)
    tolerance = 1e-11 * weight.sum()
    for _ in range(25):
        log_odds = np.zeros(patients)
        for j in range(width):
            for i in range(patients):
                log_odds[i] += coef[j] * columns[j, i]
        for i in range(patients):
            probability = 1 / (1 + np.exp(-log_odds[i]))
            residual[i] = weight[i] * (label[i] - probability)
            variance[i] = weight[i] * max(probability * (1 - probability), 1e-5)
        for j in range(width):
            total = 1e-12
            for i in range(patients):
                total += variance[i] * columns[j, i] ** 2
            curvature[j] = total
        for sweep in range(200):
            largest = 0.0
            for j in range(width):
                pull = curvature[j] * coef[j]
                for i in range(patients):
                    pull += residual[i] * columns[j, i]
                step = np.sign(pull) * max(abs(pull) - penalty[j], 0.0) / curvature[j] - coef[j]
                if step != 0:
                    coef[j] += step
                    largest = max(largest, curvature[j] * step**2)
                    for i in range(patients):
                        residual[i] -= step * variance[i] * columns[j, i]
            if largest < tolerance:
                if sweep == 0:
                    return
                break
