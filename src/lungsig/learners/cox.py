"""The Cox model, with Efron's ties, strata, case weights and a ridge penalty."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri
from sklearn.utils.validation import check_is_fitted

from lungsig.cohort.arrays import read_survival
from lungsig.errors import InputError
from lungsig.learners.survival import ProportionalHazards
from lungsig.scoring.predictors import Linear
from lungsig.stats.cox import SeparationWarning, fit_cox_finitely, separation_note, wald_p

# Time grows with the cube of the number of columns.
MAX_COLUMNS = 2_000


class Cox(ProportionalHazards):
    """A Cox model whose prediction is the linear predictor: the higher, the higher the risk.

    Parameters
    ----------
    penalty : float
        The ridge penalty on genes, `0.5 * penalty * coef**2`. Clinical terms are never penalised.

    Attributes
    ----------
    coef_ : array of shape (columns,)
        The log hazard ratio per unit of each column.
    fit_ : CoxFit
        The whole result of the fit, which `summary` tabulates.
    separated_ : bool array of shape (columns,)
        The columns that separate the events from the rest, so that they have no hazard ratio. `fit` warns of
        them, and holds their weights in with a weak prior, so that no patient is predicted to be immortal.
    notes_ : list of str
        Anything about the fit that a user should know, a sentence each.

    Examples
    --------
    >>> from lungsig.cohort.examples import survival_example
    >>> X, y = survival_example()
    >>> model = Cox().fit(X[["clinical:age", "g0", "g1"]], y)
    >>> model.summary()[["hazard_ratio", "low", "high"]].round(2)
                  hazard_ratio   low  high
    term
    clinical:age          1.05  1.03  1.07
    g0                    3.08  2.53  3.74
    g1                    0.51  0.43  0.60
    >>> model.predict_survival_function(X[:2], times=[1, 5]).round(2)
    array([[0.89, 0.63],
           [0.96, 0.85]])
    """

    def __init__(self, penalty: float = 0.0) -> None:
        self.penalty = penalty

    def fit(self, X: Any, y: Any) -> Self:
        values, names, clinical = self._read_training(X)
        survival = read_survival(y, len(values))
        if not 0 <= self.penalty < np.inf:
            raise InputError(f"penalty must be a finite number, 0 or more; got {self.penalty}.")
        if not survival.event.any():
            raise InputError("y has no events, so a Cox model can't be fitted. Check how events are coded.")
        if len(names) > MAX_COLUMNS:
            raise InputError(f"Cox takes at most {MAX_COLUMNS:,} columns; X has {len(names):,}. Select genes first.")
        penalty = np.where(clinical, 0.0, self.penalty)
        self.fit_ = fit_cox_finitely(values, survival, penalty)
        self.separated_ = self.fit_.separated
        self.notes_ = []
        if self.separated_.any():
            self.notes_.append(separation_note(names[self.separated_]))
            warnings.warn(self.notes_[0], SeparationWarning, stacklevel=2)
        self.coef_ = self.fit_.coef
        self._keep_baseline(values @ self.coef_, survival)
        return self

    def freeze(self) -> Linear:
        check_is_fitted(self)
        return Linear(self.coef_)

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """Tabulate by term: `coef`, `se`, Wald's `p`, and the `hazard_ratio` per unit with its limits `low` and `high`.

        A dropped term has only a `coef` of 0 and a ratio of 1, and a separating one has NaN throughout. Under a
        penalty the limits are a posterior interval, with the ridge as the prior.
        """
        check_is_fitted(self)
        if not 0 < level < 1:
            raise InputError(f"level must be between 0 and 1, such as 0.95; got {level}.")
        coef = np.where(self.separated_, np.nan, self.coef_)
        se = np.where(self.separated_, np.nan, np.sqrt(self.fit_.covariance.diagonal()))
        margin = ndtri((1 + level) / 2) * se
        with np.errstate(over="ignore"):
            ratios = {"hazard_ratio": np.exp(coef), "low": np.exp(coef - margin), "high": np.exp(coef + margin)}
        table = {"coef": coef, "se": se, "p": wald_p(coef, se), **ratios}
        return pd.DataFrame(table, index=pd.Index(self._columns, name="term"))
