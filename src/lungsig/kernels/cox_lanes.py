"""The partial likelihood of `WIDTH` models at once, for unweighted patients and moderate predictors.

Arguments are tiles with a row per sorted patient. A lane whose predictor is out of range comes out as NaN,
and its caller hands it to `cox_newton`.
"""

import math
from typing import Any

import numpy as np

from lungsig.kernels.exponential import MAX_PREDICTOR
from lungsig.kernels.jit import helper
from lungsig.kernels.lanes import broadcast, if_at_most, load, power_of_two, store

# Adding this in single precision leaves no room for a fraction.
_ROUNDER = 1.5 * 2**23
_TAYLOR = tuple(1 / math.factorial(power) for power in range(6, -1, -1))
_FACTORS_PER_LOG = 4


@helper
def exponentiate(x: Any) -> Any:
    """Return e**x in single precision, or NaN beyond `MAX_PREDICTOR`."""
    doublings = (x * (1 / math.log(2)) + _ROUNDER) - _ROUNDER
    rest = x - doublings * math.log(2)
    series = broadcast(_TAYLOR[0])
    for coefficient in _TAYLOR[1:]:
        series = series * rest + coefficient
    return if_at_most(x * x, MAX_PREDICTOR**2, series * power_of_two(doublings), np.nan)


@helper
def invert_sums(risk: np.ndarray, blocks: np.ndarray, opens: np.ndarray, inverse: np.ndarray) -> None:
    """Write 1 over each event's risk-set sum to its row of `inverse`."""
    total = broadcast(0)
    for block in range(len(blocks)):
        start, first, stop = blocks[block, 0], blocks[block, 1], blocks[block, 2]
        if opens[block]:
            total = broadcast(0)
        for i in range(start, first):
            total += load(risk, i)
        tied = broadcast(0)
        for i in range(first, stop):
            tied += load(risk, i)
        for i in range(first, stop):
            store(inverse, i, 1 / (total + tied * ((stop - i) / (stop - first))))
        total += tied


@helper
def to_residuals(risk: np.ndarray, inverse: np.ndarray, blocks: np.ndarray, opens: np.ndarray) -> None:
    """Replace each patient's risk with their observed less expected events."""
    cumulative = broadcast(0)
    for block in range(len(blocks) - 1, -1, -1):
        start, first, stop = blocks[block, 0], blocks[block, 1], blocks[block, 2]
        for_tied = cumulative
        for i in range(first, stop):
            cumulative += load(inverse, i)
            for_tied += load(inverse, i) * ((stop - i) / (stop - first))
        for i in range(first, stop):
            store(risk, i, 1 - load(risk, i) * for_tied)
        for i in range(start, first):
            store(risk, i, 0 - load(risk, i) * cumulative)
        if opens[block]:
            cumulative = broadcast(0)


@helper
def log_likelihood_of(lane: int, risk: np.ndarray, inverse: np.ndarray, events: np.ndarray) -> float:
    """Return one lane's log likelihood. Logarithms are slow, so one serves several events."""
    total, product = 0.0, 1.0
    for event in range(len(events)):
        i = events[event, 0]
        product *= np.float64(risk[i, lane]) * inverse[i, lane]
        if (event + 1) % _FACTORS_PER_LOG == 0:
            total, product = total + np.log(product), 1.0
    return total + np.log(product)
