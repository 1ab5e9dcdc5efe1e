"""The lasso, ridge and elastic-net Cox models, tuned by cross-validation."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from lungsig.cohort.arrays import Features, Survival, read_features, read_survival
from lungsig.errors import InputError
from lungsig.learners.cox_validation import training_masks
from lungsig.learners.reselection import reselected
from lungsig.learners.survival import ProportionalHazards
from lungsig.scoring.predictors import Linear
from lungsig.stats.cox_net import CoxNet


def coef_table(genes: np.ndarray, coef: np.ndarray, penalty: float) -> pd.DataFrame:
    """List the genes that have a weight, largest first."""
    table = pd.DataFrame({"coef": coef, "penalty": penalty}, pd.Index(genes, name="gene"))
    return table[coef != 0].sort_values("coef", key=abs, ascending=False, kind="stable")


class PenalisedCox(ProportionalHazards):
    """A Cox model of the clinical terms, unpenalised, and of the genes under an elastic-net penalty.

    Genes are scaled to variance 1 within strata, and ties are Efron's. The penalty falls until the
    cross-validated partial likelihood stops improving, and the best one is refitted on everyone: glmnet's
    `lambda.min`. If no penalty beats the clinical terms alone, the model uses no genes.

    In a pipeline, each inner fold repeats the selectors before it. Genes that were screened on these outcomes in
    some other way look good in every fold, so that the penalty comes out too weak.

    Parameters
    ----------
    l1_ratio : float
        1 is the lasso, 0 the ridge, and anything between an elastic net. glmnet calls it `alpha`.
    penalty : float, optional
        glmnet's `lambda`, to be used as it is. By default it is tuned.
    inner_folds : int
        The folds of the cross-validation.
    random_state : int, optional
        The seed of its random draws.

    Attributes
    ----------
    features_used_, coef_ : arrays
        The clinical terms and the genes whose weight isn't 0, and their log hazard ratios per unit.
    penalty_ : float
        Infinite if the genes were left out.
    path_ : DataFrame
        Each `penalty` tried, with its cross-validated `deviance` per patient. Empty if `penalty` was given.
    table_ : DataFrame indexed by `gene`
        The `coef` of each gene used, largest first, and the `penalty`.
    notes_ : list of str
        Anything about the fit that a user should know, a sentence each.

    Examples
    --------
    >>> from lungsig.cohort.examples import survival_example
    >>> X, y = survival_example()
    >>> model = PenalisedCox(l1_ratio=1, random_state=0).fit(X, y)
    >>> model.table_.index[:2].tolist()
    ['g0', 'g1']
    >>> round(model.score(X, y), 1)
    0.8
    """

    def __init__(
        self,
        l1_ratio: float = 1.0,
        penalty: float | None = None,
        inner_folds: int = 5,
        random_state: int | None = None,
    ) -> None:
        self.l1_ratio = l1_ratio
        self.penalty = penalty
        self.inner_folds = inner_folds
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        self._check_parameters()
        values, names, clinical = features = self._read_training(X)
        survival = read_survival(y, len(values))
        if not survival.event.any():
            raise InputError("y has no events, so a Cox model can't be fitted. Check how events are coded.")
        net = self._net(features, survival)
        if self.penalty is None:
            self.penalty_, self.path_ = self._tune(net, X)
        else:
            self.penalty_, self.path_ = float(self.penalty), pd.DataFrame({"penalty": [], "deviance": []})

        coef = np.zeros(len(names))
        coef[clinical], coef[~clinical] = net.fit(self.penalty_)
        used = clinical | (coef != 0)
        self.features_used_, self.coef_ = names[used], coef[used]
        self.table_ = coef_table(names[~clinical], coef[~clinical], self.penalty_)
        self.notes_ = []
        if not clinical.all() and self.table_.empty:
            self.notes_.append("No gene added enough to the clinical terms to outweigh the penalty, so it uses none.")
        risk = values[:, used] @ self.coef_
        self.intercept_ = -float(risk.mean())
        self._keep_baseline(risk + self.intercept_, survival)
        return self

    def training_masks(self, survival: Survival) -> np.ndarray:
        """Mark each inner fold's training patients. They are an `OffsetLearner`'s, so that both share selections."""
        return training_masks(survival, self.inner_folds, self.random_state)

    def _net(self, features: Features, survival: Survival) -> CoxNet:
        values, _, clinical = features
        return CoxNet(values[:, clinical], values[:, ~clinical], survival, self.l1_ratio)

    def _tune(self, net: CoxNet, X: Any) -> tuple[float, pd.DataFrame]:
        masks = self.training_masks(net.survival)
        # A selector needs events to choose by, and without genes there is nothing to tune.
        can_reselect = len(net.penalties) > 1 and (masks & net.survival.event).any(axis=1).all()
        offered = [reselected(X, training) if can_reselect else X for training in masks]
        nets = [net if table is X else self._net(read_features(table), net.survival) for table in offered]
        return net.tune(masks, nets)

    def _check_parameters(self) -> None:
        if not 0 <= self.l1_ratio <= 1:
            raise InputError(f"l1_ratio must be from 0, the ridge, to 1, the lasso; got {self.l1_ratio}.")
        if self.penalty is not None and not self.penalty > 0:
            raise InputError(f"penalty must be above 0, or None to tune it; got {self.penalty}. Cox fits without one.")
        if not isinstance(self.inner_folds, Integral) or self.inner_folds < 2:
            raise InputError(f"inner_folds must be a whole number, 2 or more; got {self.inner_folds}.")

    def freeze(self) -> Linear:
        check_is_fitted(self)
        return Linear(self.coef_, self.intercept_)
