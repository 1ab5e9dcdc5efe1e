"""From a user's files to a table of patients to score."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from lungsig.cohort.endpoints import outcomes_among
from lungsig.intake.clinical import clean, numbers_or_text
from lungsig.intake.clinical_visits import one_row_each
from lungsig.intake.expression import (
    LOG2_OF_10,
    RmaReference,
    in_base_two,
    read_expression,
)
from lungsig.intake.features import gene_of_each_feature
from lungsig.intake.gene_names import merge_features, name_genes
from lungsig.intake.orientation import link
from lungsig.intake.readers.files import Source
from lungsig.intake.readers.tables import TEXT
from lungsig.intake.records import Records, read_records, without_repeats
from lungsig.intake.remembered import describe_reading, genes_as_in_training
from lungsig.scoring.cycles import STATED_SCALE
from lungsig.scoring.reading import Reading
from lungsig.scoring.scales import CYCLE_SCALES


def read_patients(
    clinical: Source | Sequence[Source],
    expression: Source | None = None,
    annotation: Source | None = None,
    columns: Mapping[str, str] = {},
    genes: Collection[str] | None = None,
    *,
    recode: Mapping[str, Mapping[str, str]] = {},
    log10: bool = False,
    rma_reference: RmaReference | None = None,
    gene_index: Path | None = None,
    readings: Sequence[Reading] = (),
    notes: list[str] | None = None,
    clinical_columns: Collection[str] | None = None,
) -> pd.DataFrame:
    """Read a row for each row of the clinical file, with its columns and those of `genes` that there are.

    No cell refuses the file: one that should hold a number but doesn't keeps its text, and a patient without
    expression (or whose sample is of normal tissue) has NaN. Without `expression`, the genes are looked for
    among the clinical file's columns. CEL files are processed one by one against `rma_reference`.

    `readings` say how the model's cohorts were read. What was read here is appended to `notes`.
    Given the model's `clinical_columns`, further columns are left out unread, since there may be 20,000 genes' worth.
    """
    notes = [] if notes is None else notes
    own_genes = (genes or ()) if expression is None else ()
    is_needed = None
    if clinical_columns is not None:
        is_needed = partial(_are_needed, clinical_columns, own_genes, gene_index, readings)
    records = read_records(clinical, columns, recode, readings, is_needed)
    headings = records.columns.table.columns
    # Which gene a name stands for depends on the file's other names.
    wanted = is_needed(pd.Index([*headings, *records.unread]))[: len(headings)] if is_needed else None
    table = clean(records.columns, outcomes=False, wanted=wanted)
    if records.has_visits:
        table, records = _first_visits(table, records, notes)
    notes += describe_reading(records.columns, readings)
    if genes and not log10 and any(reading.log10 for reading in readings):
        notes.append("The model's cohort was added with --log10. If these values are log10 too, pass it here.")
    if expression is None:
        return _with_own_genes(table, own_genes, gene_index, log10, readings, notes)
    matrix, _ = read_expression(expression, records, reference=rma_reference, lazily=genes is not None)
    if matrix.scale in CYCLE_SCALES:
        table[STATED_SCALE] = matrix.scale
    notes += matrix.notes
    samples, tumour, ids = link(matrix, records, expression, notes)
    names, _ = gene_of_each_feature(matrix, annotation, gene_index, genes or ())
    if annotation is None:
        names = genes_as_in_training(matrix.features, names, readings, notes)
    chosen = pd.Index(names).isin(set(names) - {""} if genes is None else genes)
    matrix, names = in_base_two(matrix.with_features(chosen), log10), names[chosen]
    merged, found = merge_features(matrix.values, names, matrix.transcripts)
    values = pd.DataFrame(merged, samples, found, copy=False)

    gene_of = dict(zip(matrix.features, names, strict=True)) if matrix.unreadable else {}
    texts: dict[str, dict[str, str]] = {}
    for (sample, feature), cell in matrix.unreadable.items():
        if feature in gene_of:
            texts.setdefault(gene_of[feature], {})[sample] = cell
    for gene, cells in texts.items():
        values[gene] = np.where(matrix.samples.isin(cells), matrix.samples.map(cells), values[gene].astype(object))
    values = without_repeats(values if tumour.all() else values[tumour])
    if values.index.has_duplicates:
        twice = values.index.duplicated(keep=False)
        values = values.astype(object)
        values.loc[twice] = "several samples with this id"
        values = values[~values.index.duplicated()]
    values = values.reindex(ids.where(records.tumour), copy=False).set_axis(table.index, copy=False)
    return pd.concat([table.loc[:, ~table.columns.isin(found)], values], axis=1)


def _are_needed(
    clinical_columns: Collection[str],
    genes: Collection[str],
    gene_index: Path | None,
    readings: Sequence[Reading],
    headings: pd.Index,
) -> np.ndarray:
    # A column that shares its name with another is kept as NAME_2.
    stems = {re.sub(r"(_2)+$", "", name).casefold() for name in clinical_columns}
    needed = headings.str.casefold().isin(stems) | headings.isin(clinical_columns)
    return needed | _gene_names(headings, genes, gene_index, readings, []).isin(genes) if genes else needed


def _first_visits(table: pd.DataFrame, records: Records, notes: list[str]) -> tuple[pd.DataFrame, Records]:
    first = ~table.index.duplicated()
    columns = replace(records.columns, table=records.columns.table[first])
    samples = None if records.samples is None else records.samples[first]
    outcomes = table.columns.intersection(list(outcomes_among(table.columns)))
    patients = one_row_each(table.drop(columns=outcomes), columns.place, notes)
    return patients, records._replace(columns=columns, tumour=records.tumour[first], samples=samples)


def _gene_names(
    headings: pd.Index, genes: Collection[str], gene_index: Path | None, readings: Sequence[Reading], notes: list[str]
) -> pd.Index:
    symbols = name_genes(headings, gene_index=gene_index, wanted=genes)[0]
    # Only a file of expression has its probes averaged.
    single = [
        reading.for_genes([gene for gene, own in reading.features.items() if len(own) == 1]) for reading in readings
    ]
    return pd.Index(genes_as_in_training(headings, symbols, single, notes))


def _with_own_genes(
    table: pd.DataFrame,
    genes: Collection[str],
    gene_index: Path | None,
    log10: bool,
    readings: Sequence[Reading],
    notes: list[str],
) -> pd.DataFrame:
    """Name and read the columns that are among `genes`."""
    if not genes:
        return table
    names = _gene_names(table.columns, genes, gene_index, readings, notes)
    table.columns = names.where(names.isin(genes) & ~names.duplicated(), table.columns)
    for gene in table.columns[table.columns.isin(genes) & (table.dtypes == "object")]:
        table[gene] = numbers_or_text(table[gene].astype(TEXT))
    if log10:
        for gene in table.columns[table.columns.isin(genes)]:
            table[gene] = [cell if isinstance(cell, str) else np.float32(cell) * LOG2_OF_10 for cell in table[gene]]
    return table
