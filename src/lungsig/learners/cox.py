"""The Cox model, with Efron's ties, strata, case weights and a ridge penalty."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import ndtr
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from lungsig.cohort.arrays import Survival, read_features, read_survival
from lungsig.errors import InputError
from lungsig.kernels.cox_likelihood import columns_of, risk_sets
from lungsig.kernels.cox_newton import newton
from lungsig.scoring.forms import Linear

# Time grows with the cube of the number of columns.
MAX_COLUMNS = 2_000


class CoxFit(NamedTuple):
    coef: np.ndarray
    covariance: np.ndarray  # the inverse of the penalised information
    log_likelihood: float  # without the penalty
    null_log_likelihood: float
    converged: bool


def fit_cox(
    values: np.ndarray, survival: Survival, penalty: float | np.ndarray = 0, weights: np.ndarray | None = None
) -> CoxFit:
    """Maximise the partial log likelihood less `0.5 * sum(penalty * coef**2)`.

    Degenerate data never raises. An unpenalised column that is constant, or a combination of earlier ones,
    gets a coefficient of 0 and NaN in the covariance. Separation gives a large, finite coefficient and
    `converged` False.

    Parameters
    ----------
    values : array of shape (patients, columns)
    penalty : float or array of shape (columns,)
    weights : array of shape (patients,), optional
        Case weights. A patient of weight 0 is left out.
    """
    sets = risk_sets(survival, weights)
    columns = columns_of(values, sets)
    fit = newton(columns, sets, np.full(len(columns), penalty, np.float64), np.zeros(len(sets.rows)))
    covariance = fit.whitener.T @ fit.whitener
    dropped = fit.whitener.diagonal() == 0
    covariance[dropped] = covariance[:, dropped] = np.nan
    return CoxFit(fit.coef, covariance, fit.log_likelihood, fit.null_log_likelihood, not fit.unsettled.any())


def wald_p(coef: np.ndarray, se: np.ndarray) -> np.ndarray:
    return 2 * ndtr(-np.abs(coef / se))


class Cox(BaseEstimator):
    """A Cox model whose prediction is the linear predictor: the higher, the higher the risk.

    Parameters
    ----------
    penalty : float
        The ridge penalty on genes, `0.5 * penalty * coef**2`. Clinical terms are never penalised.

    Attributes
    ----------
    coef_ : array of shape (columns,)
    fit_ : CoxFit
    """

    def __init__(self, penalty: float = 0.0) -> None:
        self.penalty = penalty

    def fit(self, X: Any, y: Any) -> Self:
        values, names, clinical = read_features(X)
        survival = read_survival(y, len(values))
        if not 0 <= self.penalty < np.inf:
            raise InputError(f"penalty must be a finite number, 0 or more; got {self.penalty}.")
        if not survival.event.any():
            raise InputError("y has no events, so a Cox model can't be fitted. Check how events are coded.")
        if len(names) > MAX_COLUMNS:
            raise InputError(f"Cox takes at most {MAX_COLUMNS:,} columns; X has {len(names):,}. Select genes first.")
        self.feature_names_in_, self.n_features_in_ = names, len(names)
        self.fit_ = fit_cox(values, survival, np.where(clinical, 0.0, self.penalty))
        self.coef_ = self.fit_.coef
        return self

    def freeze(self) -> Linear:
        check_is_fitted(self)
        return Linear(self.coef_)

    def predict(self, X: Any) -> np.ndarray:
        return self.freeze()(read_features(X, self.feature_names_in_).values)

    def summary(self) -> pd.DataFrame:
        """Tabulate `coef`, `se` and Wald's `p` by term. A dropped term has NaN for the last two."""
        check_is_fitted(self)
        se = np.sqrt(self.fit_.covariance.diagonal())
        table = {"coef": self.coef_, "se": se, "p": wald_p(self.coef_, se)}
        return pd.DataFrame(table, index=pd.Index(self.feature_names_in_, name="term"))
