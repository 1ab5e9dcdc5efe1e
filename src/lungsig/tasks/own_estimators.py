"""A user's own estimator as a learner: it is given an ordinary `X` and `y`, and exported where that can be done."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from lungsig.cohort.arrays import outcome_array, read_labels, read_survival
from lungsig.errors import InputError
from lungsig.learners.inner_folds import stratified_folds
from lungsig.scoring.arms import EachArm
from lungsig.scoring.composed import Columns, Exponential, Stack
from lungsig.scoring.fields import CLINICAL_PREFIX
from lungsig.scoring.predictors import Linear, Predictor
from lungsig.stats.cox import fit_cox

TREATMENT = f"{CLINICAL_PREFIX}chemo"
SLOPE_FOLDS = 3


@dataclass(frozen=True, eq=False)
class LiveEstimator(Predictor):
    """Predicts through a fitted estimator that can't be exported, and so lasts only as long as the process."""

    estimator: Any
    columns: pd.Index

    @property
    def storable(self) -> bool:
        return False

    def __call__(self, features: np.ndarray) -> np.ndarray:
        if not len(features):
            return np.zeros(0)
        return score_of(self.estimator, pd.DataFrame(features, columns=self.columns))


def score_of(estimator: Any, X: pd.DataFrame) -> np.ndarray:
    """Return a classifier's probability of the second class, or any other estimator's prediction."""
    if not is_classifier(estimator):
        return np.asarray(estimator.predict(X), np.float64)
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(X)[:, 1].astype(np.float64)
    return expit(estimator.decision_function(X))


class OwnEstimator(BaseEstimator, ABC):
    estimator: Any
    notes_: list[str]
    predictor_: Predictor

    @abstractmethod
    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self: ...

    def freeze(self) -> Predictor:
        return self.predictor_

    def _export(self, fitted: Any, X: pd.DataFrame) -> None:
        # It imports every kind of estimator that it knows, and most studies have none of a user's own.
        from lungsig.learners.export import export_estimator

        if exported := export_estimator(fitted, X):
            self.features_used_, self.predictor_ = np.asarray(exported.features_used), exported.predictor
            self.feature_importances_ = exported.importances
        else:
            self.features_used_, self.predictor_ = X.columns.to_numpy(), LiveEstimator(fitted, X.columns)
            self.feature_importances_ = np.full(X.shape[1], np.nan)


class OwnClassifier(OwnEstimator):
    """Fit on the patients whose class is known, with their weights for censoring if the estimator takes them."""

    threshold_ = 0.5

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        if not is_classifier(self.estimator):
            raise InputError("This study's outcome has two classes, so it needs a classifier.")
        labels, X = read_labels(y, len(X)), X.astype(np.float64)
        options, self.notes_ = {}, []
        if np.ptp(labels.weight) > 1e-9:
            if has_fit_parameter(_last_step(self.estimator), "sample_weight"):
                options[_last_steps_prefix(self.estimator) + "sample_weight"] = labels.weight
            else:
                self.notes_.append("It takes no sample_weight, so leaving out the censored inflates its risks.")
        self._export(clone(self.estimator).fit(X.iloc[labels.rows], labels.label.astype(int), **options), X)
        return self


class OwnSurvivalModel(OwnEstimator):
    """Fit on scikit-survival's `y`. A higher prediction must mean a higher risk.

    Survival curves need a log hazard. Any other score, such as a forest's, is multiplied by its Cox slope in
    patients whom it was not fitted on, which keeps its order.
    """

    def __init__(self, estimator: Any, random_state: int) -> None:
        self.estimator = estimator
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        if is_classifier(self.estimator):
            raise InputError("This study's outcome is a time to an event, so it needs a survival model.")
        X, self.notes_ = X.astype(np.float64), []
        fitted = self._fitted(X, y)
        self._export(fitted, X)
        if isinstance(self.predictor_, Exponential):
            # xgboost's Cox model predicts a hazard ratio.
            self.predictor_ = self.predictor_.exponent
        elif not _gives_log_hazard(fitted):
            slope = self._cross_fitted_slope(X, y)
            if isinstance(self.predictor_, Linear):
                self.predictor_ = Linear(slope * self.predictor_.weights)
            else:
                self.predictor_ = Stack((self.predictor_,), Linear(np.array([slope])))
        return self

    def _fitted(self, X: pd.DataFrame, y: np.ndarray) -> Any:
        time, event, _ = read_survival(y, len(y))
        if getattr(_last_step(self.estimator), "objective", None) == "survival:cox":
            # xgboost marks censoring by a negative time.
            return clone(self.estimator).fit(X, np.where(event, time, -time))
        return clone(self.estimator).fit(X, outcome_array(event=event, time=time))

    def _cross_fitted_slope(self, X: pd.DataFrame, y: np.ndarray) -> float:
        survival, scores = read_survival(y, len(y)), np.zeros(len(y))
        folds = stratified_folds(survival.event, SLOPE_FOLDS, self.random_state)
        for fold in range(SLOPE_FOLDS):
            held_out = folds == fold
            scores[held_out] = score_of(self._fitted(X[~held_out], y[~held_out]), X[held_out])
        within_folds = survival._replace(strata=survival.strata * SLOPE_FOLDS + folds)
        slope = fit_cox(scores[:, None], within_folds).coef[0]
        if slope < 0:
            self.notes_.append("Its score is useless or points the wrong way: a higher one must mean a higher risk.")
        # Such a score is flattened, and not turned round.
        return max(slope, 1e-3 / (scores.std() or 1))


class OwnTwoArmModel(OwnSurvivalModel):
    """Add the treatment as the last column of `X`, and predict for each patient with it at 0 and at 1."""

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        super().fit(X.assign(**{TREATMENT: y["treated"].astype(float)}), y)
        used = self.features_used_ != TREATMENT
        if used.all():
            self.predictor_ = Stack((Columns(np.arange(len(used))),), self.predictor_)
        self.features_used_, self.feature_importances_ = self.features_used_[used], self.feature_importances_[used]
        self.predictor_ = EachArm(self.predictor_)
        return self


def _last_step(estimator: Any) -> Any:
    return _last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def _last_steps_prefix(estimator: Any) -> str:
    if not isinstance(estimator, Pipeline):
        return ""
    return f"{estimator.steps[-1][0]}__{_last_steps_prefix(estimator[-1])}"


def _gives_log_hazard(fitted: Any) -> bool:
    step = _last_step(fitted)
    if hasattr(step, "best_estimator_"):
        return _gives_log_hazard(step.best_estimator_)
    return any(kind.__name__.startswith("Cox") for kind in type(step).__mro__) or getattr(step, "loss", "") == "coxph"
