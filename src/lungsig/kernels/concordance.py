"""Harrell's concordance, for many resamples or many scores at once."""

import numpy as np

from lungsig.errors import InputError
from lungsig.kernels.algebra import add, clear, copy
from lungsig.kernels.jit import kernel

# Up to so many patients, vector lanes compare all their pairs sooner than their risks can be sorted.
MOST_FOR_ALL_PAIRS = 1_500
_ROWS_TOGETHER = 32


def concordance(
    time: np.ndarray,
    event: np.ndarray,
    risk: np.ndarray,
    weights: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    case_weights: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Count the concordant and the comparable pairs; C is their ratio.

    A pair is comparable if one patient has an event while the other is known to outlive it, which a
    censoring at the same time does and a second event does not. It is concordant if the first has the
    higher risk, and half so if the risks are equal.

    Parameters
    ----------
    risk, weights : arrays of shape (patients,) or (rows, patients)
        A single row of one goes with every row of the other. A pair counts the product of its weights.
    groups : int array of shape (patients,), counted from 0
        Only pairs within one group count.
    case_weights : array of shape (patients,)
        A further factor, for the patient with the earlier event.

    Returns
    -------
    concordant, comparable : arrays of shape (rows, groups)
    """
    time, event = np.asarray(time, np.float64), np.asarray(event, bool)
    risk = np.atleast_2d(np.asarray(risk, np.float64))
    weights = np.atleast_2d(np.ones(len(time)) if weights is None else weights)
    groups = np.zeros(len(time), np.int64) if groups is None else np.asarray(groups, np.int64)
    case_weights = np.ones(len(time)) if case_weights is None else np.asarray(case_weights, np.float64)
    if {len(event), risk.shape[1], weights.shape[1], len(groups), len(case_weights)} != {len(time)}:
        raise InputError(f"Concordance needs one value for each of the {len(time)} patients in every array.")
    if np.isnan(risk).any() or np.isnan(time).any():
        raise InputError("Concordance got missing risks or times. Leave those patients out.")
    (rows,) = np.broadcast_shapes(len(risk), len(weights))
    sizes = np.bincount(groups, minlength=1)
    order = np.lexsort((event, -time, -groups))
    outcome = time[order], event[order], groups[order], case_weights[order]
    risk, weights = risk.take(order, axis=1), weights.take(order, axis=1).astype(np.float64, copy=False)
    pairs = np.zeros((2, rows, len(sizes)))
    if len(risk) == rows and len(time) <= MOST_FOR_ALL_PAIRS:
        _compare_pairs(*outcome, risk, weights, pairs)
    else:
        ranks = _rank_within_groups(risk, np.argsort(risk), groups[order], np.cumsum(sizes) - sizes)
        _count_pairs(*outcome, ranks, weights, pairs)
    return pairs[0], pairs[1]


@kernel
def _compare_pairs(
    time: np.ndarray,
    event: np.ndarray,
    groups: np.ndarray,
    case_weights: np.ndarray,
    risks: np.ndarray,
    weights: np.ndarray,
    pairs: np.ndarray,
) -> None:
    """Compare each case with those who outlive it, who lie between the start of its group and its own time."""
    for row in range(len(risks)):
        risk, weight = risks[row], weights[row % len(weights)]
        start = stop = 0
        for case in range(len(time)):
            if groups[case] != groups[start]:
                start = stop = case
            if not event[case] or weight[case] == 0:
                continue
            while not event[stop] or time[stop] > time[case]:
                stop += 1
            lower = outliving = 0.0
            for other in range(np.uint64(start), np.uint64(stop)):
                share = 1.0 if risk[other] < risk[case] else 0.5 if risk[other] == risk[case] else 0.0
                lower += share * weight[other]
                outliving += weight[other]
            pairs[0, row, groups[case]] += weight[case] * case_weights[case] * lower
            pairs[1, row, groups[case]] += weight[case] * case_weights[case] * outliving


@kernel
def _rank_within_groups(
    risk: np.ndarray, by_risk: np.ndarray, groups: np.ndarray, group_starts: np.ndarray
) -> np.ndarray:
    """Rank from 1 by group, then by risk. Equal risks in a group share a rank."""
    ranks = np.empty(risk.shape, np.int64)
    last_rank, last_risk = np.empty(len(group_starts), np.int64), np.empty(len(group_starts))
    for row in range(len(risk)):
        for group in range(len(group_starts)):
            last_rank[group], last_risk[group] = group_starts[group], np.nan
        for patient in by_risk[row]:
            group = groups[patient]
            last_rank[group] += risk[row, patient] != last_risk[group]
            ranks[row, patient], last_risk[group] = last_rank[group], risk[row, patient]
    return ranks


@kernel
def _count_pairs(
    time: np.ndarray,
    event: np.ndarray,
    groups: np.ndarray,
    case_weights: np.ndarray,
    ranks: np.ndarray,
    weights: np.ndarray,
    pairs: np.ndarray,
) -> None:
    """Sweep from the last time to the first, with those who outlive it in a Fenwick tree over their ranks.

    Groups come in falling order, so finished ones lie above every rank still asked for and need no clearing.
    Rows of weights that share their ranks are swept together, across vector lanes.
    """
    patients, rows = len(time), pairs.shape[1]
    together = min(rows, _ROWS_TOGETHER) if len(ranks) == 1 else 1
    fenwick, at_rank = np.empty((patients + 1, together)), np.empty((patients + 1, together))
    weight, outliving, lower = np.empty((patients, together)), np.empty((1, together)), np.empty(together)
    for first in range(0, rows, max(together, 1)):
        rank, width = ranks[first % len(ranks)], min(together, rows - first)
        for k in range(together):
            copy(weights[(first + k) % len(weights)], weight[:, k])
        clear(fenwick)
        clear(at_rank)
        entered = 0
        for case in range(patients):
            if case == 0 or groups[case] != groups[entered]:
                entered = case
                clear(outliving)
            if not event[case]:
                continue
            while not event[entered] or time[entered] > time[case]:
                node = rank[entered]
                add(outliving[0], 1.0, weight[entered])
                add(at_rank[node], 0.5, weight[entered])
                while node <= patients:
                    add(fenwick[node], 1.0, weight[entered])
                    node += node & -node
                entered += 1
            copy(at_rank[rank[case]], lower)
            node = rank[case] - 1
            while node > 0:
                add(lower, 1.0, fenwick[node])
                node &= node - 1
            for k in range(width):
                pairs[0, first + k, groups[case]] += weight[case, k] * case_weights[case] * lower[k]
                pairs[1, first + k, groups[case]] += weight[case, k] * case_weights[case] * outliving[0, k]
