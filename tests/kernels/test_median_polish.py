import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lungsig.kernels.median_polish import median_polish


def plain_polish(table):
    residuals, effects, before = table.astype(float), np.zeros(table.shape[1]), 0.0
    for _ in range(10):
        effects += (shift := np.median(residuals, axis=0))
        residuals -= shift
        residuals -= np.median(residuals, axis=1, keepdims=True)
        if (total := np.abs(residuals).sum()) == 0 or abs(1 - before / total) < 0.01:
            break
        before = total
    return np.median(table - effects, axis=1) + np.median(effects)


@given(st.integers(1, 40), st.integers(1, 70), st.sampled_from([3, 1_000]))
def test_any_shape_with_or_without_ties(arrays, probes, distinct):
    logs = np.random.default_rng(probes).integers(distinct, size=(arrays, probes)).astype(np.float32)
    levels = np.empty((1, arrays), np.float32)
    median_polish(logs, np.array([0, probes]), np.zeros(probes), levels, True)
    np.testing.assert_allclose(levels[0], plain_polish(logs), rtol=1e-6)
