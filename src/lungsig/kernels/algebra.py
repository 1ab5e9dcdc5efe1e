"""Small linear algebra for kernels. numba's own is slow to compile, and slower at these sizes."""

import numpy as np

from lungsig.kernels.jit import helper, kernel


@helper
def dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@helper
def copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@helper
def clear(table: np.ndarray) -> None:
    cells = table.flat
    for cell in range(table.size):
        cells[cell] = 0.0


@helper
def add(target: np.ndarray, factor: float, vector: np.ndarray) -> None:
    for i in range(len(vector)):
        target[i] += factor * vector[i]


@helper
def weighted_products(columns: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Write the lower triangle of `columns * weights @ columns.T`, in blocks of four by two that share their loads."""
    last = len(columns) - 1
    for a in range(0, last + 1, 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        for p in range(0, d + 1, 2):
            q = min(p + 1, last)
            ap = bp = cp = dp = aq = bq = cq = dq = 0.0
            for i in range(len(weights)):
                at_p, at_q = weights[i] * columns[p, i], weights[i] * columns[q, i]
                ap += columns[a, i] * at_p
                bp += columns[b, i] * at_p
                cp += columns[c, i] * at_p
                dp += columns[d, i] * at_p
                aq += columns[a, i] * at_q
                bq += columns[b, i] * at_q
                cq += columns[c, i] * at_q
                dq += columns[d, i] * at_q
            out[a, p], out[b, p], out[c, p], out[d, p] = ap, bp, cp, dp
            out[a, q], out[b, q], out[c, q], out[d, q] = aq, bq, cq, dq


@kernel
def whiten(matrix: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """Invert the Cholesky factor of `matrix`, leaving out each column whose pivot is not above `floor`.

    Only the lower triangle is read.
    """
    size = len(matrix)
    whitener = np.zeros((size, size))
    for j in range(size):
        pivot = matrix[j, j]
        for k in range(j):
            overlap = 0.0
            for i in range(k + 1):
                overlap += whitener[k, i] * matrix[j, i]
            pivot -= overlap * overlap
            for i in range(k + 1):
                whitener[j, i] -= overlap * whitener[k, i]
        whitener[j, j] = 1.0
        scale = 1 / np.sqrt(pivot) if pivot > floor[j] else 0.0
        for i in range(j + 1):
            whitener[j, i] *= scale
    return whitener


@helper
def solve(whitener: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    """Write `whitener.T @ whitener @ vector` to `out`."""
    for j in range(len(out)):
        out[j] = 0.0
    for j in range(len(out)):
        add(out, dot(whitener[j], vector), whitener[j])
