"""The panel for two classes."""

from typing import Any

import numpy as np
from scipy.special import expit

from lungsig.cohort.arrays import read_labels
from lungsig.learners.calibrated import threshold_for
from lungsig.learners.classifier import ProbabilityModel
from lungsig.learners.panel import Panel
from lungsig.scoring.composed import Logistic
from lungsig.scoring.predictors import Predictor
from lungsig.stats.logistic import fit_log_odds, log_odds_covariance, logistic_score_test


class LogisticPanel(ProbabilityModel, Panel):
    """The clinical terms, and one cross-fitted score of the genes that add most to them in logistic score tests.

    `Panel` has the method.

    Parameters
    ----------
    size : int
        The most genes to use. Give them on the log scale: their spread counts in their favour.
    inner_folds : int
        The folds of the cross-fitting.
    sensitivity : float
        The share of new patients' bad outcomes that `predict` is to find.
    random_state : int, optional
        The seed of its random draws.

    Attributes
    ----------
    features_used_, coef_ : arrays
        The columns in the model, and their weights.
    table_ : DataFrame indexed by `gene`
        The genes chosen, whatever the slope: `z`, adjusted for the clinical terms, `weight` in the sum, and
        `inner_frequency`, the share of the inner folds that chose the gene too.
    threshold_ : float
        Where the cross-fitted probabilities reach `sensitivity`.

    Examples
    --------
    >>> from lungsig.cohort.examples import class_example
    >>> X, y = class_example()
    >>> model = LogisticPanel(size=2, random_state=0).fit(X, y)
    >>> model.features_used_.tolist()
    ['clinical:age', 'g0', 'g1']
    """

    def __init__(self, size: int = 42, inner_folds: int = 10, sensitivity: float = 0.85, random_state: Any = None):
        super().__init__(size, inner_folds, random_state)
        self.sensitivity = sensitivity

    def _tests(self, scores: np.ndarray, terms: np.ndarray, y: Any, rows: np.ndarray) -> np.ndarray:
        labels = read_labels(y, len(scores))
        return logistic_score_test(scores, labels.subset(rows[labels.rows]), terms)

    def _regress(self, columns: np.ndarray, y: Any) -> tuple[np.ndarray, np.ndarray]:
        labels = read_labels(y, len(columns))
        known = columns[labels.rows]
        log_odds = fit_log_odds(known, labels)
        return np.append(log_odds.intercept, log_odds.weights), log_odds_covariance(known, labels, log_odds)

    def _cross_fitted_coef(self, terms: np.ndarray, total: np.ndarray, y: Any) -> np.ndarray:
        coef = super()._cross_fitted_coef(terms, total, y)
        labels = read_labels(y, len(total))
        log_odds = coef[0] + np.column_stack([terms, total])[labels.rows] @ coef[1:]
        # A hair lower, so that rounding can't drop the patients who tie with the one at the threshold.
        self.threshold_ = threshold_for(self.sensitivity, expit(log_odds - 1e-9), labels)
        return coef

    def _finish(self, values: np.ndarray, y: Any) -> None:
        self.classes_ = read_labels(y, len(values)).classes

    @property
    def feature_importances_(self) -> np.ndarray:
        return self.coef_

    def freeze(self) -> Predictor:
        return Logistic(super().freeze())
