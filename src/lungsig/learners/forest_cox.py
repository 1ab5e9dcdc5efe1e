"""A random survival forest of the genes, beside the clinical terms."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from lungsig.kernels.forest_growth import Nodes, grow_blocks, join, sort_sample
from lungsig.kernels.forest_leaves import reach
from lungsig.learners.flat_trees import of_used_features, split_weights
from lungsig.learners.offset import GeneScore, Grid, OffsetLearner, Training
from lungsig.scoring.predictors import Trees

# A split compares patients between these quantiles of clinical risk, so that it gains little by recognising stage.
RISK_GROUP_LIMITS = (1 / 3, 2 / 3)
# A leaf is credited with so many more observed and expected events, which draws a small one towards no effect.
PRIOR_EVENTS = 1.0


class ForestCox(OffsetLearner):
    """The trees of `SurvivalForest`, as a score on the log-hazard scale for what the genes add to the clinical model.

    Log-rank splits compare patients within strata and thirds of clinical risk. A leaf holds the log of its patients'
    observed events over those that the clinical model expects, and the score is the mean over the trees.

    Parameters
    ----------
    node_size : int or sequence of int
        The sizes to choose from. A node is split if it has at least twice this many patients.
    n_estimators : int
        The number of trees.
    inner_folds : int
        The folds in which it is tuned and its slope is cross-fitted. docs/estimators.md has the scheme.
    random_state : int, optional
        The seed of its random draws.

    Attributes
    ----------
    features_used_ : array
        The clinical terms, then the genes in the score.
    feature_importances_ : array of shape (features used,)
        The number of splits on each gene, with 100 for the most. NaN for the clinical terms beside them.
    clinical_coef_ : array of shape (clinical terms,)
        The log hazard ratio of each clinical term.
    slope_ : float
        The log hazard ratio per standard deviation of the score in new patients. If it is 0, no genes are used.
    cross_fitted_risk_ : array of shape (patients,)
        The training patients' predictions, each from a score learnt without them. The baseline hazard rests on these.
    best_params_ : dict
        The settings that the inner folds chose.
    tuning_ : DataFrame
        Each setting, with the `z` of its cross-fitted score beside the clinical terms.

    Examples
    --------
    >>> from lungsig.cohort.examples import survival_example
    >>> X, y = survival_example()
    >>> model = ForestCox(random_state=0).fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.7
    True
    """

    _tuned: ClassVar = {"node_size": int}
    _fixed: ClassVar = {"n_estimators": int}

    def __init__(
        self,
        node_size: int | Sequence[int] = (15, 40),
        *,
        n_estimators: int = 200,
        inner_folds: int = 5,
        random_state: Any = None,
    ) -> None:
        self.node_size = node_size
        self.n_estimators = n_estimators
        self.inner_folds = inner_folds
        self.random_state = random_state

    def _scores(self, training: Training, grid: Grid, genes: np.ndarray) -> np.ndarray:
        forests = (self._grow(training, size) for size in grid["node_size"])
        return np.array([leaves[reach(nodes, genes)].mean(axis=0) for nodes, leaves in forests])

    def _learn(self, training: Training, **setting: Any) -> GeneScore:
        nodes, leaves = self._grow(training, setting["node_size"])
        used, trees = of_used_features(Trees(nodes.roots, nodes.feature, nodes.threshold, nodes.child, leaves))
        return GeneScore(used, trees, split_weights(trees, len(used)))

    def _grow(self, training: Training, node_size: int) -> tuple[Nodes, np.ndarray]:
        """Return the trees, and each leaf's log hazard ratio."""
        groups = np.searchsorted(np.quantile(training.offset, RISK_GROUP_LIMITS), training.offset)
        strata = training.survival.strata * (len(RISK_GROUP_LIMITS) + 1) + groups
        sample = sort_sample(training.genes, training.survival._replace(strata=strata))
        blocks = grow_blocks(sample, lambda nodes, *_: nodes, self.n_estimators, training.seed, 1, node_size)
        nodes = join(list(blocks))
        reached = reach(nodes, training.genes).ravel()
        observed, expected = (
            PRIOR_EVENTS + np.bincount(reached, np.tile(events, self.n_estimators))
            for events in (training.sets.observed, training.expected())
        )
        return nodes, np.log(observed / expected)
