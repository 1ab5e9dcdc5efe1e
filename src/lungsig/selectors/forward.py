"""Forward selection by held-out likelihood, and the screen of clinical fields that goes before it."""

import re
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from lungsig.cohort.arrays import CLINICAL_PREFIX, Features, Survival, read_survival
from lungsig.errors import InputError
from lungsig.kernels.cox_forward import held_out_likelihoods
from lungsig.kernels.cox_likelihood import columns_of, risk_sets
from lungsig.kernels.cox_newton import newton
from lungsig.kernels.cox_screen import screen
from lungsig.selectors.base import GeneSelector
from lungsig.selectors.cox_screen import check_alpha
from lungsig.stats.cox import fit_cox


class ForwardSelection(GeneSelector):
    """Add genes one at a time by held-out likelihood, and keep the first few that have the lowest AIC.

    Each step draws fresh splits, shared by all candidates. A Cox model of the clinical terms, the genes
    so far and one candidate is fitted on two thirds of the patients and scored on the rest. The steps end
    early if the genes come to order the events perfectly, since AIC then has no meaning.

    Parameters
    ----------
    candidates : int
        How many genes to consider: those with the best univariate likelihood ratio.
    max_genes : int
        The number of steps.
    splits : int
        The number of splits at each step.
    random_state : int, optional
        The seed of its random draws.

    Attributes
    ----------
    table_ : DataFrame indexed by `gene`
        `step` (from 1), `held_out_log_likelihood` (summed over the step's splits), `aic` and `kept`.

    Examples
    --------
    >>> from lungsig.cohort.examples import survival_example
    >>> X, y = survival_example()
    >>> ForwardSelection(max_genes=2, random_state=0).fit(X, y).get_feature_names_out().tolist()
    ['clinical:age', 'g0', 'g1']
    """

    def __init__(self, candidates: int = 100, max_genes: int = 30, splits: int = 10, random_state: Any = None) -> None:
        self.candidates = candidates
        self.max_genes = max_genes
        self.splits = splits
        self.random_state = random_state

    def _select(self, features: Features, y: Any) -> np.ndarray:
        for name in ("candidates", "max_genes", "splits"):
            if not (isinstance(value := getattr(self, name), int | np.integer) and value > 0):
                raise InputError(f"{name} must be a whole number, 1 or more; got {value!r}.")
        survival = read_survival(y, len(features.values))
        ratio = screen(features.values, risk_sets(survival))[2]
        usable = np.flatnonzero(np.isfinite(ratio) & ~features.clinical)
        pool = usable[np.argsort(-ratio[usable], kind="stable")[: self.candidates]]
        clinical = np.flatnonzero(features.clinical)
        values = features.values[:, np.r_[clinical, pool]].astype(np.float64)

        steps = np.array(list(self._steps(values, len(clinical), survival))).reshape(-1, 3)
        columns, held_out, aic = steps.T
        genes = pool[columns.astype(int) - len(clinical)]
        no_gene_aic = -2 * fit_cox(values[:, : len(clinical)], survival).log_likelihood + 2 * len(clinical)
        step = np.arange(1, len(genes) + 1)
        kept = step <= np.argmin(np.r_[no_gene_aic, aic])
        self.table_ = pd.DataFrame(
            {"step": step, "held_out_log_likelihood": held_out, "aic": aic, "kept": kept},
            index=pd.Index(features.names[genes], name="gene"),
        )
        return np.isin(np.arange(len(features.names)), genes[kept])

    def _steps(self, values: np.ndarray, fixed: int, survival: Survival) -> Iterator[tuple[int, float, float]]:
        """Yield each step's column, held-out likelihood and AIC. The first `fixed` columns are always in."""
        random = np.random.default_rng(self.random_state)
        everyone = risk_sets(survival)
        columns = columns_of(values, everyone)
        offset = np.zeros(len(everyone.rows))
        model, left = list(range(fixed)), list(range(fixed, values.shape[1]))
        while left and len(model) < fixed + self.max_genes:
            terms, candidates = values.take(model, axis=1), values.take(left, axis=1)
            held_out = held_out_likelihoods(terms, candidates, survival, draw_splits(survival, self.splits, random))
            for best in np.argsort(-held_out, kind="stable"):
                fit = newton(columns[[*model, left[best]]], everyone, np.zeros(len(model) + 1), offset)
                if fit.whitener[-1, -1]:  # A copy of a gene in the model can win by changing nothing.
                    break
            if not fit.whitener[-1, -1] or fit.unsettled[fixed:].any():
                return
            model.append(left.pop(best))
            yield model[-1], held_out[best], -2 * fit.log_likelihood + 2 * len(model)


def draw_splits(survival: Survival, splits: int, random: np.random.Generator) -> np.ndarray:
    """Return masks of shape (splits, patients), each of two thirds of every stratum's events and censored."""
    # Kinds lie two apart, so that adding a random share shuffles within each and never between them.
    kind = 2 * (survival.strata + survival.event * (survival.strata.max() + 1))
    shuffled = np.argsort(kind + random.random((splits, len(kind))), axis=1)
    training = np.ones(shuffled.shape, bool)
    np.put_along_axis(training, shuffled[:, 1::3], False, axis=1)
    return training


class ClinicalScreen(GeneSelector):
    """Keep every gene, and the clinical fields that pass a univariate Cox likelihood-ratio test.

    The terms of one field, such as `clinical:stage>=II` and `clinical:stage>=III`, are tested together.

    Parameters
    ----------
    alpha : float
        A field is kept if its p-value is below this, so 0 drops all of them.

    Attributes
    ----------
    p_values_ : dict
        Each field's p-value, or NaN if it doesn't vary.

    Examples
    --------
    >>> from lungsig.cohort.examples import survival_example
    >>> X, y = survival_example()
    >>> selector = ClinicalScreen().fit(X, y)
    >>> selector.p_values_["age"] < 0.05
    True
    """

    def __init__(self, alpha: float = 0.05) -> None:
        self.alpha = alpha

    def fit(self, X: Any, y: Any = None) -> Self:
        self.support_ = self._select(self._read_training(X), y)
        return self

    def _select(self, features: Features, y: Any) -> np.ndarray:
        check_alpha(self.alpha)
        survival = read_survival(y, len(features.values))
        fields: dict[str, list[int]] = {}
        for column in np.flatnonzero(features.clinical).tolist():
            term = features.names[column].removeprefix(CLINICAL_PREFIX)
            fields.setdefault(re.split(">?=", term)[0], []).append(column)
        kept = ~features.clinical
        self.p_values_ = {}
        for field, columns in fields.items():
            fit = fit_cox(features.values[:, columns], survival)
            freedom = np.isfinite(fit.covariance.diagonal()).sum()
            ratio = max(2 * (fit.log_likelihood - fit.null_log_likelihood), 0.0)
            self.p_values_[field] = float(chdtrc(freedom, ratio)) if freedom else np.nan
            kept[columns] = self.p_values_[field] < self.alpha
        return kept
