"""Learn how a platform measures genes, from expression alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lungsig.cohort.patients import Patients, once_per_patients
from lungsig.errors import InputError
from lungsig.scoring.cycles import are_undetected
from lungsig.scoring.model import Model
from lungsig.scoring.platform import (
    UNUSUAL_DISTANCE,
    Limits,
    Platform,
    log2_values,
    log_size_factor,
    normalise,
    reference_deviations,
    reference_logs,
)
from lungsig.scoring.scales import LOG_SCALES, NORMALISED_SCALES, Scale

# Fewer genes than this were picked for a purpose, so they may all move together and none is a reference.
# Logs are then taken as normalised already. Counts and Ct can't be, and still need their steadiest genes.
TARGETED_GENES = 100
# However narrow the patients' own range, a standard score within this is no outlier.
LEAST_LIMIT = 4.0
USUAL_SHARE = 0.985
# So many values stay in the processor's cache from one step of a calculation to the next.
VALUES_AT_ONCE = 2**18


class NotScorableError(InputError):
    """A cohort can't stand in for the platform that a model was trained on."""


def stability(values: np.ndarray, scale: Scale) -> np.ndarray:
    """Rate each gene as a reference: minus its spread under whole-transcriptome scaling, or -inf if unfit.

    A reference gene must be well expressed, so that it is still counted at a lower depth.
    """
    level = np.zeros(values.shape[1])
    for rows in _row_blocks(values):
        level += log2_values(values[rows], scale).sum(axis=0)
    level = (level / len(values)).astype(values.dtype)
    lowest, highest = values.min(axis=0), values.max(axis=0)
    usable = np.isfinite(level) & (log2_values(lowest, scale) != log2_values(highest, scale))
    if scale not in LOG_SCALES:
        usable &= lowest > 0
    elif scale == "ct":
        usable &= ~are_undetected(values).any(axis=0)
    rating = np.full(len(level), -np.inf)
    if usable.any():
        rated = np.flatnonzero(usable & (level >= np.median(level[usable])))
        rating[rated] = -_spread_about_medians(values, rated, level[rated], scale)
    return rating


