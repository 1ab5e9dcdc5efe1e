"""From qPCR's wells to one Ct for each sample and gene."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from lungsig.errors import InputError, some
from lungsig.intake.notes import counted
from lungsig.intake.patient_ids import among, spelled_as
from lungsig.intake.readers.matrix import Matrix
from lungsig.intake.scale_detection import sampled_rows
from lungsig.scoring.cycles import (
    EARLIEST_CT,
    LAST_CYCLE,
    LATEST_CT,
    LOWEST_MEDIAN_CT,
    UNDETECTED,
    are_possible,
    are_undetected,
    look_like_ct,
)
from lungsig.scoring.scales import CYCLE_SCALES, Scale

# Replicates of a good reaction lie within half a cycle of each other.
WIDEST_REPLICATES = 1.0
FEWEST_REPLICATED_TO_TELL = 10
LEAST_POSSIBLE_SHARE = 0.9

_CT = r"(raw|mean|avg|average)?[ _.]*(c[tq\u0442]|crt)[ _.]*(values?|mean)?"
_DELTA_CT = rf"([δ\u2206d]|delta[ _.-]?){{1,2}} ?{_CT}"
_CT_AFFIX = r"(?i)^c[tq][ _.]+|[ _.]+\(?c[tq]\)?$"
# R's make.names turns a minus into a point, so no point may stand before the delta.
_DELTA_AFFIX = rf"(?i)^{_DELTA_CT}[ _.]+|(?<!neg)(?<!negative)(?<!minus)[ _]\(?{_DELTA_CT}\)?$"
_REPLICATE = r"(?i)([ _.-]*\(?rep(licate)?[ _.]?\d\)?|[ _.-]+\(?r?\d\)?|[ _.-]+[a-d])$"
_CONTROL = r"(?i)(ntc|nrt|no[ _-]?(rt|template)( control)?|-rt|water|h2o|blank)([ _.-]*\d+)?"


def with_cycles_read(matrix: Matrix, given: Scale | None, known: pd.Index, place: object) -> Matrix:
    """If the values are qPCR's, read the undetected wells and average the replicates. The matrix may lie either way.

    Its scale is set only where the user or the file names it, and not where the values merely look like Ct.
    """
    if given and given not in CYCLE_SCALES:
        return matrix
    scale = given or matrix.scale or _stated_scale(matrix, known)
    if not (scale in CYCLE_SCALES or (scale is None and look_like_ct(sampled_rows(matrix.values)))):
        return matrix
    if given and matrix.scale not in (None, given):
        raise InputError(f"{place} gives {matrix.scale} values, not {given}. Leave out --scale.")
    heading = rf"(.+[ _.])?{_CT}" if matrix.features.has_duplicates and len(matrix.samples) < 5 else _CT
    columns = [name for name in matrix.samples if re.fullmatch(heading, name, re.IGNORECASE)]
    if columns and not matrix.samples.isin(known).any():
        raise InputError(
            f"{place} seems to have a row for each well, with its Ct in the column {columns[0]!r}. "
            "Call that column Ct, the one of patients' ids Sample, and that of genes Target."
        )
    relative = scale == "delta-ct"
    if not relative:
        _check_are_ct(matrix.values, place)
    cycles = _without_controls(_with_undetected(matrix, relative), known)
    cycles = _averaged(replace(cycles, scale=scale), known, relative, place)
    if scale is None and not matrix.unreadable and cycles.values.shape == matrix.values.shape:
        return matrix  # These may yet be small amounts, whose 0 or 45 must not become the last cycle.
    return cycles


def may_be_cycles(matrix: Matrix, known: pd.Index) -> bool:
    """Tell from some features, with a wide margin, whether `with_cycles_read` might take the whole for qPCR's."""
    measured = matrix.values[matrix.values > 0]
    if _stated_scale(matrix, known) or not measured.size:
        return True
    return bool(_possible_share(measured) > 0.75 and np.mean(measured >= LOWEST_MEDIAN_CT) > 0.25)


def without_failed_samples(matrix: Matrix) -> Matrix:
    """Blank a sample in which most of the genes that others show didn't amplify. Its cycles would pass for biology."""
    if matrix.scale != "ct":
        return matrix
    undetected = are_undetected(matrix.values)
    usual = undetected.mean(axis=0) < 0.5
    failed = undetected[:, usual].sum(axis=1) > max(usual.sum() / 2, 2)
    if not failed.any():
        return matrix
    note = f"Most genes didn't amplify in {some(matrix.samples[failed])}, whose values are taken as missing."
    return replace(matrix, values=np.where(failed[:, None], np.nan, matrix.values), notes=(*matrix.notes, note))


