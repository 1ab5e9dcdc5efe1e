"""Numbers that can be read, but don't mean what they seem to: a wrong scale, sign or decimal point."""

import re
import warnings
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from lungsig.errors import InputError, some
from lungsig.intake.notes import counted
from lungsig.intake.readers.matrix import Matrix
from lungsig.intake.scale_detection import LARGEST_LOG, detect_scale, sampled_rows
from lungsig.scoring.cycles import HIGHEST_MEDIAN_CT, LOWEST_MEDIAN_CT
from lungsig.scoring.scales import LOG_SCALES, Scale

# A negative amount is a remnant of batch correction if it is this small beside the largest values.
LARGEST_REMNANT_SHARE = 0.01
FEWEST_TO_TELL = 8
# No qPCR panel is larger, while an array's background can lie as narrowly as Ct does.
LARGEST_PANEL = 2_000
# After a minus, as in 40-Ct, higher is more RNA. CT in capitals is more often a scan.
_NAMES_CYCLES = re.compile(
    r"(?<![^\W_])(?<![\u2206\u2212-])((?i:([δ\u2206d]|delta[ _.-]?){1,2} ?c[tq])|C[tq])(?![A-Za-z])"
)


def with_amounts_checked(matrix: Matrix, given: Scale | None, place: object) -> Matrix:
    """Refuse counts that were plainly written with points between thousands, and floor slightly negative amounts."""
    if matrix.scale or matrix.log10:
        return matrix
    if given in (None, "counts") and _may_be_thousands(matrix.values) and _thousands_fit(matrix.values) > 0:
        raise _thousands_question(matrix, place, "Its whole numbers show that the points stand between thousands")
    return _floored(matrix, given)


def amounts_need_no_check(values: np.ndarray) -> bool:
    """Tell from some features, which hold any negative values, that `with_amounts_checked` has nothing to do."""
    return bool(_rule_out_thousands(values).any(axis=1).all() and not (values < 0).any())


def check_scale_is_plain(matrix: Matrix, given: Scale | None, place: object) -> None:
    """Ask, where the scale is in doubt and a wrong guess would pass unnoticed."""
    if given not in (None, "counts") or matrix.scale or matrix.log10:
        return
    detected = given or detect_scale(matrix.values)
    if detected == "ct":
        low, high = np.nanpercentile(matrix.values, [5, 95])
        raise InputError(
            f"The values of {place} look like qPCR's Ct: most lie between {low:.1f} and {high:.1f}. If they are, and "
            "higher is less RNA, pass --scale ct. If higher is more RNA, pass --scale log2, linear or counts."
        )
    cycles = matrix.features[_genes_like_ct(matrix.values)]
    if given is None and len(cycles) >= max(3, len(matrix.features) / 4):
        raise InputError(
            f"In {place}, the values of {some(cycles, 3)} look like qPCR's Ct, though others don't. If they are, keep "
            "only the Ct, write Undetermined for undetected wells, and pass --scale ct. "
            "If higher is more RNA, pass --scale log2 or linear."
        )
    said = _NAMES_CYCLES.search(f"{matrix.title} {matrix.heading} {PurePath(str(place)).name}")
    if said and detected in LOG_SCALES:
        raise InputError(
            f"The name or description of {place} says {said[0]!r}, but its values could be logarithms too. "
            "If higher is less RNA, pass --scale delta-ct or ct. If higher is more RNA, pass --scale log2."
        )
    if detected not in LOG_SCALES and _may_be_thousands(matrix.values) and _thousands_fit(matrix.values) >= 0:
        raise _thousands_question(matrix, place, "No value is under 1 or over 999, so they could all be counts")


def _genes_like_ct(values: np.ndarray) -> np.ndarray:
    """Mark the genes whose values keep within a few cycles, as no amounts of that size do."""
    if values.shape[1] > LARGEST_PANEL:
        return np.zeros(values.shape[1], bool)
    values = sampled_rows(values)
    like = np.mean((values >= LOWEST_MEDIAN_CT) & (values <= HIGHEST_MEDIAN_CT), axis=0) > 0.5
    like &= (values != np.rint(values)).mean(axis=0) > 0.5
    if len(values) < FEWEST_TO_TELL or not like.any():
        return np.zeros_like(like)
    low, median, high = pd.DataFrame(values[:, like]).quantile([0.25, 0.5, 0.75]).to_numpy()
    like[like] = high - low < median / 6
    return like


def _floored(matrix: Matrix, given: Scale | None) -> Matrix:
    values = matrix.values
    if given in LOG_SCALES or not np.fmin.reduce(values, axis=None) < 0:
        return matrix
    if given is None and detect_scale(values) in LOG_SCALES:
        return matrix
    largest = np.nanpercentile(sampled_rows(values), 99)
    # A whole number such as -1 or -999 is more likely a code for a missing value, which validation refuses.
    remnants = (values < 0) & (values > -max(1, LARGEST_REMNANT_SHARE * largest)) & (values != np.rint(values))
    if not remnants.any() or not largest > LARGEST_LOG:
        return matrix
    note = (
        f"Took {counted(remnants.sum(), 'slightly negative value')} as 0 (the lowest is {values[remnants].min():g}), "
        "since batch correction leaves such amounts."
    )
    return replace(matrix, values=np.where(remnants, 0, values), notes=(*matrix.notes, note))


def _may_be_thousands(values: np.ndarray) -> bool:
    """Whether all could be counts under a million, read as decimals: 431 as it is, and 195.465 for 195,465."""
    values = sampled_rows(values)
    values = values[~np.isnan(values)]
    fractional = values[values != np.rint(values)].astype(np.float64)
    if len(fractional) < FEWEST_TO_TELL or _rule_out_thousands(values).any():
        return False
    return bool(np.mean(np.rint(1_000 * fractional) % 10 > 0) > 0.6)


def _rule_out_thousands(values: np.ndarray) -> np.ndarray:
    """Mark the values that no count with a point between its thousands is read as."""
    thousandths = 1_000 * values.astype(np.float64)
    # Single precision keeps such a number to within a twentieth of its last digit.
    return (values >= 1_000) | ((values < 1) & (values != 0)) | (np.abs(thousandths - np.rint(thousandths)) >= 0.05)


def _thousands_fit(values: np.ndarray) -> float:
    """Tell how much better whole numbers fit their gene's other values as thousands, or 0 without any."""
    whole = values == np.rint(values)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # A gene may have whole numbers alone.
        usual = np.nanmedian(np.where(whole, np.nan, values), axis=0)
    ratios = (values / usual)[whole & (values > 0)]
    ratios = np.log10(ratios[~np.isnan(ratios)])
    # As decimals the ratios would lie near 1, and as thousands somewhat under 1,000.
    return float(np.median(ratios) - 1) if ratios.size else 0.0


def _thousands_question(matrix: Matrix, place: object, why: str) -> InputError:
    sample, feature = np.argwhere(matrix.values % 1 > 0)[0]
    value = float(matrix.values[sample, feature])
    return InputError(
        f"{place}, sample {matrix.samples[sample]}, feature {matrix.features[feature]}: {value:.3f} could be "
        f"{1_000 * value:,.0f} or a decimal. {why}. Save numbers without thousands separators or, if these are "
        "decimals, pass --scale linear."
    )
