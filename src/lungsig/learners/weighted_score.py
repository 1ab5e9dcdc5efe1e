"""A gene score whose weights were fixed beforehand."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from lungsig.cohort.arrays import read_survival
from lungsig.learners.survival import ProportionalHazards
from lungsig.scoring.predictors import Linear
from lungsig.stats.cox import fit_cox_finitely


class WeightedScore(ProportionalHazards):
    """A Cox model of the clinical terms and one weighted sum of genes.

    Only the sum's slope is fitted, and never below 0: a signature that points the wrong way is not turned round,
    and `notes_` says so.

    Parameters
    ----------
    weights : mapping of gene to float
        A column that isn't named has no weight.

    Attributes
    ----------
    coef_ : array of shape (columns,)
        The log hazard ratio per unit of each column.
    notes_ : list of str
        Anything about the fit that a user should know, a sentence each.

    Examples
    --------
    >>> from lungsig.cohort.examples import survival_example
    >>> X, y = survival_example()
    >>> model = WeightedScore({"g0": 1.0, "g1": -0.7}).fit(X, y)
    >>> model.coef_[:4].round(2).tolist()
    [0.05, 1.07, -0.75, 0.0]
    """

    def __init__(self, weights: Mapping[str, float]) -> None:
        self.weights = weights

    def fit(self, X: Any, y: Any) -> Self:
        values, names, clinical = self._read_training(X)
        survival = read_survival(y, len(values))
        weights = np.array([self.weights.get(name, 0.0) for name in names])
        *terms, slope = fit_cox_finitely(np.column_stack([values[:, clinical], values @ weights]), survival).coef
        self.notes_ = []
        if slope < 0:
            hazard_ratio = np.exp(slope * (values @ weights).std())
            self.notes_.append(
                f"Its score points the wrong way: the hazard ratio is {hazard_ratio:.2f} per standard deviation. "
                "It was not turned round, so its genes have no weight. Check the signs of the weights."
            )
        self.coef_ = max(slope, 0) * weights
        self.coef_[clinical] = terms if slope > 0 else fit_cox_finitely(values[:, clinical], survival).coef
        self._keep_baseline(values @ self.coef_, survival)
        return self

    def freeze(self) -> Linear:
        check_is_fitted(self)
        return Linear(self.coef_)
