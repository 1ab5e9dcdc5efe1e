"""The Cox fit, with Efron's ties, strata, case weights and a ridge penalty."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from lungsig.cohort.arrays import Survival
from lungsig.errors import some
from lungsig.kernels.cox_likelihood import columns_of, curvature, hazard_at, risk_sets
from lungsig.kernels.cox_newton import newton
from lungsig.kernels.cox_score import score_statistics
from lungsig.scoring.fields import CLINICAL_PREFIX

# A normal prior with a standard deviation of 2.5 on a separating column's effect across its range.
SEPARATION_PENALTY = 2.5**-2


class SeparationWarning(UserWarning):
    """A column orders the events perfectly, so its hazard ratio is 0 or infinite."""


class CoxFit(NamedTuple):
    coef: np.ndarray
    covariance: np.ndarray  # the inverse of the penalised information
    log_likelihood: float  # without the penalty
    null_log_likelihood: float
    separated: np.ndarray  # (columns,), True where the likelihood rises without end, so that no estimate exists

    @property
    def converged(self) -> bool:
        return not self.separated.any()


def fit_cox(
    values: np.ndarray,
    survival: Survival,
    penalty: float | np.ndarray = 0,
    weights: np.ndarray | None = None,
    offset: np.ndarray | None = None,
) -> CoxFit:
    """Maximise the partial log likelihood less `0.5 * sum(penalty * coef**2)`.

    Degenerate data never raises. An unpenalised column that is constant, or a combination of earlier ones,
    gets a coefficient of 0 and NaN in the covariance. Separation gives a large, finite coefficient and
    `separated` marks it.

    Parameters
    ----------
    values : array of shape (patients, columns)
    penalty : float or array of shape (columns,)
    weights : array of shape (patients,), optional
        Case weights. A patient of weight 0 is left out.
    offset : array of shape (patients,), optional
        A part of each log hazard that is known, and not fitted.
    """
    sets = risk_sets(survival, weights)
    columns = columns_of(values, sets)
    known = np.zeros(len(sets.rows)) if offset is None else np.asarray(offset, np.float64)[sets.rows]
    fit = newton(columns, sets, np.full(len(columns), penalty, np.float64), known)
    covariance = fit.whitener.T @ fit.whitener
    dropped = fit.whitener.diagonal() == 0
    covariance[dropped] = covariance[:, dropped] = np.nan
    return CoxFit(fit.coef, covariance, fit.log_likelihood, fit.null_log_likelihood, fit.unsettled)


def fit_cox_finitely(
    values: np.ndarray, survival: Survival, penalty: float | np.ndarray = 0, offset: np.ndarray | None = None
) -> CoxFit:
    """Be `fit_cox`, but hold a separating column's weight in with a weak prior, so that no patient is immortal."""
    fit = fit_cox(values, survival, penalty, offset=offset)
    if fit.converged:
        return fit
    prior = SEPARATION_PENALTY * np.ptp(values, axis=0) ** 2
    return fit_cox(values, survival, penalty + fit.separated * prior, offset=offset)._replace(separated=fit.separated)


def separation_note(columns: Iterable[object]) -> str:
    named = some(str(column).removeprefix(CLINICAL_PREFIX) for column in columns)
    return (
        f"{named} separates the patients who had the event from the rest, so it has no hazard ratio. "
        "Leave it out, or merge its categories."
    )


def wald_p(coef: np.ndarray, se: np.ndarray) -> np.ndarray:
    return 2 * ndtr(-np.abs(coef / se))


def score_test(
    values: np.ndarray, survival: Survival, clinical: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Return the z of the score test for adding each column of `values` to the Cox model on `clinical`.

    A positive z means higher risk. A column that adds nothing, such as a constant one, gets 0.

    Parameters
    ----------
    values : array of shape (patients, genes), fastest in C order
    clinical : array of shape (patients, terms), possibly with no terms
    weights : array of shape (patients,), optional
        Case weights. A patient of weight 0 is left out.
    """
    sets = risk_sets(survival, weights)
    terms = columns_of(clinical, sets)
    fit = newton(terms, sets, np.zeros(len(terms)), np.zeros(len(sets.rows)))
    hazard = hazard_at(fit.coef @ terms, sets)
    basis, residual = fit.whitener @ terms, sets.observed - hazard.expected
    loadings = curvature(basis, sets, hazard)
    residual -= basis @ residual @ loadings  # Under separation the terms' own scores are not quite 0.
    return score_statistics(values, sets, hazard, residual, loadings)
