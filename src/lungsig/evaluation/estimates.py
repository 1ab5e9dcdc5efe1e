"""Figures with their 95% intervals."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

Z_95 = special.ndtri(0.975)


@dataclass(frozen=True)
class Estimate:
    """A figure, or None with a `note` that says why. `z` tests a regression effect against none."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    z: float | None = None
    note: str = ""

    def minus(self, amount: float) -> "Estimate":
        """Lower the figure and its lower limit. The upper one stays, since the amount is itself uncertain."""
        ends = {name: getattr(self, name) for name in ("value", "low")}
        return replace(self, **{name: end - amount for name, end in ends.items() if end is not None})


NOT_ESTIMABLE = Estimate(note="too few events, too little follow-up or too little variation to estimate")


class Effect(NamedTuple):
    """A regression coefficient. A `ratio` is reported as its exponential."""

    coef: float
    se: float
    ratio: bool = False


@dataclass
class Evaluation:
    """One variant's results under one protocol on one cohort."""

    protocol: str
    cohort: str
    metrics: dict[str, Estimate]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    note: str = ""


def point(value: float) -> Estimate:
    return Estimate(float(value)) if np.isfinite(value) else NOT_ESTIMABLE


def across_folds(values: np.ndarray) -> Estimate:
    """Average figures of shape (repeats, folds), with Nadeau and Bengio's interval.

    Training sets overlap, so the variance of the mean doesn't fall with the number of folds: their
    correction adds the ratio of test to training patients.
    """
    known = values[np.isfinite(values)]
    if len(known) < max(2, values.size / 2):
        return NOT_ESTIMABLE
    variance = known.var(ddof=1) * (1 / len(known) + 1 / (values.shape[1] - 1))
    margin = special.stdtrit(len(known) - 1, 0.975) * np.sqrt(variance)
    return Estimate(float(known.mean()), float(known.mean() - margin), float(known.mean() + margin))


def across_resamples(values: np.ndarray) -> Estimate:
    """Take the first figure as the estimate, and the percentiles of the others, its bootstrap copies."""
    copies = values[1:][np.isfinite(values[1:])]
    if not np.isfinite(values[0]) or len(copies) < len(values) / 2:
        return NOT_ESTIMABLE
    return Estimate(float(values[0]), *np.percentile(copies, [2.5, 97.5]).tolist())


def across_repeats(effects: Sequence[Effect], inflation: float = 1.0) -> Estimate:
    """Average an effect over repeats, which reuse the same patients and so don't narrow its interval."""
    coef, se = np.mean([effect[:2] for effect in effects], axis=0)
    se *= np.sqrt(inflation)
    ends = coef + np.array([0, -Z_95, Z_95]) * se
    if not (se > 0 and np.abs(ends).max() < 50):
        return NOT_ESTIMABLE
    value, low, high = (np.exp(ends) if effects[0].ratio else ends).tolist()
    return Estimate(value, low, high, z=float(coef / se))


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Divide, with NaN where there is nothing to divide by."""
    return numerator / np.where(denominator > 0, denominator, np.nan)
