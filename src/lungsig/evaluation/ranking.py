"""Whether those whom a rule ranks highest gain most: the area under the targeting operator characteristic curve."""

import numpy as np

from lungsig.evaluation.estimates import Effect


def autoc(priority: np.ndarray, gain: np.ndarray, groups: np.ndarray) -> Effect:
    """Return Yadlowsky et al.'s rank-weighted average treatment effect, ranking within `groups`.

    It is the mean, over every share of the patients, of how much more that share gains than everybody does,
    taking the highest `priority` first. `gain` holds doubly robust scores, and NaN for those who aren't judged.
    """
    judged = np.isfinite(gain + priority)
    if not judged.any():
        return Effect(np.nan, np.nan)
    # Rounded, or else equal priorities would be ranked by rounding errors.
    priority, gain, groups = priority[judged].round(9), gain[judged], groups[judged]
    terms = np.zeros(len(gain))
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        rows = rows[np.argsort(-priority[rows], kind="stable")]
        # The patient of rank r counts for 1 / k in the mean of the top k, for each k from r on.
        weights = np.cumsum(1 / np.arange(len(rows), 0, -1))[::-1] - 1
        _, tied, sizes = np.unique(priority[rows], return_inverse=True, return_counts=True)
        weights = (np.bincount(tied, weights) / sizes)[tied]
        terms[rows] = weights.round(12) * (gain[rows] - gain[rows].mean())
    return Effect(terms.mean(), terms.std() / np.sqrt(len(terms)))
