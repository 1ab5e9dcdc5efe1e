"""Cox's partial likelihood with Efron's ties, strata and case weights, and its two derivatives.

Patients are sorted by stratum and then from the latest time to the earliest, so that every risk set is a
running sum. Vectors here are in that order, and `columns` has shape (columns, sorted patients).
"""

from typing import NamedTuple

import numpy as np

from lungsig.cohort.arrays import Survival
from lungsig.kernels.exponential import exp
from lungsig.kernels.jit import kernel


class RiskSets(NamedTuple):
    """The patients who are at risk at some event, in a block per event time.

    A block holds those who join the risk set then: the censored from `start`, and the events from
    `first_event` to `stop`.
    """

    rows: np.ndarray  # (patients,), each one's row in the data
    weight: np.ndarray  # (patients,)
    observed: np.ndarray  # (patients,), the weight of an event and otherwise 0
    shared: np.ndarray  # (patients,), `observed` averaged over tied events, as Efron's method has it
    blocks: np.ndarray  # (blocks, 3): start, first_event, stop
    opens: np.ndarray  # (blocks,), whether the block is the first of its stratum


class Hazard(NamedTuple):
    """The running sums under one linear predictor."""

    risk: np.ndarray  # (patients,), weight * exp(predictor - shift)
    shift: np.ndarray  # (patients,), what keeps the exponential in range
    carry: np.ndarray  # (blocks,), the factor that brings a running sum into this block
    inverse: np.ndarray  # (patients,), for an event, 1 over the sum of `risk` in its risk set
    expected: np.ndarray  # (patients,), the expected part of `observed`


def latest_first(survival: Survival) -> np.ndarray:
    return np.lexsort((survival.event, -survival.time, survival.strata))


def risk_sets(survival: Survival, weights: np.ndarray | None = None) -> RiskSets:
    weights = np.ones(len(survival.time)) if weights is None else np.array(weights, np.float64)
    order = latest_first(survival)
    return group(order, survival.time[order], survival.event[order], survival.strata[order], weights[order])


@kernel
def group(order: np.ndarray, time: np.ndarray, event: np.ndarray, strata: np.ndarray, weights: np.ndarray) -> RiskSets:
    """Build the risk sets from vectors that are already in `order`. Patients of weight 0 are left out."""
    size = len(order)
    rows, blocks, opens = np.empty(size, np.int64), np.empty((size, 3), np.int64), np.empty(size, np.bool_)
    weight, observed, shared = np.empty(size), np.empty(size), np.zeros(size)
    count, block_count, stop, last_event = 0, 0, 0, -1
    for i in range(size):
        if i and strata[i] != strata[i - 1]:
            count, last_event = stop, -1  # Those censored before a stratum's first event are never at risk.
        if weights[i] <= 0:
            continue
        rows[count], weight[count], observed[count] = order[i], weights[i], weights[i] * event[i]
        if event[i]:
            if last_event < 0 or time[i] != time[last_event]:
                blocks[block_count, 0], blocks[block_count, 1] = stop, count
                opens[block_count] = last_event < 0
                block_count += 1
            blocks[block_count - 1, 2] = stop = count + 1
            last_event = i
        count += 1
    for block in range(block_count):
        first, end, total = blocks[block, 1], blocks[block, 2], 0.0
        for i in range(first, end):
            total += weight[i]
        for i in range(first, end):
            shared[i] = total / (end - first)
    return RiskSets(
        rows[:stop], weight[:stop], observed[:stop], shared[:stop], blocks[:block_count], opens[:block_count]
    )


def columns_of(values: np.ndarray, sets: RiskSets) -> np.ndarray:
    """Call `centred_columns` with one type of array, so that it is compiled once."""
    return centred_columns(np.require(values, np.float64, ["C", "W"]), sets)


@kernel
def centred_columns(values: np.ndarray, sets: RiskSets) -> np.ndarray:
    """Turn `values` into float64 `columns`, centred in each stratum. A constant comes out as exactly 0."""
    rows, blocks = sets.rows, sets.blocks
    columns = np.empty((values.shape[1], len(rows)))
    stop = len(rows)
    for block in range(len(blocks) - 1, -1, -1):
        if sets.opens[block]:
            start = blocks[block, 0]
            stratum = rows[start:stop]
            for j in range(len(columns)):
                column, origin, total = columns[j, start:stop], np.float64(values[stratum[0], j]), 0.0
                for i in range(len(stratum)):
                    column[i] = values[np.uint64(stratum[i]), j] - origin
                    total += column[i]
                for i in range(len(stratum)):
                    column[i] -= total / len(stratum)
            stop = start
    return columns


@kernel
def add_predictor(columns: np.ndarray, coef: np.ndarray, eta: np.ndarray) -> None:
    for j in range(len(coef)):
        weight = coef[j]
        for i in range(len(eta)):
            eta[i] += weight * columns[j, i]


