"""Test every gene against survival, one at a time."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from lungsig.cohort.arrays import Features, read_features, read_survival
from lungsig.errors import InputError
from lungsig.kernels.cox_likelihood import risk_sets
from lungsig.kernels.cox_screen import screen
from lungsig.selectors.base import GeneSelector
from lungsig.stats.cox import score_test, wald_p


def cox_screen(X: Any, y: Any) -> pd.DataFrame:
    """Fit a Cox model to each column of `X` alone, with Efron's ties.

    Parameters
    ----------
    X : array or DataFrame of shape (patients, genes)
    y : structured array of event and time, and optionally `stratum`

    Returns
    -------
    DataFrame indexed by `gene`, in the order of `X`
        `coef` is the log hazard ratio per unit, `se` its standard error, `p` Wald's p-value and `lr` the
        likelihood-ratio statistic. All are NaN for a gene that is constant among the patients at risk,
        and so for every gene when there are no events. A gene that orders the events perfectly has no
        finite estimate: it gets a large `coef` and a far larger `se`, and only `lr` has a meaning.
    """
    return _screen_table(read_features(X), y)


def _screen_table(features: Features, y: Any) -> pd.DataFrame:
    coef, se, lr = screen(features.values, risk_sets(read_survival(y, len(features.values))))
    table = {"coef": coef, "se": se, "p": wald_p(coef, se), "lr": lr}
    return pd.DataFrame(table, index=pd.Index(features.names, name="gene"))


def check_alpha(alpha: float) -> None:
    if not 0 <= alpha <= 1:
        raise InputError(f"alpha must be between 0 and 1; got {alpha}.")


class CoxSeeds(GeneSelector):
    """Keep the genes whose Wald p-value in `cox_screen` is below `alpha`.

    Parameters
    ----------
    alpha : float
        The limit for the p-value.

    Attributes
    ----------
    table_ : DataFrame
        The rows of `cox_screen` for the genes kept, by rising `p`.

    Examples
    --------
    >>> from lungsig.cohort.examples import survival_example
    >>> X, y = survival_example()
    >>> CoxSeeds(alpha=0.001).fit(X, y).get_feature_names_out().tolist()
    ['clinical:age', 'g0', 'g1']
    """

    def __init__(self, alpha: float = 0.05) -> None:
        self.alpha = alpha

    def _select(self, features: Features, y: Any) -> np.ndarray:
        check_alpha(self.alpha)
        table = _screen_table(features, y)
        kept = (table["p"].to_numpy() < self.alpha) & ~features.clinical
        self.table_ = table[kept].sort_values("p", kind="stable")
        return kept


class TopGenes(GeneSelector):
    """Keep the `size` genes that add most to the clinical terms, by the Cox model's score test.

    Parameters
    ----------
    size : int
        The most genes to keep. One that can add nothing, such as a constant one, is never kept.

    Attributes
    ----------
    table_ : DataFrame indexed by `gene`
        The test's `z`, which is positive for higher risk, and its `p`, for the genes kept, best first.

    Examples
    --------
    >>> from lungsig.cohort.examples import survival_example
    >>> X, y = survival_example()
    >>> TopGenes(size=2).fit(X, y).get_feature_names_out().tolist()
    ['clinical:age', 'g0', 'g1']
    """

    def __init__(self, size: int = 100) -> None:
        self.size = size

    def _select(self, features: Features, y: Any) -> np.ndarray:
        if not isinstance(self.size, Integral) or self.size < 1:
            raise InputError(f"size must be a whole number, 1 or more; got {self.size}.")
        values, names, clinical = features
        z = score_test(np.ascontiguousarray(values), read_survival(y, len(values)), values[:, clinical])
        z[clinical] = 0
        best = np.argsort(-np.abs(z), kind="stable")[: self.size]
        best = best[z[best] != 0]
        self.table_ = pd.DataFrame({"z": z[best], "p": wald_p(z[best], np.ones(1))}, pd.Index(names[best], name="gene"))
        return np.isin(np.arange(len(names)), best)