def _spread_about_medians(values: np.ndarray, genes: np.ndarray, levels: np.ndarray, scale: Scale) -> np.ndarray:
    """Return each gene's standard deviation, once each patient's median excess over the `levels` is taken off."""
    sums, squares = np.zeros((2, len(genes)))
    for rows in _row_blocks(values):
        excess = log2_values(values[rows].take(genes, axis=1), scale) - levels
        # A thousand genes give the median as well as all of them do. Sorting them is quicker than `np.median`.
        ordered = np.sort(excess[:, :: 1 + len(genes) // 1000], axis=1)
        excess -= ordered[:, [(ordered.shape[1] - 1) // 2, ordered.shape[1] // 2]].mean(axis=1, keepdims=True)
        sums += excess.sum(axis=0)
        squares += np.einsum("ij,ij->j", excess, excess)
    return np.sqrt(np.maximum(squares / len(values) - (sums / len(values)) ** 2, 0))


@once_per_patients
def stability_in(patients: Patients, cohort: str) -> np.ndarray:
    """Rate every gene that one cohort measures."""
    return stability(patients.measured(cohort)[0], patients.scales[cohort])


def _row_blocks(values: np.ndarray) -> list[slice]:
    rows = max(1, VALUES_AT_ONCE // max(1, values.shape[1]))
    return [slice(first, first + rows) for first in range(0, len(values), rows)]


def reference_genes(stabilities: np.ndarray, most: int | None, scales: Sequence[Scale]) -> np.ndarray:
    """Return the positions of the stablest genes: at most a tenth of all, unless `most` is None."""
    wanted = most and min(most, 1 + len(stabilities) // 10)
    if len(stabilities) < TARGETED_GENES and all(scale in NORMALISED_SCALES for scale in scales):
        wanted = 0
    return np.argsort(-stabilities, kind="stable")[: np.isfinite(stabilities).sum()][:wanted]


def fit_platform(name: str, scale: Scale, values: np.ndarray, references: np.ndarray) -> Platform:
    """Fit on values of shape (patients, genes), in which `references` are the reference genes' positions."""
    return fit_and_standardise(name, scale, values, references, np.empty(values.shape, values.dtype))


def fit_and_standardise(
    name: str, scale: Scale, values: np.ndarray, references: np.ndarray, scores: np.ndarray
) -> Platform:
    """As `fit_platform`, and fill `scores` with what its `standardise` would give. The logs are taken only once."""
    varies = np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
    references = references[varies[references]]
    levels = np.nanmean(reference_logs(values[:, references].astype(np.float64), scale), axis=0)
    size_factors = log_size_factor(values[:, references], levels, scale)
    for rows in _row_blocks(values):
        scores[rows] = normalise(values[rows], size_factors[rows], scale)
    mean, counts = scores.mean(axis=0), np.full(len(varies), len(values), scores.dtype)
    gappy = np.flatnonzero(np.isnan(mean))
    gaps = np.isnan(scores[:, gappy])
    counts[gappy] = np.maximum(len(values) - gaps.sum(axis=0), 1)
    mean[gappy] = np.nansum(scores[:, gappy], axis=0) / counts[gappy]
    scores -= mean
    scores[:, gappy] = np.where(gaps, 0, scores[:, gappy])
    sd = np.sqrt(np.einsum("ij,ij->j", scores, scores) / counts)
    # A lone reference gene is constant once normalised, but for rounding.
    varies &= sd > 1e-4
    platform = Platform(name, scale, np.where(varies, mean, 0), np.where(varies, sd, np.inf), references, levels)
    scores /= platform.sd
    return platform


def with_limits(platform: Platform, values: np.ndarray) -> Platform:
    """Set limits well beyond the `values` that `platform` was fitted on."""
    scores = platform.standardise(values.astype(np.float64))
    deviation = 0.0
    if len(platform.references):
        deviation = reference_deviations(
            values[:, platform.references], platform.reference_levels, platform.scale
        ).max()

    def beyond(extreme: np.ndarray) -> np.ndarray:
        # Rounded, so that a model holds no patient's own value.
        return np.ceil(np.maximum(1.25 * extreme + 1, LEAST_LIMIT) * 2) / 2

    limits = Limits(
        lowest=-beyond(-scores.min(axis=0)),
        highest=beyond(scores.max(axis=0)),
        reference_deviation=float(np.ceil(1.5 * deviation + 0.5)),
        distance=max(UNUSUAL_DISTANCE, round(float(np.quantile(platform.distance(scores), USUAL_SHARE)), 1)),
        size_factor=max(1.0, float(np.ceil(2 * np.abs(platform.log_size_factor(values)).max()) / 2)),
    )
    return replace(platform, limits=limits)


def widened(platform: Platform, places: np.ndarray, genes: int) -> Platform:
    """Put a platform's genes at `places` among more, which it doesn't measure."""

    def widen(values: np.ndarray, otherwise: float) -> np.ndarray:
        wide = np.full(genes, otherwise, np.float64)
        wide[places] = values
        return wide

    limits = platform.limits
    return replace(
        platform,
        mean=widen(platform.mean, 0),
        sd=widen(platform.sd, np.inf),
        references=places[platform.references],
        weights=None if platform.weights is None else widen(platform.weights, 0),
        limits=limits and replace(limits, lowest=widen(limits.lowest, -1), highest=widen(limits.highest, 1)),
    )


def with_unrecorded(model: Model, patients: Patients) -> Model:
    """Let the model do without the fields that each cohort of `patients` doesn't record."""
    recorded = {field.name: patients.records(field.name) for field in model.fields if field.terms}
    # Strata choose the baseline risk or the recommendation, so no answer can do without them.
    needed = getattr(model.output, "strata", ())
    unrecorded = dict(model.unrecorded)
    for cohort, rows in patients.cohort_rows().items():
        if lacking := tuple(name for name in recorded if not recorded[name][rows[0]] and name not in needed):
            unrecorded[cohort] = lacking
    return replace(model, unrecorded=unrecorded)