@kernel
def predictor(columns: np.ndarray, coef: np.ndarray) -> np.ndarray:
    eta = np.zeros(columns.shape[1])
    add_predictor(columns, coef, eta)
    return eta


@kernel
def hazard_at(eta: np.ndarray, sets: RiskSets) -> Hazard:
    size, blocks, shared, weight = len(eta), sets.blocks, sets.shared, sets.weight
    risk, shift, inverse, expected = np.empty(size), np.empty(size), np.zeros(size), np.empty(size)
    carry = np.empty(len(blocks))

    # One shift for all would lose the late risk sets to underflow when an outlier dies early.
    level = 0.0
    for block in range(len(blocks)):
        start, stop = blocks[block, 0], blocks[block, 2]
        top = eta[start]
        for i in range(start + 1, stop):
            top = max(top, eta[i])
        if sets.opens[block]:
            carry[block], level = 0.0, top
        elif top > level + 100:
            carry[block], level = np.exp(level - top), top
        else:
            carry[block] = 1.0
        for i in range(start, stop):
            shift[i] = level
    for i in range(size):
        risk[i] = weight[i] * exp(eta[i] - shift[i])

    total = 0.0
    for block in range(len(blocks)):
        start, first, stop = blocks[block, 0], blocks[block, 1], blocks[block, 2]
        total *= carry[block]
        for i in range(start, first):
            total += risk[i]
        tied = 0.0
        for i in range(first, stop):
            tied += risk[i]
        for i in range(first, stop):
            inverse[i] = 1 / (total + tied * (stop - i) / (stop - first))
        total += tied

    cumulative = 0.0
    for block in range(len(blocks) - 1, -1, -1):
        start, first, stop = blocks[block, 0], blocks[block, 1], blocks[block, 2]
        for_tied = cumulative
        for i in range(first, stop):
            cumulative += shared[i] * inverse[i]
            for_tied += shared[i] * inverse[i] * (stop - i) / (stop - first)
        for i in range(start, stop):
            expected[i] = risk[i] * (cumulative if i < first else for_tied)
        cumulative *= carry[block]
    return Hazard(risk, shift, carry, inverse, expected)


@kernel
def log_likelihood(eta: np.ndarray, sets: RiskSets, hazard: Hazard) -> float:
    total = 0.0
    for block in range(len(sets.blocks)):
        for i in range(sets.blocks[block, 1], sets.blocks[block, 2]):
            total += sets.observed[i] * (eta[i] - hazard.shift[i])
            total += sets.shared[i] * np.log(hazard.inverse[i])
    return total


@kernel
def score(columns: np.ndarray, sets: RiskSets, hazard: Hazard) -> np.ndarray:
    gradient, observed, expected = np.empty(len(columns)), sets.observed, hazard.expected
    for j in range(len(columns)):
        total = 0.0
        for i in range(columns.shape[1]):
            total += columns[j, i] * (observed[i] - expected[i])
        gradient[j] = total
    return gradient


@kernel
def curvature(columns: np.ndarray, sets: RiskSets, hazard: Hazard) -> np.ndarray:
    """Multiply each column by minus the likelihood's Hessian in the linear predictor.

    The information between any column x and column j is then `x @ result[j]`.
    """
    blocks, shared, risk, inverse = sets.blocks, sets.shared, hazard.risk, hazard.inverse
    result = np.empty_like(columns)
    for j in range(len(columns)):
        total = 0.0
        for block in range(len(blocks)):
            start, first, stop = blocks[block, 0], blocks[block, 1], blocks[block, 2]
            total *= hazard.carry[block]
            for i in range(start, first):
                total += risk[i] * columns[j, i]
            tied = 0.0
            for i in range(first, stop):
                tied += risk[i] * columns[j, i]
            for i in range(first, stop):
                mean = (total + tied * (stop - i) / (stop - first)) * inverse[i]
                result[j, i] = mean * shared[i] * inverse[i]
            total += tied
        cumulative = 0.0
        for block in range(len(blocks) - 1, -1, -1):
            start, first, stop = blocks[block, 0], blocks[block, 1], blocks[block, 2]
            for_tied = cumulative
            for i in range(first, stop):
                cumulative += result[j, i]
                for_tied += result[j, i] * (stop - i) / (stop - first)
            for i in range(start, stop):
                pull = cumulative if i < first else for_tied
                result[j, i] = hazard.expected[i] * columns[j, i] - risk[i] * pull
            cumulative *= hazard.carry[block]
    return result


@kernel
def information(columns: np.ndarray, sets: RiskSets, hazard: Hazard) -> np.ndarray:
    curved = curvature(columns, sets, hazard)
    matrix = np.empty((len(columns), len(columns)))
    for j in range(len(columns)):
        for k in range(j + 1):
            total = 0.0
            for i in range(columns.shape[1]):
                total += columns[j, i] * curved[k, i]
            matrix[j, k] = matrix[k, j] = total
    return matrix