def _stated_scale(matrix: Matrix, known: pd.Index) -> Scale | None:
    if re.fullmatch(_DELTA_CT, matrix.heading, re.IGNORECASE):
        return "delta-ct"
    if re.fullmatch(_CT, matrix.heading, re.IGNORECASE):
        # A heading that was left over in a sheet's corner doesn't make cycles of counts.
        too_late = (matrix.values > LATEST_CT) & ~are_possible(matrix.values)
        return None if too_late.mean() > 0.25 else "ct"
    affixes = {_affix_of(labels, known) for labels in (matrix.samples, matrix.features)}
    if _DELTA_AFFIX in affixes:
        return "delta-ct"
    if _CT_AFFIX in affixes:
        return "ct" if _possible_share(matrix.values) >= LEAST_POSSIBLE_SHARE else None
    # Other assays write ND or "not detected" too.
    if any(re.match(r"undetermined|no ?c[tq]", text, re.IGNORECASE) for text in set(matrix.unreadable.values())):
        return "ct" if _possible_share(matrix.values) >= LEAST_POSSIBLE_SHARE else None
    return None


def _affix_of(labels: pd.Index, known: pd.Index) -> str | None:
    """The pattern that all have, as TP53_Ct or TP53_dCt do, unless they are patients who happen to be called so."""
    for affix in (_DELTA_AFFIX, _CT_AFFIX):
        if all(re.search(affix, label) for label in labels):
            return None if _has_patients(labels, known) else affix
    return None


def _has_patients(labels: pd.Index, known: pd.Index) -> bool:
    return bool(among(spelled_as(labels.unique(), known), known).any())


def _possible_share(values: np.ndarray) -> float:
    return are_possible(values).sum() / max(np.count_nonzero(~np.isnan(values)), 1)


def _check_are_ct(values: np.ndarray, place: object) -> None:
    numbers = values[~np.isnan(values)]
    # Even after pre-amplification, most Ct come later than this.
    if numbers.size and (_possible_share(numbers) < LEAST_POSSIBLE_SHARE or np.median(numbers) < 8):
        raise InputError(
            f"{place} should hold Ct, which lie between {EARLIEST_CT:g} and {LATEST_CT:g}, but its values run from "
            f"{numbers.min():g} to {numbers.max():g}. If the reference genes' Ct was taken off, pass --scale delta-ct "
            "where higher is less RNA, or --scale log2 where higher is more. Otherwise name their scale with --scale."
        )


def _with_undetected(matrix: Matrix, relative: bool) -> Matrix:
    """An undetected well has the last cycle. As a delta Ct, which has no last cycle, it is missing."""
    words = {text for text in set(matrix.unreadable.values()) if re.match(UNDETECTED, text, re.IGNORECASE)}
    undetected = [cell for cell, text in matrix.unreadable.items() if text in words]
    unreadable = {cell: text for cell, text in matrix.unreadable.items() if text not in words}
    if relative:
        return replace(matrix, unreadable=unreadable)
    values = matrix.values.copy()
    impossible = ~are_possible(values) & ~np.isnan(values)
    for row, column in np.argwhere(impossible):
        unreadable[matrix.samples[row], matrix.features[column]] = f"{values[row, column]:g} (no possible Ct)"
    values[are_undetected(values)] = LAST_CYCLE
    if undetected:
        # Replicates share their names, so any empty one of that name is taken, which changes no mean.
        (rows, samples), (columns, features) = matrix.samples.factorize(), matrix.features.factorize()
        marked = np.zeros((len(samples), len(features)), bool)
        in_samples, in_features = zip(*undetected, strict=True)
        marked[samples.get_indexer(in_samples), features.get_indexer(in_features)] = True
        values[marked[np.ix_(rows, columns)] & np.isnan(values)] = LAST_CYCLE
    values[impossible] = np.nan
    return replace(matrix, values=values, unreadable=unreadable)


def _without_controls(matrix: Matrix, known: pd.Index) -> Matrix:
    rows, columns = (
        np.asarray(labels.str.fullmatch(_CONTROL), bool) & ~among(labels, known)
        for labels in (matrix.samples, matrix.features)
    )
    return matrix.without(rows, columns, "control", "without a template")


