import numpy as np
import pytest
from numpy.testing import assert_allclose

from lungsig.kernels.lanes import WIDTH
from lungsig.kernels.tiles import gather, multiply, new_tiles


@pytest.mark.parametrize("start", [0, 5, WIDTH])
def test_gather_centres_by_the_weights_and_makes_a_constant_zero(start):
    values, rows = np.random.default_rng(0).normal(size=(5, 2 * WIDTH)).astype(np.float32), np.array([4, 0, 2])
    values[:, start] = 0.1
    tile, weights = new_tiles(3), np.array([3, 1, 2], np.float32)
    gather(values, rows, start, weights, tile)
    expected = values[rows, start : start + WIDTH]
    assert_allclose(tile, expected - np.average(expected, axis=0, weights=weights), atol=1e-6)
    assert not tile[:, 0].any()


@pytest.mark.parametrize("rows", [0, 1, 4, 7])
def test_multiply_writes_only_its_own_rows(rows):
    random = np.random.default_rng(0)
    matrix, tile = random.standard_normal((rows, 5), np.float32), random.standard_normal((5, WIDTH), np.float32)
    out = new_tiles(9)
    multiply(matrix, tile, out)
    assert_allclose(out, np.r_[matrix @ tile, np.zeros((9 - rows, WIDTH))], atol=1e-6)
