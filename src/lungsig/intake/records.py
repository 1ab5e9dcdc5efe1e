"""The rows of clinical files, as text: whose each is, and which are of tumours."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from lungsig.errors import InputError, some
from lungsig.intake.clinical_columns import END_DATES, NAMES, Columns, check_parts, code
from lungsig.intake.clinical_headings import key_of
from lungsig.intake.clinical_ids import id_column
from lungsig.intake.clinical_visits import carried_forward, visit_columns
from lungsig.intake.patient_ids import are_barcodes, one_tumour_each, spelled_as
from lungsig.intake.readers import gdc, geo
from lungsig.intake.readers.files import File, Source, is_collection, read_file, read_members
from lungsig.intake.readers.tables import as_table, read_grid, text_table
from lungsig.intake.remembered import as_in_training
from lungsig.intake.wide_tables import IsNeeded, without_other_genes
from lungsig.scoring.reading import Reading

_NORMAL = (
    r"(?i)\b(?:normal|healthy|adjacent|uninvolved|non ?(?:tumou?r|malignant|cancer|neoplastic)\w*)\b"
    r"|^(?:ntl|controls?)$|^benign\b|\b(?:no|not|peri|para) ?(?:tumou?r|cancer)\w*|\b(?:tumou?r|cancer) free\b"
)
# "Tumour with matched normal" and "tumour adjacent to pleura" are tumours: what follows is about something else.
_BESIDE_A_TUMOUR = (
    r"(?i)((?:tumou?r|cancer|carcinoma)s?)(?: tissue| sample)? (?:with|and|vs|versus|from|near|adjacent to)\b.*"
)
_NOT_NORMAL = r"(?i)\b(?:not|non|no) ?(?:normal|healthy|adjacent)\b"
# The table of patients in the GDC's and cBioPortal's archives.
_IN_ARCHIVES = r"^(clinical\.tsv|data_clinical_patient\.txt)$"
# Columns that only the tables of a whole project have: the GDC's, Xena's and the TCGA-CDR.
_WHOLE_PROJECT = {"case_submitter_id", "submitter_id", "_PATIENT", "bcr_patient_barcode"}


class Records(NamedTuple):
    """Clinical files as text, with a row for each of the first file's and `patient` as the index."""

    columns: Columns
    tumour: np.ndarray  # False for normal tissue, and for a TCGA patient's further samples.
    samples: pd.Index | None  # Another id that the expression file may use.
    whole_project: bool
    has_visits: bool = False  # Whether a patient has a row for each event or visit, as in REDCap's exports.
    unread: tuple[str, ...] = ()  # The headings of the genes that were left out.


def read_records(
    clinical: Source | Sequence[Source],
    columns: Mapping[str, str],
    recode: Mapping[str, Mapping[str, str]],
    readings: Sequence[Reading] = (),
    is_needed: IsNeeded | None = None,
) -> Records:
    """Read the first file's rows, and give them the columns that only later files have.

    `readings` are those of a model's cohorts, which decide whatever `columns` and `recode` leave open.
    With `is_needed`, a single file's columns of other genes may be left out.
    """
    check_parts(columns, recode)
    paths = [clinical] if isinstance(clinical, Source) else clinical
    first = _records(paths[0], columns, recode, readings, is_needed=is_needed if len(paths) == 1 else None)
    table = first.columns.table
    ids = {part: name for part, name in first.columns.named.items() if part == "patient"}
    for path in paths[1:]:
        later = _records(path, ids, {}, optional=True)
        more = later.columns.table.loc[later.tumour, _new_columns(later.columns.table, table, columns)]
        more = more.set_axis(spelled_as(more.index, table.index))
        more = without_repeats(more[more.index.isin(table.index)])
        if not len(more):
            raise InputError(f"{path} has none of the patients of {paths[0]}. Check that their ids are alike.")
        if more.index.has_duplicates:
            repeated = some(more.index[more.index.duplicated()].unique())
            raise InputError(f"{path} has rows that differ for {repeated}. Keep one row for each patient.")
        table = pd.concat([table, more.reindex(table.index)], axis=1)
    joined = Columns(" and ".join(map(str, paths)), table, columns, recode, first.columns.used)
    return first._replace(columns=as_in_training(joined, readings))


def _new_columns(later: pd.DataFrame, table: pd.DataFrame, named: Mapping[str, str]) -> list[bool]:
    """Mark those that no earlier file has under any spelling of the name, or that the user named as they are spelt."""
    keys = set(map(key_of, table.columns))
    return [key_of(name) not in keys or (name not in table and name in named.values()) for name in later.columns]


