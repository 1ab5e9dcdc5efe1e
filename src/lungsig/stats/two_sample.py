"""Tests of each gene between two weighted classes."""

from collections.abc import Iterator

import numpy as np
from scipy import stats

from lungsig.cohort.arrays import Labels
from lungsig.kernels.rankers import rank_sums
from lungsig.kernels.transpose import by_gene


def moments(values: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each column's weighted mean, and the weighted mean of its squared deviations."""
    share = weight / weight.sum()
    mean = share @ values
    return mean, share @ np.square(values - mean)


def sorted_blocks(values: np.ndarray, labels: Labels) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield a few hundred genes at a time, a row each, with the order that sorts each row."""
    for start in range(0, max(values.shape[1], 1), 512):
        block = by_gene(values[:, start : start + 512], labels.rows)
        yield block.astype(np.float64, order="C"), np.argsort(block, axis=1)


def effective_size(weight: np.ndarray) -> float:
    """Give the number of equal patients that the weights are worth, by Kish's formula."""
    return float(weight.sum() ** 2 / (weight @ weight))


def wilcoxon_z(values: np.ndarray, labels: Labels) -> np.ndarray:
    """Give the rank-sum test's normal deviate, corrected for ties: positive if higher in the bad outcomes.

    `values` has a row for each patient in `y`, of which `labels.rows` are read.
    """
    good, bad = labels.by_class
    sums, squares = np.hstack([rank_sums(*block, good, bad) for block in sorted_blocks(values, labels)])
    difference = sums * (1 / good.sum() + 1 / bad.sum())
    variance = squares / labels.weight.sum() / (1 - 1 / effective_size(labels.weight))
    variance *= 1 / effective_size(good) + 1 / effective_size(bad)
    return np.divide(difference, np.sqrt(variance), out=np.zeros(len(sums)), where=variance > 1e-12)


def welch_p(values: np.ndarray, labels: Labels) -> np.ndarray:
    """Test each column, counting each class as the equal patients that its weights are worth.

    `values` has a row for each of `labels.rows`.
    """
    summaries = []
    for weight in labels.by_class:
        mean, variance = moments(values, weight)
        size = effective_size(weight)
        if size < 1 + 1e-9:
            return np.ones(values.shape[1])
        summaries += [mean, np.sqrt(variance * size / (size - 1)), size]
    return np.nan_to_num(stats.ttest_ind_from_stats(*summaries, equal_var=False).pvalue, nan=1.0)
