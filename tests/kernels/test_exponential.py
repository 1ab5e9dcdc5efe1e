import numpy as np
from numpy.testing import assert_allclose

from lungsig.kernels.exponential import EXP_LIMIT, exp


def test_matches_numpy_and_clips():
    x = np.r_[np.linspace(-720, 720, 2001), np.linspace(-1, 1, 201), -np.inf, np.inf]
    assert_allclose([exp(each) for each in x], np.exp(x.clip(-EXP_LIMIT, EXP_LIMIT)), rtol=1e-13)
