"""An exponential that loops can run across vector lanes, which the C library's can't."""

import math

import numpy as np

from lungsig.kernels.jit import helper

EXP_LIMIT = 700.0
# Within this range, a product of `FACTORS_PER_LOG` risk-set sums can't overflow.
MAX_PREDICTOR = 70.0
FACTORS_PER_LOG = 8
_TAYLOR = tuple(1 / math.factorial(power) for power in range(11, -1, -1))


@helper
def exp(x: float) -> float:
    """Return e**x to a relative error under 1e-13, with x clipped to plus or minus `EXP_LIMIT`."""
    x = min(max(x, -EXP_LIMIT), EXP_LIMIT)
    doublings = np.rint(x * (1 / math.log(2)))
    rest = x - doublings * math.log(2)
    series = 0.0
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    return series * float(np.int64((np.int32(doublings) + 1023) << 52).view(np.float64))


@helper
def moderate_exp(x: float) -> float:
    """Return e**x, or NaN beyond `MAX_PREDICTOR`, which tells the caller to leave that model to `cox_newton`."""
    return exp(x) if abs(x) < MAX_PREDICTOR else np.nan
