"""What follows from a fitted Cox model: residuals, the baseline hazard and a test of proportional hazards.

`risk` is the linear predictor, of shape (patients,).
"""

import numpy as np

from lungsig.cohort.arrays import Survival
from lungsig.kernels.algebra import whiten
from lungsig.kernels.cox_likelihood import columns_of, curvature, hazard_at, risk_sets
from lungsig.kernels.cox_newton import REDUNDANT
from lungsig.stats.censoring import survival_just_before
from lungsig.stats.cox import CoxFit


def martingale_residuals(risk: np.ndarray, survival: Survival) -> np.ndarray:
    """Return each patient's observed less expected events."""
    sets = risk_sets(survival)
    residuals = np.zeros(len(risk))
    residuals[sets.rows] = sets.observed - hazard_at(np.asarray(risk, np.float64)[sets.rows], sets).expected
    return residuals


def baseline_hazard(risk: np.ndarray, survival: Survival, times: np.ndarray) -> np.ndarray:
    """Return the cumulative hazard at `times` of a patient whose risk is 0, with all strata pooled."""
    sets = risk_sets(survival._replace(strata=np.zeros_like(survival.strata)))
    hazard = hazard_at(np.asarray(risk, np.float64)[sets.rows], sets)
    events = np.flatnonzero(sets.observed)[::-1]
    cumulative = np.cumsum(np.r_[0.0, hazard.inverse[events] * np.exp(-hazard.shift[events])])
    return cumulative[np.searchsorted(survival.time[sets.rows[events]], times, side="right")]


def proportional_hazards_test(values: np.ndarray, survival: Survival, fit: CoxFit) -> tuple[np.ndarray, float]:
    """Test whether the effects in an unpenalised `fit` drift with time, as R's `cox.zph` does.

    This is the score test for adding each column times the Kaplan-Meier curve. It returns a chi-square
    per column, on one degree of freedom, and one for all, on as many as there are columns with a figure.
    What can't be tested is NaN.
    """
    fitted = np.flatnonzero(np.isfinite(fit.covariance.diagonal()))
    sets = risk_sets(survival)
    columns = columns_of(values, sets)[fitted]
    eta = fit.coef[fitted] @ columns
    clock = survival_just_before(survival.time, survival.event)
    clock = (clock - clock[survival.event].sum() / max(survival.event.sum(), 1))[sets.rows]

    # Multiplying a column by a function of time multiplies each event's term in the derivatives by it.
    timed = [sets._replace(observed=sets.observed * clock**n, shared=sets.shared * clock**n) for n in range(3)]
    hazards = [hazard_at(eta, weighted) for weighted in timed]
    plain, mixed, squared = (curvature(columns, *pair) @ columns.T for pair in zip(timed, hazards, strict=True))
    drift = columns @ (timed[1].observed - hazards[1].expected)
    explained = whiten(plain, np.zeros(len(fitted))) @ mixed
    variance = squared - explained.T @ explained

    floor = REDUNDANT * plain.diagonal()
    testable = variance.diagonal() > floor
    per_column = np.full(len(fit.coef), np.nan)
    per_column[fitted[testable]] = drift[testable] ** 2 / variance.diagonal()[testable]
    overall = np.sum((whiten(variance, floor) @ drift) ** 2) if testable.any() else np.nan
    return per_column, float(overall)