def without_repeats(table: pd.DataFrame) -> pd.DataFrame:
    """Drop the rows that repeat an earlier one in id and in every value."""
    repeated = table.index.duplicated(keep=False)
    if repeated.any():
        repeated[repeated] = table[repeated].reset_index(allow_duplicates=True).T.reset_index(drop=True).T.duplicated()
    return table[~repeated] if repeated.any() else table


def excluded(columns: Columns, exclude: Mapping[str, Sequence[str]]) -> np.ndarray:
    """The rows that have one of the listed values in one of the named columns."""
    rows = np.zeros(len(columns.table), bool)
    for name, values in exclude.items():
        lookup = Columns(columns.place, columns.table, {"an exclusion": name}, {})
        cells = lookup.take("an exclusion", str(lookup.find("an exclusion"))).astype(object)
        rows |= cells.map(code, na_action="ignore").isin([code(value) for value in values]).to_numpy()
    return rows


def _records(
    path: Source,
    named: Mapping[str, str],
    recode: Mapping[str, Mapping[str, str]],
    readings: Sequence[Reading] = (),
    optional: bool = False,
    is_needed: IsNeeded | None = None,
) -> Records:
    """Read one file. With `optional`, it need not have the column that the user named for `patient`."""
    file = _clinical_file(path)
    ends = {key_of(name) for part in END_DATES.values() for name in (*NAMES[part].split(), named.get(part)) if name}
    unread: tuple[str, ...] = ()
    if geo.is_series(file):
        table = geo.read_samples(file)
    else:
        grid = read_grid(as_table(file))
        if is_needed:
            remembered = [name for reading in readings for name in reading.columns.values()]
            grid, unread = without_other_genes(grid, is_needed, [*named.values(), *remembered])
        table = text_table(grid, keeps_unknown=lambda name: key_of(name) in ends)
    if "geo_accession" in table and "characteristics_ch1" in table:
        table = geo.samples_by_key((str(name), cells.fillna("").tolist()) for name, cells in table.items())
    elif gdc.is_clinical(table):
        table = gdc.one_row_per_case(table)
    if not len(table):
        raise InputError(f"{path} has no patients. Check that it was saved whole.")
    columns = Columns(str(path), table, {} if optional and named.get("patient") not in table else named, recode)
    columns = as_in_training(columns, readings)

    has_visits = bool(visit_columns(table))
    # A series' own ids are those of its samples, whatever else it calls a patient.
    name = "geo_accession" if geo.is_series(file) and "patient" not in columns.named else id_column(columns, has_visits)
    patients = _ids(columns, "patient", name)
    if has_visits:
        table = carried_forward(columns, patients)
        columns = replace(columns, table=table)
    sample_name = columns.find("sample")
    samples = None if sample_name is None else _ids(columns, "sample", sample_name)
    if samples is not None and are_barcodes(samples):
        patients, samples = samples.where(samples != "", patients), None
    if sample_name == name or samples is None or sample_name == "title":
        columns.used.pop("sample", None)
    patients, tumour = one_tumour_each(patients)
    usual = Columns(str(path), table, {}, {})
    kinds = [usual.find("tissue", [kind]) for kind in (*NAMES["tissue"].split(), "histology")]
    kinds = [columns.find("tissue")] if "tissue" in columns.named else kinds
    for _, cells in table.loc[:, table.columns.isin(kinds)].items():
        tumour &= ~_is_normal(cells)
    columns.table = table.set_axis(patients)
    return Records(columns, tumour, samples, not _WHOLE_PROJECT.isdisjoint(table.columns), has_visits, unread)


def _ids(columns: Columns, part: str, name: str) -> pd.Index:
    return pd.Index(columns.take(part, name).fillna("").to_numpy(object), dtype=object)


def _clinical_file(path: Source) -> File:
    files = list(read_members(path, _IN_ARCHIVES)) if is_collection(path) else [read_file(path)]
    if len(files) != 1:
        raise InputError(f"{path} is a folder or an archive. Name the table of patients itself, unpacked.")
    return files[0]


def _is_normal(cells: pd.Series) -> np.ndarray:
    words = (
        cells.fillna("")
        .astype(object)
        .str.replace("[/+&]", " and ", regex=True)
        .str.replace(r"[\W_]+", " ", regex=True)
    )
    words = words.str.replace(_BESIDE_A_TUMOUR, r"\1", regex=True).str.replace(_NOT_NORMAL, "", regex=True)
    return words.str.contains(_NORMAL).to_numpy(bool)
