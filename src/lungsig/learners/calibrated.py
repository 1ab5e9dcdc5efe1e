"""Probabilities and a decision threshold from patients that the learner did not see."""

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.base import clone

from lungsig.cohort.arrays import Features, Labels
from lungsig.learners.classifier import Classifier
from lungsig.learners.inner_folds import VALIDATION_FOLDS, inner_folds, validation_split
from lungsig.scoring.composed import Logistic, Stack
from lungsig.scoring.predictors import Linear, Predictor
from lungsig.stats.logistic import fit_log_odds


def threshold_for(sensitivity: float, probability: np.ndarray, labels: Labels) -> float:
    """Give the highest threshold that is expected to find that share of new patients' bad outcomes.

    A new patient is as likely to fall in any of the n + 1 gaps between n held-out ones, so the k-th highest
    of those finds k / (n + 1), and not k / n.
    """
    scores, weights = probability[labels.label], labels.weight[labels.label]
    share = min(1.0, sensitivity * (len(scores) + 1) / len(scores))
    return -float(np.quantile(-scores, share, weights=weights, method="inverted_cdf"))


def platt_scaling(score: np.ndarray, labels: Labels, prevalence: float) -> Linear:
    """Map a score to log odds whose mean probability is `prevalence`, keeping its order."""
    # A score that looks useless or backwards by chance flattens to the prevalence, rather than turning over.
    slope = max(fit_log_odds(score[:, None], labels).weights[0], 1e-3 / (score.std() + 1e-3))

    def excess(intercept: float) -> float:
        return np.average(expit(slope * score + intercept), weights=labels.weight) - prevalence

    even = logit(prevalence)
    return Linear(np.array([slope]), brentq(excess, even - slope * score.max() - 1, even - slope * score.min() + 1))


def _uncalibrated(predictor: Predictor) -> Predictor:
    """Give the predictor to rescale: the log odds if it has them, and otherwise the probability."""
    return predictor.log_odds if isinstance(predictor, Logistic) else predictor


class Calibrated(Classifier):
    """Rescale a learner's output by Platt's method, on held-out patients.

    Parameters
    ----------
    learner : Classifier
        The classifier whose output is rescaled.
    sensitivity : float, optional
        Put the threshold where it finds this share of the held-out bad outcomes, and not at one half.
    cross_fit : bool
        Hold out each fifth in turn, then refit on everyone. Otherwise hold out only the validation patients
        of `y`, whom `WilcoxonRanking` and `Blinded` leave unseen too; see `mark_validation`.
    random_state : int
        Deals the fifths of `cross_fit`. It has no say in who the validation patients are.

    Attributes
    ----------
    learner_ : Classifier
        Its fitted copy.
    threshold_ : float
        The probability from which a patient is labelled as having the bad outcome.

    Examples
    --------
    >>> from lungsig.cohort.examples import class_example
    >>> from lungsig.learners import LinearSVM
    >>> X, y = class_example()
    >>> model = Calibrated(LinearSVM(), sensitivity=0.9).fit(X, y)
    >>> print(model.predict(X)[y].mean().round(1))
    0.9
    """

    def __init__(
        self, learner: Classifier, sensitivity: float | None = None, cross_fit: bool = True, random_state: int = 0
    ):
        self.learner = learner
        self.sensitivity = sensitivity
        self.cross_fit = cross_fit
        self.random_state = random_state

    @property
    def table_(self) -> pd.DataFrame:
        """The learner's, if it has one."""
        return self.learner_.table_

    def _learn(self, features: Features, labels: Labels) -> Predictor:
        self.learner_ = clone(self.learner)
        scores = np.zeros(len(features.values))
        if self.cross_fit:
            for fitting, held_out in inner_folds(labels, VALIDATION_FOLDS, self.random_state):
                scores[held_out.rows] = _uncalibrated(self.learner_.learn(features, fitting))(
                    features.values[held_out.rows]
                )
            predictor = _uncalibrated(self.learner_.learn(features, labels))
            validation = labels
        else:
            fitting, validation = validation_split(labels)
            predictor = _uncalibrated(self.learner_.learn(features, fitting))
            scores[validation.rows] = predictor(features.values[validation.rows])
        scaling = platt_scaling(scores[validation.rows], validation, labels.prevalence)
        self.threshold_ = 0.5
        if self.sensitivity is not None:
            probability = Logistic(scaling)(scores[validation.rows, None])
            self.threshold_ = threshold_for(self.sensitivity, probability, validation)
        self.feature_importances_ = self.learner_.feature_importances_
        if isinstance(predictor, Linear):
            (slope,) = scaling.weights
            return Logistic(Linear(slope * predictor.weights, slope * predictor.intercept + scaling.intercept))
        return Logistic(Stack((predictor,), scaling))
