"""Cox's partial likelihood with Efron's ties, strata and case weights, and its two derivatives.

Patients are sorted by stratum and then from the latest time to the earliest, so that every risk set is a
running sum. Vectors here are in that order, and `columns` has shape (columns, sorted patients).
"""

from typing import NamedTuple

import numpy as np

from lungsig.cohort.arrays import Survival
from lungsig.kernels.exponential import exp
from lungsig.kernels.jit import helper, kernel, read_only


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
    events: np.ndarray  # (events, 3): the patient, and their block's first_event and stop


class Hazard(NamedTuple):
    """The running sums under one linear predictor."""

    risk: np.ndarray  # (patients,), weight * exp(predictor - shift)
    shift: np.ndarray  # (patients,), what keeps the exponential in range
    carry: np.ndarray  # (patients,), the factor that brings a running sum to this patient: 1 inside a block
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
    events, event_count = np.empty((size, 3), np.int64), 0
    for block in range(block_count):
        first, end, total = blocks[block, 1], blocks[block, 2], 0.0
        for i in range(first, end):
            total += weight[i]
        for i in range(first, end):
            shared[i] = total / (end - first)
            events[event_count, 0], events[event_count, 1], events[event_count, 2] = i, first, end
            event_count += 1
    blocks, opens, events = blocks[:block_count], opens[:block_count], events[:event_count]
    return RiskSets(rows[:stop], weight[:stop], observed[:stop], shared[:stop], blocks, opens, events)


def columns_of(values: np.ndarray, sets: RiskSets) -> np.ndarray:
    """Turn `values` into float64 `columns`, centred in each stratum. A constant comes out as exactly 0."""
    return centred_columns(read_only(np.asarray(values, np.float64)), sets.rows, sets.blocks, sets.opens)


@kernel
def centred_columns(values: np.ndarray, rows: np.ndarray, blocks: np.ndarray, opens: np.ndarray) -> np.ndarray:
    columns = np.empty((values.shape[1], len(rows)))
    stop = len(rows)
    for block in range(len(blocks) - 1, -1, -1):
        if opens[block]:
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


@helper
def add_predictor(columns: np.ndarray, coef: np.ndarray, eta: np.ndarray) -> None:
    """Add `coef @ columns` to `eta`, two columns at a time so that they share each update."""
    for j in range(0, len(coef), 2):
        k = min(j + 1, len(coef) - 1)
        first, second = coef[j], coef[k] if k > j else 0.0
        for i in range(len(eta)):
            eta[i] += first * columns[j, i] + second * columns[k, i]


@helper
def _sum_risk_sets(
    values: np.ndarray, risk: np.ndarray, carry: np.ndarray, events: np.ndarray, running: np.ndarray, out: np.ndarray
) -> None:
    """Write each event's sum of `risk * values` over its risk set to `out`. `running` is room for every patient."""
    total = 0.0
    for i in range(len(risk)):
        total = total * carry[i] + risk[i] * values[i]
        running[i] = total
    read_at_events(running, carry, events, out)


@helper
def read_at_events(running: np.ndarray, carry: np.ndarray, events: np.ndarray, out: np.ndarray) -> None:
    """Write each event's sum over its risk set to `out`, given the `running` sum along the patients."""
    for event in range(len(events)):
        i, first, stop = events[event, 0], events[event, 1], events[event, 2]
        out[event] = running[stop - 1]
        if i > first:  # By Efron's method, each further tied event sees one equal share fewer of them all.
            before = running[first - 1] * carry[first] if first else 0.0
            out[event] = (out[event] * (stop - i) + before * (i - first)) / (stop - first)


@helper
def _sum_while_at_risk(steps: np.ndarray, carry: np.ndarray, events: np.ndarray, out: np.ndarray) -> None:
    """Write to `out` each patient's sum of `steps` over the events at which they are at risk."""
    for i in range(len(out)):
        out[i] = 0.0
    for event in range(len(events)):
        i, first, stop = events[event, 0], events[event, 1], events[event, 2]
        left_out = steps[event] * (i - first) / (stop - first)
        out[stop - 1] += steps[event] - left_out
        if i > first > 0:
            out[first - 1] += left_out * carry[first]
    for i in range(len(out) - 1, 0, -1):
        out[i - 1] += out[i] * carry[i]


@kernel
def hazard_at(eta: np.ndarray, sets: RiskSets) -> Hazard:
    size, blocks, events = len(eta), sets.blocks, sets.events
    risk, shift, carry, expected = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    inverse, steps = np.zeros(size), np.empty(len(events))

    # One shift for all would lose the late risk sets to underflow when an outlier dies early.
    level = 0.0
    for block in range(len(blocks)):
        i = start = blocks[block, 0]
        factor, level = (0.0, eta[start]) if sets.opens[block] else (1.0, level)
        while i < blocks[block, 2]:
            if eta[i] > level + 100:
                factor, level, i = factor * np.exp(level - eta[i]), eta[i], start
            shift[i], carry[i] = level, 1.0
            i += 1
        carry[start] = factor
    for i in range(size):
        risk[i] = exp(eta[i] - shift[i])

    _sum_risk_sets(sets.weight, risk, carry, events, expected, steps)
    for event in range(len(events)):
        i = events[event, 0]
        inverse[i] = 1 / steps[event]
        steps[event] = sets.shared[i] * inverse[i]
    _sum_while_at_risk(steps, carry, events, expected)
    for i in range(size):
        risk[i] *= sets.weight[i]
        expected[i] *= risk[i]
    return Hazard(risk, shift, carry, inverse, expected)


@kernel
def log_likelihood(eta: np.ndarray, sets: RiskSets, hazard: Hazard) -> float:
    total = 0.0
    for event in range(len(sets.events)):
        i = sets.events[event, 0]
        total += sets.observed[i] * (eta[i] - hazard.shift[i]) + sets.shared[i] * np.log(hazard.inverse[i])
    return total


@helper
def score(columns: np.ndarray, observed: np.ndarray, expected: np.ndarray, out: np.ndarray) -> None:
    for j in range(len(columns)):
        total = 0.0
        for i in range(len(observed)):
            total += columns[j, i] * (observed[i] - expected[i])
        out[j] = total


@kernel
def curvature(columns: np.ndarray, sets: RiskSets, hazard: Hazard) -> np.ndarray:
    """Multiply each column by minus the likelihood's Hessian in the linear predictor.

    The information between any column x and column j is then `x @ result[j]`.
    """
    result, steps = np.empty(columns.shape), np.empty(len(sets.events))
    for j in range(len(columns)):
        pull = result[j]
        _sum_risk_sets(columns[j], hazard.risk, hazard.carry, sets.events, pull, steps)
        for event in range(len(steps)):
            i = sets.events[event, 0]
            steps[event] *= sets.shared[i] * hazard.inverse[i] * hazard.inverse[i]
        _sum_while_at_risk(steps, hazard.carry, sets.events, pull)
        for i in range(len(pull)):
            pull[i] = hazard.expected[i] * columns[j, i] - hazard.risk[i] * pull[i]
    return result
