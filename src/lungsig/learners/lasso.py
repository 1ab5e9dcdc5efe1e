"""Logistic regression with the lasso."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from lungsig.cohort.arrays import Features, Labels
from lungsig.learners.classifier import Classifier
from lungsig.learners.inner_folds import inner_folds
from lungsig.learners.logistic import LogisticModel
from lungsig.scoring.composed import Logistic
from lungsig.scoring.predictors import Linear, Predictor
from lungsig.stats.logistic import fit_log_odds

ENTRANTS = 100


class LogisticLasso(Classifier):
    """Logistic regression with an L1 penalty on the genes, which should share a scale.

    The penalty falls from the least that keeps every gene out, by a tenth at a step, until the
    cross-validated deviance has failed to improve for three steps. The best step is refitted on everyone.

    Parameters
    ----------
    folds : int
        The folds of the cross-validation.
    random_state : int, optional
        The seed of its random draws.

    Attributes
    ----------
    penalties_, penalty_ : array, float
        Those tried, and the best, on glmnet's scale.
    feature_importances_ : array of shape (features used,)
        The log odds ratios of `features_used_`.

    Examples
    --------
    >>> from lungsig.cohort.examples import class_example
    >>> X, y = class_example()
    >>> model = LogisticLasso(random_state=0).fit(X, y)
    >>> model.features_used_[:3].tolist()
    ['clinical:age', 'g0', 'g1']
    """

    def __init__(self, folds: int = 5, random_state: int | None = None):
        self.folds = folds
        self.random_state = random_state

    def _learn(self, features: Features, labels: Labels) -> Predictor:
        if features.clinical.all():
            return LogisticModel().learn(features, labels)
        whole = LassoFit(features, labels)
        settle([whole], np.inf)
        # A hair above the strongest pull, or rounding would let that gene in.
        penalties = 1.0001 * whole.pull.max() / labels.weight.sum() * 0.9 ** np.arange(45)
        folds = [fold for fold in inner_folds(labels, self.folds, self.random_state) if 0 < fold[0].prevalence < 1]
        fits = [LassoFit(features, fitting) for fitting, _ in folds]
        deviances = []
        for penalty in penalties:
            settle(fits, penalty)
            deviances.append(sum(fit.deviance(held_out) for fit, (_, held_out) in zip(fits, folds, strict=True)))
            if len(deviances) - np.argmin(deviances) > 3:
                break
        self.penalties_ = penalties[: len(deviances)]
        self.penalty_ = float(penalties[np.argmin(deviances)])
        settle([whole], self.penalty_)
        return Logistic(whole.predictor)


class LassoFit:
    """One set of patients' lasso, solved on a working set of columns from the last solution.

    `pull` is the size of the likelihood's gradient for each gene.
    """

    def __init__(self, features: Features, labels: Labels) -> None:
        self.features = features
        self.labels = labels
        self.predictor = Linear(np.zeros(len(features.names)), logit(labels.prevalence))
        self.pull = np.zeros(len(features.names))

    def solve(self, working: np.ndarray, limit: float) -> np.ndarray:
        """Fit the columns in `working`, and return each patient's weighted residual."""
        labels, values = self.labels, self.features.values[:, working]
        start = Linear(self.predictor.weights[working], self.predictor.intercept)
        fitted = fit_log_odds(values[labels.rows], labels, np.where(self.features.clinical[working], 0.0, limit), start)
        self.predictor = Linear(np.zeros(len(working)), fitted.intercept)
        self.predictor.weights[working] = fitted.weights
        self.log_odds = values @ fitted.weights + fitted.intercept
        residual = np.zeros(len(values), values.dtype)
        residual[labels.rows] = labels.weight * (labels.label - expit(self.log_odds[labels.rows]))
        return residual

    def with_strongest(self, working: np.ndarray, least: float) -> np.ndarray:
        """Add a few columns at a time, since most of a correlated group lose their pull once one is in."""
        strong = np.flatnonzero((self.pull > least) & ~working)
        working = working.copy()
        working[strong[np.argsort(-self.pull[strong])[:ENTRANTS]]] = True
        return working

    def deviance(self, held_out: Labels) -> float:
        log_odds = self.log_odds[held_out.rows]
        return 2 * held_out.weight @ np.logaddexp(0, np.where(held_out.label, -log_odds, log_odds))


def settle(fits: Sequence[LassoFit], penalty: float) -> None:
    """Add columns to each fit until none would enter. They share features, and so each pass over all genes.

    `penalty` is per patient, as glmnet's lambda is.
    """
    unsettled = {fit: (fit.predictor.weights != 0) | fit.features.clinical for fit in fits}
    while unsettled:
        limits = {fit: penalty * fit.labels.weight.sum() for fit in unsettled}
        # Columns just short of the limit come too, which usually saves a pass.
        tried = {fit: fit.with_strongest(working, 0.9 * limits[fit]) for fit, working in unsettled.items()}
        residuals = np.array([fit.solve(working, limits[fit]) for fit, working in tried.items()])
        for fit, gradient in zip(tried, residuals @ fits[0].features.values, strict=True):
            fit.pull = np.where(fit.features.clinical, 0.0, np.abs(gradient))
        unsettled = {fit: working for fit, working in tried.items() if (fit.pull[~working] > limits[fit]).any()}