def _averaged(matrix: Matrix, known: pd.Index, relative: bool, place: object) -> Matrix:
    """Take the mean of the replicates that amplified, since one failed well would move a mean by many cycles."""
    sample_of = _plain_names(matrix.samples, matrix.features, known)
    feature_of = _plain_names(matrix.features, matrix.samples, known)
    rows, samples = matrix.samples.map(sample_of).factorize()
    columns, features = matrix.features.map(feature_of).factorize()
    cells, wells = (rows[:, None] * len(features) + columns).ravel(), matrix.values.ravel()
    undetected = (wells == LAST_CYCLE) & (not relative)
    detected = ~np.isnan(wells) & ~undetected
    size = len(samples) * len(features)
    replicates = np.bincount(cells[detected], minlength=size)
    means = np.bincount(cells[detected], wells[detected], size) / np.where(replicates, replicates, np.nan)
    never_detected = (np.bincount(cells[undetected], minlength=size) > 0) & (replicates == 0)
    means[never_detected] = LAST_CYCLE

    notes = list(matrix.notes)
    if matrix.scale:
        notes.append(f"The values are qPCR's {'delta ' if relative else ''}Ct: higher is less RNA.")
    if (replicates > 1).any():
        notes.append(f"Took the mean of the replicates that amplified, for {counted((replicates > 1).sum(), 'value')}.")
        earliest, latest = np.full(size, np.inf, wells.dtype), np.full(size, -np.inf, wells.dtype)
        np.minimum.at(earliest, cells[detected], wells[detected])
        np.maximum.at(latest, cells[detected], wells[detected])
        if (apart := np.flatnonzero(latest - earliest > WIDEST_REPLICATES)).size:
            pairs = [f"{samples[cell // len(features)]} {features[cell % len(features)]}" for cell in apart]
            mostly = len(apart) > max(FEWEST_REPLICATED_TO_TELL, (replicates > 1).sum() / 2)
            if mostly and _has_patients(samples.append(features), known):
                raise InputError(
                    f"In {place}, most wells that pass for replicates lie over {WIDEST_REPLICATES:g} cycle apart "
                    f"({some(pairs, 3)}), as those of a tumour and its normal tissue would. Keep one sample of each "
                    "patient or, if these are replicates, give their mean."
                )
            notes.append(f"Replicates lie over {WIDEST_REPLICATES:g} cycle apart for {some(pairs, 3)}: check them.")
    if never_detected.any():
        notes.append(f"Took {counted(never_detected.sum(), 'undetected value')} as cycle {LAST_CYCLE:g}.")
    return replace(
        matrix.with_features(~pd.Index(columns).duplicated()),
        samples=samples,
        features=features,
        values=means.reshape(len(samples), -1).astype(np.float32),
        unreadable={
            (sample_of[sample], feature_of[feature]): text
            for (sample, feature), text in matrix.unreadable.items()
            if sample in sample_of and feature in feature_of
        },
        notes=tuple(notes),
    )


def _plain_names(labels: pd.Index, other_axis: pd.Index, known: pd.Index) -> dict[str, str]:
    """Map TP53_Ct, tp53 and TP53_2 to TP53, and a replicate such as P01_2 or P01 rep2 to its patient."""
    labels = labels.unique()
    names = labels.str.replace(affix, "", regex=True) if (affix := _affix_of(labels, known)) else labels
    stems = names.str.replace(_REPLICATE, "", regex=True)
    if not stems.equals(names):
        distinct = stems.unique()
        of_patients = stems.isin(distinct[among(spelled_as(distinct, known), known)])
        if not of_patients.any() and _nearly_all_repeat(stems) and _has_patients(other_axis, known):
            names = stems
        else:
            names = names.where(among(spelled_as(names, known), known) | ~of_patients, stems)
    # Of spellings that differ only in case, a patient's own is best, and then capitals.
    best = {name.casefold(): name for name in sorted(names, key=lambda name: (name not in known, name), reverse=True)}
    return {label: name if name in known else best[name.casefold()] for label, name in zip(labels, names, strict=True)}


def _nearly_all_repeat(stems: pd.Index) -> bool:
    """Tell a panel in duplicate or triplicate from one that has a family such as NKX2-1 and NKX2-2."""
    sizes = stems.value_counts()
    return len(sizes) >= 3 and sizes.between(2, 4).mean() >= 0.8
