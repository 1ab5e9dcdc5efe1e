"""Linear algebra on tiles: arrays of shape (rows, WIDTH) that hold a column per vector lane."""

import numpy as np

from lungsig.kernels.jit import kernel
from lungsig.kernels.lanes import WIDTH, broadcast, load, store


@kernel
def new_tile(rows: int) -> np.ndarray:
    """Return zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(rows * WIDTH + 8)
    skip = -np.int64(spare.ctypes.data // 8) % 8
    return spare[skip : skip + rows * WIDTH].reshape(rows, WIDTH)


@kernel
def gather(values: np.ndarray, rows: np.ndarray, start: int, tile: np.ndarray) -> None:
    """Fill `tile` with `rows` of the columns from `start`, centred. Past the last column, repeat it."""
    if not len(rows):
        return
    last = values.shape[1] - 1
    if start + WIDTH <= last + 1:
        for i in range(len(rows)):
            store(tile, i, load(values, rows[i], start))
    else:
        for i in range(len(rows)):
            for lane in range(WIDTH):
                tile[i, lane] = values[rows[i], min(start + lane, last)]
    # Summed from the first row, a constant column comes out as exactly 0.
    origin, total = load(tile, 0, 0), broadcast(0.0)
    for i in range(len(rows)):
        total += load(tile, i, 0) - origin
    mean = origin + total / len(rows)
    for i in range(len(rows)):
        store(tile, i, load(tile, i, 0) - mean)


@kernel
def multiply(matrix: np.ndarray, tile: np.ndarray, out: np.ndarray) -> None:
    """Write `matrix @ tile` to the first rows of `out`, four at a time so that they share each load."""
    last = len(matrix) - 1
    for a in range(0, last + 1, 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        sum_a = sum_b = sum_c = sum_d = broadcast(0.0)
        for i in range(matrix.shape[1]):
            x = load(tile, i, 0)
            sum_a += matrix[a, i] * x
            sum_b += matrix[b, i] * x
            sum_c += matrix[c, i] * x
            sum_d += matrix[d, i] * x
        store(out, a, sum_a)
        store(out, b, sum_b)
        store(out, c, sum_c)
        store(out, d, sum_d)
