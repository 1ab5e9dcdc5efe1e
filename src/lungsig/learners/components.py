"""Cox models of a few weighted sums of genes: supervised principal components, and partial least squares."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from scipy.linalg import eigh
from scipy.special import xlogy

from lungsig.learners.offset import Grid, LinearOffsetLearner, Training
from lungsig.stats.cox import score_test

# A direction with less than this share of the variance is rounding error.
NEGLIGIBLE = 1e-8


def cox_weights(training: Training, scores: np.ndarray, directions: np.ndarray, counts: list[int]) -> np.ndarray:
    """Fit a Cox model to the first few `directions`, for each of `counts`. Return the genes' weights in each."""
    components = scores @ directions
    return np.array([directions[:, :count] @ training.cox_coef(components[:, :count]) for count in counts])


def principal_directions(scores: np.ndarray, count: int) -> np.ndarray:
    """Return at most `count` leading directions, of any length, as the columns of shape (genes, directions)."""
    wide = scores.shape[1] > len(scores)
    gram = scores @ scores.T if wide else scores.T @ scores
    variances, vectors = eigh(gram, subset_by_index=(max(len(gram) - count, 0), len(gram) - 1))
    vectors = vectors[:, variances > NEGLIGIBLE * variances[-1]][:, ::-1]
    return scores.T @ vectors if wide else vectors


def pls_directions(scores: np.ndarray, target: np.ndarray, count: int) -> np.ndarray:
    """Return at most `count` weight vectors of partial least squares, as the columns of shape (genes, directions).

    scikit-learn's `PLSRegression` gives NaN where this stops: when the genes explain no more of the target.
    """
    directions, residual = np.empty((scores.shape[1], 0)), target
    for _ in range(count):
        covariance = residual @ scores
        if covariance @ covariance <= NEGLIGIBLE * len(scores) * (target @ target):
            break
        directions = np.column_stack([directions, covariance / np.linalg.norm(covariance)])
        components = scores @ directions
        residual = target - components @ np.linalg.lstsq(components, target)[0]
    return directions


class SupervisedPCA(LinearOffsetLearner):
    """A Cox model of the principal components of the most prognostic genes (Bair and Tibshirani 2004).

    Genes are ranked by their score tests beside the clinical model. It needs no selector, and takes a whole
    transcriptome.

    Parameters
    ----------
    n_genes, n_components : int or sequence of int
        The numbers of genes and of components to choose from.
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
    >>> model = SupervisedPCA(random_state=0).fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.7
    True
    """

    _tuned: ClassVar = {"n_genes": int, "n_components": int}

    def __init__(
        self,
        n_genes: int | Sequence[int] = (5, 15, 50, 150, 400),
        *,
        n_components: int | Sequence[int] = (1, 2, 3),
        inner_folds: int = 5,
        random_state: Any = None,
    ) -> None:
        self.n_genes = n_genes
        self.n_components = n_components
        self.inner_folds = inner_folds
        self.random_state = random_state

    def _weights(self, training: Training, scores: np.ndarray, grid: Grid) -> np.ndarray:
        tests = score_test(scores, training.survival, training.offset[:, None])
        ranked, counts = np.argsort(-np.abs(tests), kind="stable"), grid["n_components"]
        weights = np.zeros((len(grid["n_genes"]), len(counts), len(ranked)))
        for of_size, size in zip(weights, grid["n_genes"], strict=True):
            best = scores[:, ranked[:size]].astype(np.float64)
            of_size[:, ranked[:size]] = cox_weights(training, best, principal_directions(best, max(counts)), counts)
        return weights.reshape(-1, len(ranked))


class PLSCox(LinearOffsetLearner):
    """A Cox model of the genes' partial least squares components for the clinical model's deviance residuals.

    Without clinical terms this is the PLSDR of Bastien (2008).

    Parameters
    ----------
    n_components : int or sequence of int
        The numbers of components to choose from.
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
    >>> model = PLSCox(random_state=0).fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.7
    True
    """

    _tuned: ClassVar = {"n_components": int}

    def __init__(
        self,
        n_components: int | Sequence[int] = (1, 2, 3, 4),
        *,
        inner_folds: int = 5,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.inner_folds = inner_folds
        self.random_state = random_state

    def _weights(self, training: Training, scores: np.ndarray, grid: Grid) -> np.ndarray:
        observed, expected = training.sets.observed, training.expected()
        martingale = observed - expected
        deviance = np.sign(martingale) * np.sqrt(np.maximum(-2 * (martingale + xlogy(observed, expected)), 0))
        scores = scores.astype(np.float64)
        directions = pls_directions(scores, deviance, max(grid["n_components"]))
        return cox_weights(training, scores, directions, grid["n_components"])
