"""Kernel densities that leave patients out."""

import numpy as np

from lungsig.kernels.exponential import exp
from lungsig.kernels.jit import kernel


@kernel
def log_densities(
    points: np.ndarray, patients: np.ndarray, group: np.ndarray, names: np.ndarray, left_out: np.ndarray
) -> np.ndarray:
    """Give the log of the mean of exp(-squared distance) from each of `patients` to the members of `group`.

    Both hold rows of `points`. A patient's density leaves out the members whose entry in `names` equals the
    patient's in `left_out`; if that is everyone, it is 0 in logs.
    """
    result, distances = np.zeros(len(patients)), np.zeros(len(group))
    members = np.empty((points.shape[1], len(group)))
    for k in range(len(group)):
        for j in range(len(members)):
            members[j, k] = points[group[k], j]
    for i, patient in enumerate(patients):
        count = 0
        for k in range(len(group)):
            distances[k] = np.inf if names[k] == left_out[i] else 0.0
            count += names[k] != left_out[i]
        for j in range(points.shape[1]):
            for k in range(len(group)):
                distances[k] += (points[patient, j] - members[j, k]) ** 2
        nearest, total = np.inf, 0.0
        for k in range(len(group)):
            nearest = min(nearest, distances[k])
        for k in range(len(group)):
            total += exp(nearest - distances[k])
        result[i] = np.log(total / count) - nearest if count else 0.0
    return result
