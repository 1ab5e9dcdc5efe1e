"""A small gene panel on top of unpenalised clinical terms."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from lungsig.cohort.arrays import read_survival
from lungsig.errors import InputError
from lungsig.learners.base import Learner
from lungsig.learners.survival import ProportionalHazards
from lungsig.scoring.predictors import Linear, Predictor
from lungsig.stats.cox import fit_cox_finitely, score_test

BROAD_GENES = 200
AGREEMENT_WEIGHT = 0.5
# Twice a normal's. Above it a gene is mostly zeros, or a few patients decide its test.
HIGHEST_KURTOSIS = 6.0
# What to expect of a gene score's log hazard ratio per standard deviation, before seeing the cohort.
USUAL_SLOPE, USUAL_SLOPE_SD = 0.25, 0.15


def towards(expected: float, slope: float, variance: float) -> float:
    """Return a slope's posterior mean, if `expected` was its prior one."""
    trust = USUAL_SLOPE_SD**2 / (USUAL_SLOPE_SD**2 + variance)
    return trust * slope + (1 - trust) * expected


def gene_priors(scores: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """Return what each gene's test is multiplied by: 0 for heavy tails, and a little more if it varies widely."""
    squares = scores * scores
    usable = (sd > 0) & (np.einsum("ij,ij->j", squares, squares) < HIGHEST_KURTOSIS * len(scores))
    if not usable.any():
        return np.zeros(len(sd))
    return usable * np.minimum(sd / np.median(sd[usable]), 2) ** 0.25


def panel_weights(tests: np.ndarray, scores: np.ndarray, rows: np.ndarray, size: int) -> np.ndarray:
    """Weigh at most `size` genes by their own test and by their agreement with a broad score of the best ones.

    A gene that tops the tests by luck is unrelated to the other leaders, while real ones come in programmes.
    Half of the places go to genes of each sign, so that one programme can't fill the panel.
    `scores` are standard scores of shape (patients, genes), of which only `rows` are read.
    """
    weights = np.zeros(len(tests))
    pool = np.argsort(-np.abs(tests), kind="stable")[: 2 * BROAD_GENES]
    pool = pool[tests[pool] != 0]
    if not len(pool):
        return weights
    pool_tests = tests[pool]
    members = scores[:, pool][rows]
    agreement = members.T @ (members @ _shrunk(pool_tests, _size_at(pool_tests, BROAD_GENES)))
    merit = pool_tests / np.abs(pool_tests[:size]).mean()
    merit = merit + AGREEMENT_WEIGHT * agreement / np.sort(np.abs(agreement))[-size:].mean()
    places = {1: size - size // 2, -1: size // 2}
    sides = {sign: np.maximum(sign * merit, 0) for sign in places}
    floor = min(_size_at(merit, 3 * size), *(_size_at(sides[sign], places[sign]) for sign in places))
    for sign, side in sides.items():
        best = np.argsort(-side, kind="stable")[: places[sign]]
        weights[pool[best]] += sign * _shrunk(side[best], floor)
    return weights


def _size_at(values: np.ndarray, rank: int) -> float:
    """Return the size of the value that `rank` others exceed, or 0 if there aren't that many."""
    return float(np.sort(np.abs(values))[-1 - rank]) if rank < len(values) else 0.0


def _shrunk(values: np.ndarray, amount: float) -> np.ndarray:
    return np.sign(values) * np.maximum(np.abs(values) - amount, 0)


class Panel(Learner):
    """The clinical terms, and one weighted sum of genes that were chosen for what they add to those.

    On the patients that chose it, such a sum looks far stronger than it is. So its slope is fitted on
    cross-fitted sums, each patient's from genes chosen without them. That slope is noisy, so a weak one is
    drawn towards a modest prior. If the data still speak against the genes, the model uses none.
    """

    def __init__(self, size: int = 42, inner_folds: int = 10, random_state: Any = None) -> None:
        self.size = size
        self.inner_folds = inner_folds
        self.random_state = random_state

    @abstractmethod
    def _tests(self, scores: np.ndarray, terms: np.ndarray, y: Any, rows: np.ndarray) -> np.ndarray:
        """Return each gene's z for adding to the clinical `terms`, among the patients marked in `rows`."""

    @abstractmethod
    def _regress(self, columns: np.ndarray, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return the coefficients, any intercept first, and their covariance."""

    @abstractmethod
    def _finish(self, values: np.ndarray, y: Any) -> None:
        """Keep what this kind of outcome needs for predicting, once the weights are fixed."""

    def fit(self, X: Any, y: Any) -> Self:
        if self.size < 1 or self.inner_folds < 2:
            raise InputError(f"size must be 1 or more and inner_folds 2 or more; got {self.size}, {self.inner_folds}.")
        values, names, clinical = self._read_training(X)
        terms = values[:, clinical].astype(np.float64)
        scores = np.ascontiguousarray(values.compress(~clinical, axis=1))
        mean, sd = scores.mean(axis=0), scores.std(axis=0)
        scores -= mean
        scores /= np.where(sd > 0, sd, np.inf)
        priors = gene_priors(scores, sd)

        def choose(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            """Return the tests, the weights, and every patient's sum, which has variance 1."""
            tests = self._tests(scores, terms, y, rows)
            weights = panel_weights(tests * priors, scores, rows, self.size)
            total = scores[:, weights != 0] @ weights[weights != 0]
            return tests, weights / (total.std() or 1), total / (total.std() or 1)

        folds = np.random.default_rng(self.random_state).permutation(len(values)) % self.inner_folds
        cross_fitted, times_chosen = np.zeros(len(values)), np.zeros(len(sd))
        for fold in range(self.inner_folds):
            _, weights, total = choose(folds != fold)
            cross_fitted[folds == fold] = total[folds == fold]
            times_chosen += weights != 0
        tests, weights, _ = choose(np.ones(len(values), bool))
        *leading, slope = self._cross_fitted_coef(terms, cross_fitted, y)

        table = pd.DataFrame({"z": tests, "weight": weights, "inner_frequency": times_chosen / self.inner_folds})
        table = table.set_axis(pd.Index(names[~clinical], name="gene"))[weights != 0]
        self.table_ = table.sort_values("weight", key=abs, ascending=False)
        used = slope * weights != 0
        self.notes_ = []
        if not used.any():
            self.notes_.append(
                "Its genes didn't hold up in patients who had no part in choosing them, so it uses none."
            )
        gene_coef = slope * weights[used] / sd[used]
        self.features_used_ = np.concatenate([names[clinical], names[~clinical][used]])
        intercepts = len(leading) - terms.shape[1]
        self.coef_ = np.concatenate([leading[intercepts:], gene_coef])
        self.intercept_ = float(sum(leading[:intercepts]) - gene_coef @ mean[used])
        self._finish(values, y)
        return self

    def _cross_fitted_coef(self, terms: np.ndarray, total: np.ndarray, y: Any) -> np.ndarray:
        """Fit the terms and the sum's slope, and steady a weak slope with what is usual for such a score."""
        coef, covariance = self._regress(np.column_stack([terms, total]), y)
        if not covariance[-1, -1] > 0:
            return np.append(coef[:-1], 0.0)
        # The folds train on each other's outcomes, which about doubles the slope's variance.
        slope = self._steadied(coef[-1], 2 * covariance[-1, -1])
        # The other coefficients move with the slope as the likelihood's curvature says.
        return np.append(
            coef[:-1] + (slope - coef[-1]) * np.nan_to_num(covariance[:-1, -1]) / covariance[-1, -1], slope
        )

    def _steadied(self, slope: float, variance: float) -> float:
        return max(towards(USUAL_SLOPE, slope, variance), slope, 0)

    def freeze(self) -> Predictor:
        check_is_fitted(self)
        return Linear(self.coef_, self.intercept_)


class CoxPanel(Panel, ProportionalHazards):
    """The clinical terms, and one cross-fitted score of the genes that add most to them in Cox score tests.

    The prediction is a Cox linear predictor. `Panel` has the method.

    Parameters
    ----------
    size : int
        The most genes to use. Give them on the log scale: their spread counts in their favour.
    inner_folds : int
        The folds of the cross-fitting.
    random_state : int, optional
        The seed of its random draws.

    Attributes
    ----------
    features_used_, coef_ : arrays
        The columns in the model, and their weights.
    table_ : DataFrame indexed by `gene`
        The genes chosen, whatever the slope: `z`, adjusted for the clinical terms, `weight` in the sum, and
        `inner_frequency`, the share of the inner folds that chose the gene too.

    Examples
    --------
    >>> from lungsig.cohort.examples import survival_example
    >>> X, y = survival_example()
    >>> model = CoxPanel(size=2, random_state=0).fit(X, y)
    >>> model.features_used_.tolist()
    ['clinical:age', 'g0', 'g1']
    >>> round(model.score(X, y), 2)
    0.79
    """

    def _tests(self, scores: np.ndarray, terms: np.ndarray, y: Any, rows: np.ndarray) -> np.ndarray:
        return score_test(scores, read_survival(y, len(scores)), terms, rows.astype(np.float64))

    def _regress(self, columns: np.ndarray, y: Any) -> tuple[np.ndarray, np.ndarray]:
        fit = fit_cox_finitely(columns, read_survival(y, len(columns)))
        return fit.coef, fit.covariance

    def _finish(self, values: np.ndarray, y: Any) -> None:
        self._keep_baseline(self.freeze()(values[:, self.used_positions()]), read_survival(y, len(values)))
