"""Componentwise gradient boosting, after Bühlmann and Hothorn (2007)."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from lungsig.kernels.componentwise import boost_components
from lungsig.learners.offset import Grid, LinearOffsetLearner, Training


class ComponentwiseBoosting(LinearOffsetLearner):
    """A sparse Cox model that grows by one small change to one gene's weight at a time, as mboost's `glmboost` does.

    It needs no selector, and takes a whole transcriptome.

    Parameters
    ----------
    steps : int or sequence of int
        The numbers of steps to choose from.
    learning_rate : float
        The share of a gene's least-squares fit to the martingale residuals that a step adds.
    inner_folds : int
        The folds in which it is tuned and its slope is cross-fitted. docs/estimators.md has the scheme.
    random_state : int, optional
        The seed of its random draws.

    Attributes
    ----------
    features_used_ : array
        The clinical terms, then the genes in the score.
    feature_importances_ : array of shape (features used,)
        Their weights, per unit.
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
    >>> model = ComponentwiseBoosting(random_state=0).fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.7
    True
    """

    _tuned: ClassVar = {"steps": int}
    _fixed: ClassVar = {"learning_rate": float}

    def __init__(
        self,
        steps: int | Sequence[int] = (25, 50, 100, 200, 400),
        *,
        learning_rate: float = 0.1,
        inner_folds: int = 5,
        random_state: Any = None,
    ) -> None:
        self.steps = steps
        self.learning_rate = learning_rate
        self.inner_folds = inner_folds
        self.random_state = random_state

    def _weights(self, training: Training, scores: np.ndarray, grid: Grid) -> np.ndarray:
        columns = np.ascontiguousarray(scores.T)
        most, rate = max(grid["steps"]), float(self.learning_rate)
        genes, increments = boost_components(columns, training.sets, training.offset, most, rate)
        return np.array([np.bincount(genes[:steps], increments[:steps], len(columns)) for steps in grid["steps"]])
