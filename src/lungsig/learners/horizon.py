"""A survival model as a classifier at a fixed horizon."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from lungsig.cohort.arrays import read_labels
from lungsig.errors import InputError
from lungsig.learners.classifier import ProbabilityModel
from lungsig.learners.survival import ProportionalHazards
from lungsig.scoring.composed import CumulativeRisk
from lungsig.scoring.predictors import Linear, Predictor


class RiskAtHorizon(ProbabilityModel):
    """Turn a linear proportional-hazards `learner` into the risk of the event by the horizon.

    `y` holds the survival times that the learner fits, and the weighted labels at the horizon. The baseline
    hazard is the one at which the mean predicted risk is the weighted share of events: Kaplan-Meier's.

    Parameters
    ----------
    learner : Cox, CoxPanel or WeightedScore
        The survival model to fit.

    Attributes
    ----------
    learner_ : estimator
        The fitted copy of `learner`.
    feature_importances_ : array of shape (features used,)
        The log hazard ratios of `features_used_`.

    Examples
    --------
    >>> from lungsig.cohort.examples import horizon_example
    >>> from lungsig.learners import Cox
    >>> X, y = horizon_example()
    >>> model = RiskAtHorizon(Cox()).fit(X, y)
    >>> print(model.predict_proba(X)[:, 1].mean().round(2), y["label"].mean().round(2))
    0.5 0.5
    """

    def __init__(self, learner: ProportionalHazards):
        self.learner = learner

    @property
    def table_(self) -> pd.DataFrame:
        """The learner's, if it has one."""
        return self.learner_.table_

    def fit(self, X: Any, y: Any) -> Self:
        features = self._read_training(X)
        labels = read_labels(y, len(features.values))
        self.classes_ = labels.classes
        self.learner_ = clone(self.learner).fit(X, y)
        if not isinstance(linear := self.learner_.freeze(), Linear):
            raise InputError(f"learner must be a linear Cox model, such as Cox or CoxPanel; got {self.learner!r}.")
        self.notes_ = getattr(self.learner_, "notes_", [])
        self.features_used_ = self.learner_.features_used_
        self.feature_importances_ = linear.weights
        values = features.values[:, self.used_positions()].astype(np.float64)

        def excess_risk(intercept: float) -> float:
            return CumulativeRisk(Linear(linear.weights, intercept))(values).mean() - labels.prevalence

        reach = np.abs(values @ linear.weights).max() + 30
        self.predictor_ = CumulativeRisk(Linear(linear.weights, brentq(excess_risk, -reach, reach)))
        return self

    def freeze(self) -> Predictor:
        check_is_fitted(self)
        return self.predictor_
