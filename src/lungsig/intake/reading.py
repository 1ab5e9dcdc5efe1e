"""From a user's files to a cohort."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from lungsig.cohort.cohort import Cohort
from lungsig.errors import InputError, some
from lungsig.intake.clinical import clean
from lungsig.intake.clinical_columns import NAMES, OUTCOME_PARTS, further_endpoint
from lungsig.intake.clinical_dates import DateOrder
from lungsig.intake.clinical_notes import Understood, describe, understood
from lungsig.intake.clinical_outcomes import outcome_names
from lungsig.intake.clinical_visits import one_row_each
from lungsig.intake.expression import (
    as_counts,
    in_base_two,
    read_expression,
)
from lungsig.intake.features import gene_of_each_feature
from lungsig.intake.footing import check_scale_is_plain
from lungsig.intake.gene_names import merge_features
from lungsig.intake.identity import check_sex
from lungsig.intake.notes import counted, left_out
from lungsig.intake.orientation import link
from lungsig.intake.readers.cells import why_no_number
from lungsig.intake.readers.files import Source
from lungsig.intake.readers.matrix import Matrix
from lungsig.intake.readers.tables import TEXT
from lungsig.intake.records import Records, excluded, read_records, without_repeats
from lungsig.intake.reference_genes import with_reference_genes
from lungsig.intake.remembered import features_by_gene, reading_of
from lungsig.intake.scale_detection import detect_scale
from lungsig.scoring.scales import LOG_SCALES, Scale
from lungsig.scoring.spellings import bare

PROBES_ADVICE = "The features are probes. To get genes, pass the platform's table as --annotation."


def read_cohort(
    name: str,
    clinical: Source | Sequence[Source],
    expression: Source | None = None,
    annotation: Source | None = None,
    columns: Mapping[str, str] = {},
    scale: Scale | None = None,
    randomised: bool = False,
    *,
    recode: Mapping[str, Mapping[str, str]] = {},
    exclude: Mapping[str, Sequence[str]] = {},
    dates: DateOrder | None = None,
    log10: bool = False,
    cdf: Path | None = None,
    gene_index: Path | None = None,
    logged_counts: bool = False,
    reference_genes: Sequence[str] = (),
    fields: list[Understood] | None = None,
) -> Cohort:
    """Read a cohort. What can't be read is refused; what only looks wrong is kept for validation.

    Parameters
    ----------
    clinical : a file, or several, of which the first lists the patients
    columns : the file's column for each of ours, or "" for none
    scale : the scale of the values, if it is not to be detected
    recode : for each of our columns, what to read in place of which values
    exclude : for each of the file's columns, the values whose rows are left out
    log10 : whether the values are logarithms to base 10
    cdf : the chip's layout, for CEL files
    gene_index : the table that `gene_names.index_gene_table` made, to bring symbols up to date
    logged_counts : whether the values are log2(count + 1), as Xena's are, to be stored as the counts
    reference_genes : the genes to normalise each sample to, in place of any that the file marks
    fields : a list that gets what was understood of each clinical field
    """
    records = read_records(clinical, columns, recode)
    text = records.columns.table
    if (nameless := np.flatnonzero(text.index == "")).size:
        raise InputError(
            f"{records.columns.place} has no patient's id in rows {some(nameless + 1)} below its header. "
            "Add the ids, or remove those rows."
        )
    notes: list[str] = []
    kept = records.tumour.copy()
    notes += left_out(text.index[~kept], "row", "normal tissue, or a further sample of a patient")
    unwanted = excluded(records.columns, exclude)
    notes += left_out(text.index[kept & unwanted], "row", "excluded")
    kept &= ~unwanted

    values, reference, about_values = None, None, list[str]()
    features: dict[str, tuple[str, ...]] = {}
    housekeeping: tuple[str, ...] = ()
    if expression is not None:
        matrix, reference = read_expression(expression, records, cdf, scale=scale)
        matrix = _patients_only(matrix, records, kept, expression, about_values)
        if cdf and reference is None:
            raise InputError(f"{expression} holds no CEL files. Leave out --cdf.")
        if log10 and not matrix.log10:
            about_values.append("The file doesn't say that it is log10, so `predict` needs --log10 too.")
        measured = text.index.isin(matrix.samples)
        if records.whole_project:
            notes += left_out(text.index[kept & ~measured], "patient", "in the project, but not measured")
            kept &= measured
        elif (kept & ~measured).any():
            about_values.append(f"There is no expression for {some(text.index[kept & ~measured])}.")
        check_scale_is_plain(matrix, scale, expression)
        housekeeping = matrix.housekeeping
        if logged_counts:
            matrix = as_counts(matrix)
        values, scale, features = _genes(in_base_two(matrix, log10), annotation, gene_index, scale, about_values)
    elif annotation or cdf or scale or log10:
        raise InputError("--annotation, --cdf, --scale and --log10 describe expression values. Pass --expression too.")
    if not kept.any():
        raise InputError(f"No patient of {records.columns.place} is left. {' '.join(notes)}")

    records.columns.table = text[kept]
    table = clean(records.columns, dates)
    table = one_row_each(table, records.columns.place, notes) if records.has_visits else without_repeats(table)
    if fields is not None:
        fields += understood(records.columns, table)
    if values is not None and len(mixed := _clinical_among(values.columns, records)):
        raise InputError(
            f"{expression} holds the clinical column {some(mixed)}, which must not pass for a gene. "
            "Save the genes in a file of their own, without any clinical column."
        )
    if len(table) < kept.sum() and not records.has_visits:
        notes.append(f"Merged {counted(kept.sum() - len(table), 'row')} that repeated another exactly.")
    notes = [
        f"Read {counted(table.index.nunique(), 'patient')}.",
        *notes,
        *describe(records.columns, table),
        *about_values,
    ]
    reading = reading_of(records.columns, features, log10 and not matrix.log10)
    cohort = Cohort(
        name, table, values, scale, randomised=randomised, rma_reference=reference, reading=reading, notes=tuple(notes)
    )
    cohort = with_reference_genes(cohort, reference_genes, housekeeping, gene_index)
    return replace(cohort, notes=(*cohort.notes, *check_sex(cohort)))


def _clinical_among(genes: pd.Index, records: Records) -> pd.Index:
    """The features that are called as something is that a study predicts or adjusts for."""
    parts = ("age", "sex", "stage", "grade", "chemo")
    used = [name for part, name in records.columns.used.items() if part in (*OUTCOME_PARTS, *parts)]
    # An endpoint's bare initials can be a gene's, as EFS is.
    further = {part: name for part, name in records.columns.used.items() if further_endpoint(part)}
    used += [name for name in [*further, *further.values()] if len(name) > 4]
    usual = [name for part in parts for name in NAMES[part].split()]
    clinical = {*map(bare, [*used, *OUTCOME_PARTS]), *usual, *outcome_names()}
    plain = genes.astype(TEXT).str.lower().str.replace(r"[^\pL\pN]+", "", regex=True)
    return genes[plain.isin(clinical)]


def _patients_only(matrix: Matrix, records: Records, kept: np.ndarray, path: Source, notes: list[str]) -> Matrix:
    """Keep the samples of the `kept` rows in their order, and then those that no row mentions."""
    samples, tumour, ids = link(matrix, records, path, notes)
    notes += matrix.notes
    notes += left_out(samples[~tumour], "sample", "not a primary tumour, or a further one of a patient")
    rows = pd.Series(np.flatnonzero(kept), ids[kept])
    row = rows[~rows.index.duplicated()].reindex(samples).to_numpy()
    used = tumour & (~np.isnan(row) | ~samples.isin(ids))

    # A column that is text throughout describes the rows. Text among numbers is a mistake.
    features = np.ones(len(matrix.features), bool)
    if matrix.unreadable:
        empty = np.isnan(matrix.values)
        # A number such as 1,040, which could be read two ways, is no text.
        words = [place for place, cell in matrix.unreadable.items() if not cell.endswith(" (?)")]
        texts = [Counter(place[axis] for place in words) for axis in (0, 1)]
        described = empty.all(axis=1) & np.isnan(row) & matrix.samples.isin(texts[0])
        used &= ~described
        features = ~(empty.all(axis=0) & np.array([texts[1][name] > used.sum() / 2 for name in matrix.features]))
        notes += left_out([*matrix.samples[described], *matrix.features[~features]], "field", "all text")
        samples_used, features_used = set(matrix.samples[used]), set(matrix.features[features])
        for (sample, feature), cell in matrix.unreadable.items():
            if sample in samples_used and feature in features_used:
                raise InputError(f"{path}, sample {sample}, feature {feature}: {why_no_number(cell)}.")
    if (strangers := used & np.isnan(row)).any():
        notes.append(f"There is no clinical row for {some(samples[strangers])}.")

    patients = samples.where(np.isnan(row), records.columns.table.index[np.nan_to_num(row).astype(int)])
    order = np.flatnonzero(used)[np.argsort(row[used], kind="stable")]
    values = matrix.values if np.array_equal(order, np.arange(len(samples))) else matrix.values[order]
    matrix = replace(matrix, samples=patients[order], values=values).with_features(features)
    if not np.isfinite(matrix.values[:1]).any() and not np.isfinite(matrix.values).any():
        raise InputError(f"{path} has no expression values for these patients. Check the file.")
    return matrix


def _genes(
    matrix: Matrix, annotation: Source | None, gene_index: Path | None, scale: Scale | None, notes: list[str]
) -> tuple[pd.DataFrame, Scale, dict[str, tuple[str, ...]]]:
    arrays = bare(matrix.heading).startswith(("idref", "probe"))
    detected = matrix.scale or detect_scale(matrix.values, arrays)
    if matrix.log10:
        if (scale or detected) not in LOG_SCALES:
            raise InputError(f"The values can't be both log10 and {scale or detected}. Check --log10 and --scale.")
        notes.append("Converted the values from log10 to log2.")
    names, about_names = gene_of_each_feature(matrix, annotation, gene_index)
    values, genes = merge_features(matrix.values, names, matrix.transcripts)
    table = pd.DataFrame(values, matrix.samples.rename("patient"), genes, copy=False)
    table = without_repeats(table)
    probes = arrays and annotation is None and matrix.symbols is None
    how = "detected; --scale overrides it" if scale is None else "as given"
    doubt = "" if scale in (None, detected) else f", though they look like {detected}"
    notes += [
        f"Read {counted(len(genes), 'probe' if probes else 'gene')}, on the {scale or detected} scale ({how}{doubt}).",
        *about_names,
    ]
    if probes:
        notes.append(PROBES_ADVICE)
    if len(genes) < (features := np.sum(names != "")):
        merged = "sum" if matrix.transcripts else "mean"
        notes.append(f"Took the {merged} where features share a gene, which made {len(genes):,} of {features:,}.")
    if table.index.has_duplicates:
        notes.append(f"Several samples that differ are called {some(table.index[table.index.duplicated()].unique())}.")
    if missing := int(np.count_nonzero(np.isnan(values))):
        notes.append(f"The expression table lacks {counted(missing, 'value')}.")
    return table, scale or detected, features_by_gene(matrix.features, names)
