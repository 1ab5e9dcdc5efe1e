"""Significance analysis of microarrays (Tusher, Tibshirani and Chu), intersected with Welch's test."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from lungsig.cohort.arrays import Features, read_labels
from lungsig.selectors.base import GeneSelector
from lungsig.stats.two_sample import effective_size, welch_p


def difference_and_error(values: np.ndarray, by_class: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each column's difference of means and its pooled standard error."""
    sizes = np.array([effective_size(weight) for weight in by_class])
    shares = by_class / by_class.sum(axis=1, keepdims=True)
    means = shares @ values
    variances = np.maximum(shares @ values**2 - means**2, 0)
    return means[1] - means[0], np.sqrt(sizes @ variances / max(sizes.sum() - 2, 1) * np.sum(1 / sizes))


def fudge_factor(difference: np.ndarray, error: np.ndarray) -> float:
    """Find s0: the percentile of the errors with which the spread of d varies least with the error."""
    candidates = np.maximum(np.percentile(error, np.arange(0, 101, 5)), 1e-12)
    d = difference / (error + candidates[:, None])
    # SAM's hundred windows suit a whole array. After a vote, a window needs ten genes to have a spread.
    windows = np.array_split(np.argsort(error), np.clip(len(error) // 10, 1, 100))
    spreads = np.array([stats.median_abs_deviation(d[:, window], axis=1) for window in windows])
    return float(candidates[np.argmin(spreads.std(axis=0) / np.maximum(spreads.mean(axis=0), 1e-12))])


def called_at(d: np.ndarray, null: np.ndarray, fdr: float) -> np.ndarray:
    """Call genes at the smallest delta whose median FDR is below `fdr`. `null` has a row per permutation."""
    observed, null = np.sort(d), np.sort(null, axis=1)
    excess = observed - null.mean(axis=0)
    low, high = np.percentile(null, [25, 75])
    null_share = min(2 * np.mean((d >= low) & (d <= high)), 1)
    for delta in np.linspace(0, np.abs(excess).max(), 100):
        upper = observed[(excess >= delta) & (observed > 0)].min(initial=np.inf)
        lower = observed[(-excess >= delta) & (observed < 0)].max(initial=-np.inf)
        called = (d >= upper) | (d <= lower)
        false = np.median(((null >= upper) | (null <= lower)).sum(axis=1))
        if null_share * false < fdr * called.sum():
            return called
    return np.zeros(len(d), bool)


class SamAndWelch(GeneSelector):
    """Keep the genes that SAM calls at a false discovery rate below `fdr`, and with Welch's p <= `alpha`.

    Parameters
    ----------
    fdr, alpha : float
        The limits for SAM's false discovery rate and for Welch's p-value.
    permutations : int
        How many shuffles of the classes make SAM's null.
    random_state : int, optional
        The seed of its random draws.

    Attributes
    ----------
    table_ : DataFrame indexed by `gene`
        SAM's `d` and Welch's `p` of the genes kept, by rising `p`.
    s0_ : float
        What SAM adds to every standard error.

    Examples
    --------
    >>> from lungsig.cohort.examples import class_example
    >>> X, y = class_example()
    >>> SamAndWelch(alpha=0.001, random_state=0).fit(X, y).get_feature_names_out().tolist()
    ['clinical:age', 'g0', 'g1']
    """

    def __init__(
        self, fdr: float = 0.25, alpha: float = 0.05, permutations: int = 100, random_state: int | None = None
    ):
        self.fdr = fdr
        self.alpha = alpha
        self.permutations = permutations
        self.random_state = random_state

    def _select(self, features: Features, y: Any) -> np.ndarray:
        labels = read_labels(y, len(features.values))
        support = ~features.clinical
        if not support.any():
            return support
        values = features.values[np.ix_(labels.rows, support)].astype(np.float64)
        difference, error = difference_and_error(values, labels.by_class)
        self.s0_ = fudge_factor(difference, error)
        rng = np.random.default_rng(self.random_state)
        # A patient's weight follows from their outcome, so the two are shuffled together.
        shuffled = (rng.permutation(labels.by_class, axis=1) for _ in range(self.permutations))
        null = np.array([difference_and_error(values, by_class) for by_class in shuffled])
        d = difference / (error + self.s0_)
        p = welch_p(values, labels)
        kept = called_at(d, null[:, 0] / (null[:, 1] + self.s0_), self.fdr) & (p <= self.alpha)
        table = pd.DataFrame({"d": d, "p": p}, pd.Index(features.names[support], name="gene"))
        self.table_ = table[kept].sort_values("p")
        support[~features.clinical] = kept
        return support
