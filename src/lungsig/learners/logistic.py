"""Logistic regression, plain and with the lasso."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, logit

from lungsig.cohort.arrays import Features, Labels
from lungsig.kernels.lasso import descend
from lungsig.learners.classifier import Classifier
from lungsig.learners.inner_folds import inner_folds
from lungsig.scoring.composed import Logistic
from lungsig.scoring.forms import Form, Linear


def fit_log_odds(values: np.ndarray, labels: Labels, penalty: np.ndarray | float = 0.0) -> Linear:
    """Maximise the weighted likelihood, less the sum of `penalty` times each absolute coefficient.

    `values` has a row for each of `labels.rows`.
    """
    centre = np.average(values, axis=0, weights=labels.weight) if values.size else np.zeros(0)
    columns = np.vstack([np.ones(len(values)), (values - centre).T], dtype=np.float64)
    coef = np.zeros(len(columns))
    coef[0] = logit(labels.prevalence)
    penalties = np.append(0.0, np.broadcast_to(penalty, centre.shape))
    descend(np.ascontiguousarray(columns), labels.label, labels.weight, penalties, coef)
    return Linear(coef[1:], float(coef[0] - coef[1:] @ centre))


class LogisticModel(Classifier):
    """Logistic regression without a penalty. A constant column gets coefficient 0."""

    def _learn(self, features: Features, labels: Labels) -> Form:
        return Logistic(fit_log_odds(features.values[labels.rows], labels))


class LogisticLasso(Classifier):
    """Logistic regression with an L1 penalty on the genes, which should share a scale.

    The penalty falls from the least that keeps every gene out, by a tenth at a step, until the
    cross-validated deviance has failed to improve for three steps. The best step is refitted on everyone.
    """

    def __init__(self, folds: int = 5, random_state: int | None = None):
        self.folds = folds
        self.random_state = random_state

    def _learn(self, features: Features, labels: Labels) -> Form:
        if features.clinical.all():
            return LogisticModel().learn(features, labels)
        no_genes = fit_with_penalty(features, labels, np.inf, features.clinical)
        pull = np.abs(_gradient(features, labels, no_genes))[~features.clinical].max()
        penalties = pull / labels.weight.sum() * 0.9 ** np.arange(45)
        paths = [
            _held_out_deviances(features, *fold, penalties)
            for fold in inner_folds(labels, self.folds, self.random_state)
            if 0 < fold[0].prevalence < 1
        ]
        deviances: list[float] = []
        for step in zip(*paths, strict=True):
            deviances.append(sum(step))
            if len(deviances) - np.argmin(deviances) > 3:
                break
        self.penalty_ = float(penalties[np.argmin(deviances)])
        return Logistic(fit_with_penalty(features, labels, self.penalty_, features.clinical))


def fit_with_penalty(features: Features, labels: Labels, penalty: float, start: np.ndarray) -> Linear:
    """Solve on the columns in the mask `start`, adding others until none would enter.

    `penalty` is per patient, as glmnet's lambda is.
    """
    limit, working = penalty * labels.weight.sum(), start | features.clinical
    while True:
        values = features.values[:, working][labels.rows]
        fitted = fit_log_odds(values, labels, np.where(features.clinical[working], 0.0, limit))
        form = Linear(np.zeros(len(working)), fitted.intercept)
        form.weights[working] = fitted.weights
        pull = np.where(working, 0.0, np.abs(_gradient(features, labels, form)))
        if pull.max() <= limit:
            return form
        # A few at a time, since most of a correlated group lose their pull once one is in. Those just short
        # of the limit come too, which usually saves a pass over all genes.
        strongest = np.argsort(-pull)[:100]
        working[strongest[pull[strongest] > 0.9 * limit]] = True


def _log_odds(features: Features, labels: Labels, form: Linear) -> np.ndarray:
    used = np.flatnonzero(form.weights)
    return features.values[:, used][labels.rows] @ form.weights[used] + form.intercept


def _gradient(features: Features, labels: Labels, form: Linear) -> np.ndarray:
    residual = np.zeros(len(features.values), features.values.dtype)
    residual[labels.rows] = labels.weight * (labels.label - expit(_log_odds(features, labels, form)))
    return residual @ features.values


def _held_out_deviances(
    features: Features, fitting: Labels, held_out: Labels, penalties: np.ndarray
) -> Iterator[float]:
    used = features.clinical
    for penalty in penalties:
        form = fit_with_penalty(features, fitting, penalty, used)
        used = form.weights != 0
        log_odds = _log_odds(features, held_out, form)
        yield 2 * held_out.weight @ np.logaddexp(0, np.where(held_out.label, -log_odds, log_odds))
