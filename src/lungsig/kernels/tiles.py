"""Arithmetic on tiles: float32 arrays of shape (rows, WIDTH) that hold a column per vector lane."""

from math import prod
from typing import Any

import numpy as np

from lungsig.kernels.jit import helper
from lungsig.kernels.lanes import PER_CACHE_LINE, WIDTH, broadcast, load, store


def new_tiles(*shape: int) -> np.ndarray:
    """Return zeros of shape (*shape, WIDTH) that start on a cache line, so that no vector straddles two."""
    size = prod(shape) * WIDTH
    spare = np.zeros(size + PER_CACHE_LINE, np.float32)
    skip = -(spare.ctypes.data // spare.itemsize) % PER_CACHE_LINE
    return spare[skip : skip + size].reshape(*shape, WIDTH)


@helper
def gather(values: np.ndarray, rows: np.ndarray, start: int, weights: np.ndarray, tile: np.ndarray) -> None:
    """Fill `tile` with `rows` of the `WIDTH` columns from `start`, less their weighted means.

    The first row is subtracted first, so that a constant column comes out as exactly 0.
    """
    total, weight = broadcast(0), 0.0
    for i in range(len(rows)):
        store(tile, i, load(values, (rows[i], start)) - load(values, (rows[0], start)))
        total, weight = total + weights[i] * load(tile, i), weight + weights[i]
    mean = total / weight
    for i in range(len(rows)):
        store(tile, i, load(tile, i) - mean)


@helper
def multiply(matrix: np.ndarray, tile: np.ndarray, out: np.ndarray) -> None:
    """Write `matrix @ tile` to the first rows of `out`, four at a time so that they share each load."""
    last = len(matrix) - 1
    for a in range(0, last + 1, 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        sum_a = sum_b = sum_c = sum_d = broadcast(0)
        for i in range(matrix.shape[1]):
            x = load(tile, i)
            sum_a += matrix[a, i] * x
            sum_b += matrix[b, i] * x
            sum_c += matrix[c, i] * x
            sum_d += matrix[d, i] * x
        store(out, a, sum_a)
        store(out, b, sum_b)
        store(out, c, sum_c)
        store(out, d, sum_d)


@helper
def dots(left: np.ndarray, right: np.ndarray) -> Any:
    """Return each lane's dot product, over the rows of `left`."""
    total = broadcast(0)
    for i in range(len(left)):
        total += load(left, i) * load(right, i)
    return total


@helper
def add_multiple(target: np.ndarray, factor: Any, tile: np.ndarray) -> None:
    """Add `factor * tile` to `target`, with a factor for each lane."""
    for i in range(len(target)):
        store(target, i, load(target, i) + factor * load(tile, i))
