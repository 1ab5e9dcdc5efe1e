"""Harrell's concordance in O(n log n), for many resamples or many scores at once."""

import numpy as np

from lungsig.errors import InputError
from lungsig.kernels.algebra import clear
from lungsig.kernels.jit import helper, kernel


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
    if not rows:
        return np.zeros((0, len(sizes))), np.zeros((0, len(sizes)))
    order = np.lexsort((event, -time, -groups))
    risk, groups = risk.take(order, axis=1), groups[order]
    ranks = _rank_within_groups(risk, np.argsort(risk), groups, np.cumsum(sizes) - sizes)
    # Rows of weights that share their risks are swept together.
    weights = weights.T[None] if len(risk) == 1 else weights[:, :, None]
    weights = np.ascontiguousarray(weights[:, order], np.float64)
    pairs = np.zeros((2, len(risk), len(sizes), weights.shape[2]))
    _count_pairs(time[order], event[order], groups, case_weights[order], ranks, weights, pairs)
    concordant, comparable = pairs.swapaxes(2, 3).reshape(2, rows, len(sizes))
    return concordant, comparable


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

    `weights` has shape (rows of ranks or 1, patients, weightings), and `pairs` (2, rows, groups, weightings).
    Groups come in falling order, so finished ones lie above every rank still asked for and need no clearing.
    """
    patients, weightings = weights.shape[1:]
    fenwick, at_rank = np.empty((patients + 1, weightings)), np.empty((patients + 1, weightings))
    outliving, lower = np.empty((1, weightings)), np.empty((1, weightings))
    for row in range(len(ranks)):
        rank, weight = ranks[row], weights[row % len(weights)]
        clear(fenwick)
        clear(at_rank)
        entered = 0
        for case in range(patients):
            group = groups[case]
            if case == 0 or group != groups[entered]:
                entered = case
                clear(outliving)
            if not event[case]:
                continue
            while not event[entered] or time[entered] > time[case]:
                node = rank[entered]
                _add(outliving[0], weight[entered])
                _add(at_rank[node], weight[entered])
                while node <= patients:
                    _add(fenwick[node], weight[entered])
                    node += node & -node
                entered += 1
            node = rank[case] - 1
            for k in range(weightings):
                lower[0, k] = at_rank[node + 1, k] / 2
            while node > 0:
                _add(lower[0], fenwick[node])
                node &= node - 1
            for k in range(weightings):
                pairs[0, row, group, k] += weight[case, k] * case_weights[case] * lower[0, k]
                pairs[1, row, group, k] += weight[case, k] * case_weights[case] * outliving[0, k]


@helper
def _add(target: np.ndarray, vector: np.ndarray) -> None:
    target[0] += vector[0]  # Often there is no more, and a loop would cost more to start than to run.
    for k in range(np.uint64(1), np.uint64(len(target))):
        target[k] += vector[k]
