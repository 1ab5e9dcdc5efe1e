"""The papers' off-the-shelf classifiers, each with the defaults of the tool that its paper used."""

import numpy as np
import xgboost
from scipy.special import logit
from sklearn.base import clone
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from lungsig.cohort.arrays import Features, Labels
from lungsig.learners.classifier import Classifier, by_value
from lungsig.learners.flat_trees import from_xgboost, split_weights
from lungsig.scoring.composed import Logistic, Quadratic, average
from lungsig.scoring.distances import KernelSum
from lungsig.scoring.predictors import Linear, Predictor
from lungsig.stats.two_sample import moments


class NaiveBayes(Classifier):
    """Gaussian naive Bayes.

    A class's variance is at least a hundredth of the column's, so that a rare clinical term that one class
    lacks can't decide alone. A column's importance is the slope of the log odds at its mean.

    Attributes
    ----------
    feature_importances_ : array of shape (columns,)
        The slope of the log odds along each column, at the columns' means.

    Examples
    --------
    >>> from lungsig.cohort.examples import class_example
    >>> X, y = class_example()
    >>> model = NaiveBayes().fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.6
    True
    """

    def _learn(self, features: Features, labels: Labels) -> Predictor:
        values = features.values[labels.rows]
        floor = np.where(np.ptp(values, axis=0) > 0, moments(values, labels.weight)[1] / 100, 1.0)
        squares, slopes, intercept = np.zeros(len(floor)), np.zeros(len(floor)), logit(labels.prevalence)
        for sign, members in (1, labels.label), (-1, ~labels.label):
            mean, variance = moments(values[members], labels.weight[members])
            variance = np.maximum(variance, floor)
            squares -= sign / (2 * variance)
            slopes += sign * mean / variance
            intercept -= sign * np.sum(mean**2 / variance + np.log(variance)) / 2
        self.feature_importances_ = slopes + 2 * squares * values.mean(axis=0)
        return Logistic(Quadratic(Linear(slopes, float(intercept)), Linear(squares)))


class LinearSVM(Classifier):
    """WEKA's SMO: a linear support vector machine with C = 1, on columns scaled to 0..1.

    Its decision value stands in for log odds until `Calibrated` rescales it.

    Attributes
    ----------
    feature_importances_ : array of shape (features used,)
        The weights of `features_used_` in the decision value, per unit.

    Examples
    --------
    >>> from lungsig.cohort.examples import class_example
    >>> X, y = class_example()
    >>> model = LinearSVM().fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.6
    True
    """

    def _learn(self, features: Features, labels: Labels) -> Predictor:
        values = features.values[labels.rows].astype(np.float64)
        low, span = values.min(axis=0), np.ptp(values, axis=0)
        span[span == 0] = 1
        machine = SVC(kernel="linear").fit((values - low) / span, labels.label, labels.weight)
        weights = machine.coef_[0] / span
        return Logistic(Linear(weights, float(machine.intercept_[0] - weights @ low)))


class RadialSVM(Classifier):
    """scikit-learn's default SVC, on standardised columns so that age in years doesn't drown the genes.

    Its decision value stands in for log odds until `Calibrated` rescales it. A column's importance is the
    mean steepness of that value along it, with 100 for the steepest.

    Attributes
    ----------
    feature_importances_ : array of shape (columns,)
        The mean steepness of the decision value along each column, with 100 for the steepest.

    Examples
    --------
    >>> from lungsig.cohort.examples import class_example
    >>> X, y = class_example()
    >>> model = RadialSVM().fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.6
    True
    """

    def _learn(self, features: Features, labels: Labels) -> Predictor:
        labels = by_value(features.values, labels)
        raw = features.values[labels.rows].astype(np.float64)
        widths = np.where(np.ptp(raw, axis=0) > 0, raw.std(axis=0), 1.0) * np.sqrt(raw.shape[1])
        values = raw / widths
        machine = SVC(gamma=1).fit(values, labels.label, labels.weight)
        vectors, sample = machine.support_vectors_, values[:: 1 + len(values) // 200]
        pulls = rbf_kernel(sample, vectors, gamma=1) * machine.dual_coef_
        steepness = np.abs(pulls @ vectors - pulls.sum(axis=1, keepdims=True) * sample).mean(axis=0)
        self.feature_importances_ = 100 * steepness / (steepness.max() or 1)
        decision = Linear(machine.dual_coef_[0], float(machine.intercept_[0]))
        return Logistic(KernelSum(raw[machine.support_], widths, decision))


class BoostedTrees(Classifier):
    """XGBoost's default classifier.

    Parameters
    ----------
    n_estimators : int
        The number of trees.

    Attributes
    ----------
    feature_importances_ : array of shape (columns,)
        The number of splits on each column, with 100 for the most.

    Examples
    --------
    >>> from lungsig.cohort.examples import class_example
    >>> X, y = class_example()
    >>> model = BoostedTrees(20).fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.6
    True
    """

    def __init__(self, n_estimators: int = 100):
        self.n_estimators = n_estimators

    def _learn(self, features: Features, labels: Labels) -> Predictor:
        data = xgboost.DMatrix(features.values[labels.rows], labels.label, weight=labels.weight, nthread=1)
        booster = xgboost.train({"objective": "binary:logistic", "nthread": 1}, data, self.n_estimators)
        trees = from_xgboost(booster)
        self.feature_importances_ = split_weights(trees, len(features.names))
        return Logistic(trees)


class Average(Classifier):
    """The mean of several classifiers' probabilities, and of their importances on a scale up to 100.

    Parameters
    ----------
    learners : tuple of Classifier
        The classifiers to fit and average.

    Attributes
    ----------
    feature_importances_ : array of shape (columns,)
        The mean of the learners' absolute importances.

    Examples
    --------
    >>> from lungsig.cohort.examples import class_example
    >>> from lungsig.learners import LogisticModel, NaiveBayes
    >>> X, y = class_example()
    >>> model = Average((LogisticModel(), NaiveBayes())).fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.6
    True
    """

    def __init__(self, learners: tuple[Classifier, ...]):
        self.learners = learners

    def _learn(self, features: Features, labels: Labels) -> Predictor:
        learners = clone(self.learners)
        predictor = average([learner.learn(features, labels) for learner in learners])
        weights = np.abs([learner.feature_importances_ for learner in learners])
        self.feature_importances_ = np.mean(100 * weights / weights.max(axis=1, keepdims=True, initial=1e-12), axis=0)
        return predictor
