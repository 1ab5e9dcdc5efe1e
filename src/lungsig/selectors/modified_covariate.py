"""Test every gene's interaction with treatment, once for each patient left out."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from lungsig.cohort.arrays import GENES_AT_ONCE, Features, Survival, read_survival
from lungsig.kernels.cox_influence import leave_one_out
from lungsig.kernels.cox_likelihood import RiskSets, columns_of, group, latest_first, risk_sets
from lungsig.kernels.cox_screen import screen
from lungsig.learners.interactions import modified, read_treated
from lungsig.selectors.base import GeneSelector
from lungsig.selectors.cox_screen import check_alpha


def significant_counts(values: np.ndarray, survival: Survival, alpha: float) -> np.ndarray:
    """Count, for each column, the patients without whom its Cox model has a Wald p-value below `alpha`.

    A first-order update settles nearly all of these models. Those that it leaves near the limit are fitted.
    """
    sets = risk_sets(survival)
    limit = -ndtri(alpha / 2)
    coef, se, _ = screen(values, sets)
    # A patient who is never at risk changes nothing.
    counts = np.where(np.abs(coef / se) > limit, len(values) - len(sets.rows), 0)
    doubtful = np.zeros((len(sets.rows), len(coef)), bool)
    for block in np.array_split(np.flatnonzero(np.isfinite(se)), 1 + len(coef) // GENES_AT_ONCE):
        passes, unsure = _first_order(values.take(block, axis=1), coef[block], sets, limit)
        counts[block] += (passes & ~unsure).sum(axis=1)
        doubtful[:, block] = unsure.T

    borderline = np.flatnonzero(doubtful.any(axis=0))
    by_gene = np.ascontiguousarray(values[:, borderline].T)
    order = latest_first(survival)
    time, event, strata = (part[order] for part in survival)
    for patient, marked in zip(sets.rows, doubtful.take(borderline, axis=1), strict=True):
        if (genes := np.flatnonzero(marked)).size:
            without_patient = group(order, time, event, strata, (order != patient).astype(np.float64))
            coef, se, _ = screen(by_gene[genes].T.copy(), without_patient)
            counts[borderline[genes]] += np.abs(coef / se) > limit
    return counts


def _first_order(values: np.ndarray, coef: np.ndarray, sets: RiskSets, limit: float) -> tuple[np.ndarray, np.ndarray]:
    z, reach = leave_one_out(columns_of(values, sets), coef, sets)
    distance = np.abs(z) - limit
    # One patient of great reach also bends the likelihood along which all the others move it.
    margin = reach * (0.3 + 2 * reach + 2 * reach.max(axis=1, keepdims=True, initial=0) ** 2)
    return distance > 0, ~(np.abs(distance) > margin)


class ModifiedCovariateScreen(GeneSelector):
    """Keep a gene if, in any cohort and without any one patient, its modified covariate has p below `alpha`.

    `y` has `treated`, and may number the patients' source in `cohort`.

    Parameters
    ----------
    alpha : float
        The limit for the p-value.

    Attributes
    ----------
    table_ : DataFrame indexed by `gene`
        For the genes kept, `importance` counts the significant fits, and `cohort_1`, ... those of each cohort.

    Examples
    --------
    >>> from lungsig.cohort.examples import trial_example
    >>> X, y = trial_example()
    >>> ModifiedCovariateScreen(alpha=0.001).fit(X, y).get_feature_names_out().tolist()
    ['clinical:age', 'g2']
    """

    def __init__(self, alpha: float = 0.05) -> None:
        self.alpha = alpha

    def _select(self, features: Features, y: Any) -> np.ndarray:
        check_alpha(self.alpha)
        survival, treated = read_survival(y, len(features.values)), read_treated(y)
        cohorts = y["cohort"] if "cohort" in y.dtype.names else np.zeros(len(y))
        table = pd.DataFrame(index=pd.Index(features.names, name="gene"))
        for number, cohort in enumerate(pd.unique(cohorts), 1):
            rows = cohorts == cohort
            values = np.ascontiguousarray(features.values[rows])
            values -= values.mean(axis=0)
            values = modified(values, treated[rows])
            in_cohort = Survival(*(part[rows] for part in survival))
            table[f"cohort_{number}"] = significant_counts(values, in_cohort, self.alpha)
        table.insert(0, "importance", table.sum(axis=1))
        kept = (table["importance"].to_numpy() > 0) & ~features.clinical
        self.table_ = table[kept].sort_values("importance", ascending=False, kind="stable")
        return kept
