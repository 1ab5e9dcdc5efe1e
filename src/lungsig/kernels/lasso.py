"""Coordinate descent: one sweep with L1 and L2 penalties, and logistic regression by such sweeps."""

import numpy as np

from lungsig.kernels.algebra import add
from lungsig.kernels.jit import helper, kernel


@helper
def sweep(
    columns: np.ndarray,
    residual: np.ndarray,
    variance: np.ndarray,
    l1: np.ndarray,
    l2: np.ndarray,
    coef: np.ndarray,
    eta: np.ndarray,
) -> float:
    """Update each coefficient of a quadratic approximation once, and `residual` and the predictor `eta` with it.

    Return the sum of the squared steps, in units of standard errors.
    """
    moved = 0.0
    for j in range(len(coef)):
        column = columns[j]
        gradient, curvature = 0.0, 1e-12
        for i in range(len(eta)):
            gradient += residual[i] * column[i]
            curvature += variance[i] * column[i] * column[i]
        pull = gradient + curvature * coef[j]
        updated = np.sign(pull) * max(abs(pull) - l1[j], 0.0) / (curvature + l2[j])
        step = updated - coef[j]
        if step != 0:
            coef[j] = updated
            moved += (curvature + l2[j]) * step * step
            for i in range(len(eta)):
                change = step * column[i]
                eta[i] += change
                residual[i] -= variance[i] * change
    return moved


@kernel
def descend(columns: np.ndarray, label: np.ndarray, weight: np.ndarray, penalty: np.ndarray, coef: np.ndarray) -> None:
    """Improve a logistic model's `coef` in place. `columns` has shape (columns, patients), each with an L1 `penalty`.

    Each round solves the quadratic approximation, as glmnet does. Where a column separates the classes no
    maximum exists, and its coefficient stops at a large finite value.
    """
    width, patients = columns.shape
    residual, variance, no_ridge = np.empty(patients), np.empty(patients), np.zeros(width)
    tolerance = 0.0
    log_odds = np.zeros(patients)
    for j in range(width):
        add(log_odds, coef[j], columns[j])
    for i in range(patients):
        tolerance += 1e-11 * weight[i]
    for _ in range(25):
        for i in range(patients):
            probability = 1 / (1 + np.exp(-log_odds[i]))
            residual[i] = weight[i] * (label[i] - probability)
            variance[i] = weight[i] * max(probability * (1 - probability), 1e-5)
        for count in range(200):
            if sweep(columns, residual, variance, penalty, no_ridge, coef, log_odds) < tolerance:
                if count == 0:
                    return
                break
