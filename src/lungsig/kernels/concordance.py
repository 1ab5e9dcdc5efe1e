"""Harrell's concordance in O(n log n), for many resamples or many scores at once."""

import numpy as np

from lungsig.errors import InputError
from lungsig.kernels.jit import kernel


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
    risk, groups = risk.take(order, axis=1), groups[order]
    ranks = _rank_within_groups(risk, np.argsort(risk), groups, np.cumsum(sizes) - sizes)
    weights = weights.take(order, axis=1).astype(np.float64, copy=False)
    concordant, comparable = np.zeros((2, rows, len(sizes)))
    _count_pairs(time[order], event[order], groups, case_weights[order], ranks, weights, concordant, comparable)
    return concordant, comparable


@kernel
def _rank_within_groups(
    risk: np.ndarray, by_risk: np.ndarray, groups: np.ndarray, group_starts: np.ndarray
) -> np.ndarray:
    """Rank from 1 by group, then by risk. Equal risks in a group share a rank."""
    ranks = np.empty_like(by_risk)
    for row in range(len(risk)):
        last_rank, last_risk = group_starts.copy(), np.full(len(group_starts), np.nan)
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
    concordant: np.ndarray,
    comparable: np.ndarray,
) -> None:
    """Sweep from the last time to the first, with those who outlive it in a Fenwick tree over their ranks.

    Groups come in falling order, so finished ones lie above every rank still asked for and need no clearing.
    """
    patients = len(time)
    for row in range(len(concordant)):
        rank, weight = ranks[row % len(ranks)], weights[row % len(weights)]
        fenwick, at_rank = np.zeros(patients + 1), np.zeros(patients + 1)
        entered, outliving = 0, 0.0
        for case in range(patients):
            if groups[case] != groups[entered]:
                entered, outliving = case, 0.0
            if not event[case] or weight[case] == 0:
                continue
            while not event[entered] or time[entered] > time[case]:
                if weight[entered] != 0:
                    outliving += weight[entered]
                    node = rank[entered]
                    at_rank[node] += weight[entered]
                    while node <= patients:
                        fenwick[node] += weight[entered]
                        node += node & -node
                entered += 1
            lower, node = at_rank[rank[case]] / 2, rank[case] - 1
            while node > 0:
                lower += fenwick[node]
                node &= node - 1
            concordant[row, groups[case]] += weight[case] * case_weights[case] * lower
            comparable[row, groups[case]] += weight[case] * case_weights[case] * outliving
