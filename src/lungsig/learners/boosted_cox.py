"""Gradient-boosted trees for the Cox likelihood, grown by xgboost."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import xgboost

from lungsig.learners.flat_trees import from_xgboost, of_used_features, split_weights
from lungsig.learners.offset import GeneScore, Grid, OffsetLearner, Training

# A few hundred patients can't place a split more finely, and time grows with the number of bins.
BINS = 16
# The share of the patients that a tree is grown on.
SUBSAMPLE = 0.5
# A leaf must expect so many events among those patients.
FEWEST_EXPECTED = 3
# A tree chooses among this share of the genes, or among FEWEST_GENES if that is more.
GENE_SHARE, FEWEST_GENES = 0.2, 20


class BoostedCox(OffsetLearner):
    """Shallow trees of the genes, each grown on what the clinical model and the trees before it leave unexplained.

    xgboost's own Cox objective knows no strata, so it is given the derivatives of our stratified likelihood.

    Parameters
    ----------
    n_estimators : int or sequence of int
        The numbers of trees to choose from.
    learning_rate : float
        The factor by which each tree's output is shrunk.
    max_depth : int
        The depth of each tree.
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
    >>> model = BoostedCox(random_state=0).fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.7
    True
    """

    _tuned: ClassVar = {"n_estimators": int}
    _fixed: ClassVar = {"learning_rate": float, "max_depth": int}

    def __init__(
        self,
        n_estimators: int | Sequence[int] = (25, 50, 100),
        *,
        learning_rate: float = 0.05,
        max_depth: int = 2,
        inner_folds: int = 5,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.inner_folds = inner_folds
        self.random_state = random_state

    def _scores(self, training: Training, grid: Grid, genes: np.ndarray) -> np.ndarray:
        booster = self._boost(training, max(grid["n_estimators"]))
        scores = [booster.inplace_predict(genes, iteration_range=(0, trees)) for trees in grid["n_estimators"]]
        return np.array(scores, np.float64)

    def _learn(self, training: Training, **setting: Any) -> GeneScore:
        used, trees = of_used_features(from_xgboost(self._boost(training, setting["n_estimators"])))
        return GeneScore(used, trees, split_weights(trees, len(used)))

    def _boost(self, training: Training, trees: int) -> xgboost.Booster:
        data = xgboost.QuantileDMatrix(training.genes, max_bin=BINS, nthread=1)
        settings = {
            "learning_rate": self.learning_rate,
            "max_depth": self.max_depth,
            "max_bin": BINS,
            "subsample": SUBSAMPLE,
            "colsample_bytree": float(np.clip(FEWEST_GENES / training.genes.shape[1], GENE_SHARE, 1)),
            "min_child_weight": FEWEST_EXPECTED,
            "base_score": 0.0,
            "seed": training.seed,
            "nthread": 1,
        }

        def derivatives(score: np.ndarray, _: xgboost.DMatrix) -> tuple[np.ndarray, np.ndarray]:
            expected = training.expected(score)
            return expected - training.sets.observed, expected

        return xgboost.train(settings, data, trees, obj=derivatives)
