"""The random survival forest of Ishwaran et al. (2008)."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from lungsig.cohort.arrays import Survival, read_survival
from lungsig.kernels.concordance import concordance
from lungsig.kernels.forest_depth import minimal_depth
from lungsig.kernels.forest_growth import CUTS, NODE_SIZE, Nodes, Sample, grow_blocks, join, sort_sample
from lungsig.kernels.forest_leaves import Steps, leaf_steps, permuted_changes, reach, sum_jumps
from lungsig.learners.survival import SurvivalModel, read_times
from lungsig.scoring.predictors import Trees

TIME_POINTS = 150
# The most cells in a working table of patients by trees or by genes.
CELLS = 2**20


class SurvivalForest(SurvivalModel):
    """A forest of log-rank trees, each grown on 63.2% of the patients, with randomForestSRC's defaults.

    If `y` has a `stratum`, splits and errors compare patients within strata only; leaves pool them. With no
    events there is nothing to learn: every risk is 0. Curves are the mean of the leaves' Kaplan-Meier survival,
    or of their Nelson-Aalen hazard.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    node_size : int
        A node is split if it has at least twice this many patients. As in randomForestSRC, its daughters may
        be of any size.
    cuts : int
        How many of a feature's values in the node are tried, at random.
    mtry : int, optional
        How many features are tried at a node. The default is the square root of their number, rounded up.
    bootstrap : bool
        Whether each tree draws as many patients as there are, with replacement, in place of 63.2% without.
    importance : bool
        Whether `fit` also computes `feature_importances_`.
    n_jobs : int
        Threads, or -1 for all. The result doesn't depend on it.
    random_state : int or RandomState, optional
        The seed of its random draws.

    Attributes
    ----------
    times_ : array
        At most 150 event times, spread evenly by rank.
    oob_error_ : float
        One minus Harrell's C of the out-of-bag mortality; NaN if no pair is comparable.
    oob_errors_ : Series indexed by `trees`
        The same for the first 10, 20, ... trees, which are the forest that so many `n_estimators` would give.
    feature_importances_ : array of shape (features,), or None
        The rise in out-of-bag error when a feature is permuted, averaged over blocks of ten trees.
    minimal_depth_ : array of shape (features,)
        The mean depth of a feature's first split; see `MinimalDepthSeeds`.

    Examples
    --------
    >>> from lungsig.cohort.examples import survival_example
    >>> X, y = survival_example()
    >>> model = SurvivalForest(100, importance=True, random_state=0).fit(X, y)
    >>> X.columns[model.feature_importances_.argmax()]
    'g0'
    >>> model.predict_survival_function(X, times=[1, 3, 5]).shape
    (300, 3)
    """

    def __init__(
        self,
        n_estimators: int = 1000,
        *,
        node_size: int = NODE_SIZE,
        cuts: int = CUTS,
        mtry: int | None = None,
        bootstrap: bool = False,
        importance: bool = False,
        n_jobs: int | None = 1,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.node_size = node_size
        self.cuts = cuts
        self.mtry = mtry
        self.bootstrap = bootstrap
        self.importance = importance
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        features = self._read_training(X)
        sample = sort_sample(features.values, read_survival(y, len(features.values)))
        clock = _read_clock(sample)
        finish = partial(_finish_block, sample, clock, self.importance)
        settings = self.n_estimators, self.random_state, self.n_jobs, self.node_size, self.cuts, self.mtry
        blocks = list(grow_blocks(sample, finish, *settings, self.bootstrap))

        self.unique_times_ = np.unique(sample.time)
        self.event_times_, self.times_ = clock.event_times, clock.grid
        self.nodes_ = join([block.nodes for block in blocks])
        self.steps_ = Steps(*map(np.concatenate, zip(*(block.steps for block in blocks), strict=True)))
        self.mortality_ = np.concatenate([block.mortality for block in blocks])
        self.minimal_depth_ = minimal_depth(self.nodes_, self.n_features_in_).depth

        totals = np.cumsum([block.oob_total for block in blocks], axis=0)
        counts = np.cumsum([block.oob_count for block in blocks], axis=0)
        trees = pd.Index(np.cumsum([len(block.nodes.roots) for block in blocks]), name="trees")
        self.oob_errors_ = pd.Series(_oob_error(sample, totals, counts), trees, name="error")
        self.oob_error_ = float(self.oob_errors_.iloc[-1])
        self.feature_importances_ = None
        if self.importance:
            used, rises = map(np.concatenate, zip(*(block.error_rises for block in blocks), strict=True))
            # A block with no comparable pair out of bag shows no rise.
            self.feature_importances_ = np.bincount(used, np.nan_to_num(rises), self.n_features_in_) / len(blocks)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the ensemble mortality: the cumulative hazard, summed over `times_`. Higher is worse."""
        # A running sum adds the trees in the frozen predictor's order, so the two agree to the last bit.
        totals = [self.mortality_[reached].cumsum(axis=0)[-1].copy() for reached in self._reach(X)]
        return np.concatenate(totals) / len(self.nodes_.roots)

    def _cumulative_hazard(self, X: Any, times: np.ndarray) -> np.ndarray:
        return np.vstack([self._curves(reached, times, kaplan_meier=False) for reached in self._reach(X)])

    def _survival(self, X: Any, times: np.ndarray) -> np.ndarray:
        return np.vstack([self._curves(reached, times, kaplan_meier=True) for reached in self._reach(X)])

    def freeze(self, times: Any = None) -> Trees:
        """Give the predictor that predicts mortality or, with `times`, mortality and then the survival at each."""
        check_is_fitted(self)
        leaves = self.mortality_
        if times is not None:
            every_leaf = np.arange(len(leaves), dtype=np.int32)[None]
            leaves = np.column_stack([leaves, self._curves(every_leaf, read_times(times), kaplan_meier=True)])
        return Trees(self.nodes_.roots, self.nodes_.feature, self.nodes_.threshold, self.nodes_.child, leaves)

    def _reach(self, X: Any) -> Iterator[np.ndarray]:
        values = self._read_new(X)
        patients = max(1, CELLS // len(self.nodes_.roots))
        return (reach(self.nodes_, values[start : start + patients]) for start in range(0, len(values), patients))

    def _curves(self, reached: np.ndarray, times: np.ndarray, kaplan_meier: bool) -> np.ndarray:
        rising, column = np.unique(times, return_inverse=True)
        starts = np.cumsum(self.steps_.counts) - self.steps_.counts
        slot = np.searchsorted(rising, self.event_times_)
        jumps = sum_jumps(self.steps_, starts, reached, slot, len(rising) + 1, kaplan_meier)
        total = jumps.cumsum(axis=1)[:, column] / len(reached)
        return np.maximum(1 - total, 0) if kaplan_meier else total


class _Clock(NamedTuple):
    event_times: np.ndarray  # distinct and rising
    grid: np.ndarray  # those that mortality sums over
    grid_points_left: np.ndarray  # for each event time, how many of the grid are at or after it
    by_time: np.ndarray  # the patients by rising time, deaths first among equals
    moment: np.ndarray  # for each patient who died, the index of their event time


class _Block(NamedTuple):
    nodes: Nodes
    steps: Steps
    mortality: np.ndarray  # of each leaf
    oob_total: np.ndarray  # each patient's mortality, summed over the trees that didn't see them
    oob_count: np.ndarray
    error_rises: tuple[np.ndarray, ...]  # the features used, and the rise in error when each is permuted


def _read_clock(sample: Sample) -> _Clock:
    event_times = np.unique(sample.time[sample.event])
    ranks = np.linspace(0, len(event_times) - 1, min(TIME_POINTS, len(event_times)))
    grid = event_times[ranks.round().astype(int)]
    return _Clock(
        event_times,
        grid,
        grid_points_left=len(grid) - np.searchsorted(grid, event_times),
        by_time=np.lexsort((~sample.event, sample.time)),
        moment=np.searchsorted(event_times, sample.time),
    )


def _finish_block(
    sample: Sample, clock: _Clock, importance: bool, nodes: Nodes, in_bag: np.ndarray, rng: np.random.Generator
) -> _Block:
    reached = reach(nodes, sample.columns.T)
    leaves = int(np.count_nonzero(nodes.feature < 0))
    steps = Steps(*leaf_steps(reached, in_bag, leaves, clock.by_time, clock.moment, sample.event))
    mortality = np.zeros(leaves)
    np.add.at(mortality, np.arange(leaves).repeat(steps.counts), steps.rate * clock.grid_points_left[steps.moment])
    out_of_bag = in_bag == 0
    block = _Block(nodes, steps, mortality, (mortality[reached] * out_of_bag).sum(axis=0), out_of_bag.sum(axis=0), ())
    return block._replace(error_rises=_error_rises(sample, block, out_of_bag, rng)) if importance else block


def _error_rises(
    sample: Sample, block: _Block, out_of_bag: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Permute each feature that the block uses among every tree's out-of-bag patients."""
    nodes, values = block.nodes, sample.columns.T
    used = np.unique(nodes.feature[nodes.feature >= 0])
    left_out = [np.flatnonzero(tree) for tree in out_of_bag]
    donors = [rng.permutation(patients) for patients in left_out]
    errors = []
    for some_used in np.array_split(used, 1 + len(used) * len(values) // CELLS):
        slot = np.full(len(sample.columns), -1)
        slot[some_used] = np.arange(len(some_used))
        changes = np.zeros((len(some_used), len(values)))
        for root, patients, their_donors in zip(nodes.roots, left_out, donors, strict=True):
            permuted_changes(nodes, block.mortality, values, root, patients, their_donors, slot, changes)
        errors.append(_oob_error(sample, block.oob_total + changes, block.oob_count))
    return used, np.concatenate(errors) - _oob_error(sample, block.oob_total, block.oob_count)


def _oob_error(sample: Sample, total: np.ndarray, count: np.ndarray) -> np.ndarray:
    return 1 - _c_index(sample, total / np.maximum(count, 1), count > 0)


def _c_index(outcome: Survival | Sample, risk: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    concordant, comparable = concordance(outcome.time, outcome.event, risk, weights, outcome.strata)
    with np.errstate(invalid="ignore"):
        return concordant.sum(axis=1) / comparable.sum(axis=1)
