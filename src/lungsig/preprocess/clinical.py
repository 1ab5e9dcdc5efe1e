"""From clinical files to a table with lungsig's names, spellings and units."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from lungsig.cohort.cohort import DAYS_PER_YEAR
from lungsig.errors import InputError, some
from lungsig.preprocess.clinical_columns import ALSO_IN, NAMES, Columns, check_parts, code, with_unit
from lungsig.preprocess.clinical_dates import DateOrder
from lungsig.preprocess.clinical_outcomes import read_outcomes
from lungsig.preprocess.notes import counted
from lungsig.preprocess.patient_ids import are_barcodes, one_tumour_each, source_sites, spelled_as
from lungsig.readers import gdc, geo
from lungsig.readers.cells import to_numbers
from lungsig.readers.files import read_file
from lungsig.readers.tables import TEXT, bare, read_table
from lungsig.scoring.spellings import LEVELS, respell

_NOT_TUMOUR = r"(?i)^(?:[a-z]+ ){0,2}(?:normal|healthy|adjacent|non.?(?:tumou?r|malignant|cancer)\w*)\b|^ntl$"
# Columns that only the tables of a whole project have: the GDC's, Xena's and the TCGA-CDR.
_WHOLE_PROJECT = {"case_submitter_id", "submitter_id", "_PATIENT", "bcr_patient_barcode"}


class Records(NamedTuple):
    """Clinical files as text, with a row for each of the first file's and `patient` as the index."""

    columns: Columns
    tumour: np.ndarray  # False for normal tissue, and for a TCGA patient's further samples.
    samples: pd.Index | None  # Another id that the expression file may use.
    whole_project: bool


def read_records(
    paths: Sequence[Path], columns: Mapping[str, str], recode: Mapping[str, Mapping[str, str]]
) -> Records:
    """Read the first file's rows, and give them the columns that only later files have."""
    check_parts(columns, recode)
    first = _records(paths[0], columns, recode)
    table = first.columns.table
    for path in paths[1:]:
        later = _records(
            path, {"patient": columns["patient"]} if "patient" in columns else {}, {}, optional=True
        )
        more = later.columns.table.loc[later.tumour, ~later.columns.table.columns.isin(table.columns)]
        more = more.set_axis(spelled_as(more.index, table.index))
        more = without_repeats(more[more.index.isin(table.index)])
        if not len(more):
            raise InputError(
                f"{path} has none of the patients of {paths[0]}. Check that their ids are alike."
            )
        if more.index.has_duplicates:
            repeated = some(more.index[more.index.duplicated()].unique())
            raise InputError(f"{path} has rows that differ for {repeated}. Keep one row for each patient.")
        table = pd.concat([table, more.reindex(table.index)], axis=1)
    joined = Columns(" and ".join(map(str, paths)), table, columns, recode, first.columns.used)
    return first._replace(columns=joined)


def without_repeats(table: pd.DataFrame) -> pd.DataFrame:
    """Drop the rows that repeat an earlier one in id and in every value."""
    repeated = table.index.duplicated(keep=False)
    if repeated.any():
        repeated[repeated] = (
            table[repeated].reset_index(allow_duplicates=True).T.reset_index(drop=True).T.duplicated()
        )
    return table[~repeated] if repeated.any() else table


def excluded(columns: Columns, exclude: Mapping[str, Sequence[str]]) -> np.ndarray:
    """The rows that have one of the listed values in one of the named columns."""
    rows = np.zeros(len(columns.table), bool)
    for name, values in exclude.items():
        lookup = Columns(columns.place, columns.table, {"an exclusion": name}, {})
        cells = lookup.take("an exclusion", str(lookup.find("an exclusion"))).astype(object)
        rows |= cells.map(code, na_action="ignore").isin([code(value) for value in values]).to_numpy()
    return rows


def clean(columns: Columns, dates: DateOrder | None = None, outcomes: bool = True) -> pd.DataFrame:
    """Give the known columns their names and spellings, and keep the rest as they are.

    Without `outcomes` nothing is refused: an age that is no number stays as its text.
    """
    index = columns.table.index
    known: dict[str, object] = dict(read_outcomes(columns, dates)) if outcomes else {}
    if name := columns.find("age"):
        ages = columns.numbers("age", name, "years") if outcomes else None
        known["age"] = numbers_or_text(columns.take("age", name), "years") if ages is None else ages
    stage, substage = columns.get("stage"), columns.get("substage")
    stage = next((cells for cells in (stage, substage) if cells is not None), None)
    stage = _tnm(columns) if stage is None else stage
    for part in (*LEVELS, "site"):
        cells = {"stage": stage, "substage": stage if substage is None else substage}.get(part)
        if (cells := cells if "stage" in part else columns.get(part)) is not None:
            known[part] = respell(part, cells).to_numpy()
    if "site" not in known and "site" not in columns.named and are_barcodes(index):
        known["site"] = source_sites(index)
    overlaps = {name.lower(): name for name in columns.table.columns if name.lower().startswith(ALSO_IN)}
    overlaps |= {
        part: str(columns.find(part)) for part, name in columns.named.items() if part.startswith(ALSO_IN)
    }
    for part, name in overlaps.items():
        known[part] = respell("chemo", columns.take(part, name)).to_numpy()
    if outcomes and (idle := [part for part in columns.recode if part not in columns.used]):
        raise InputError(
            f"{columns.place} has no {idle[0]} to recode. Name it with --column {idle[0]}=COLUMN."
        )

    taken = {name for part, name in columns.used.items() if part not in ("sample", "tissue")}
    ignored = {part for part, name in columns.named.items() if not name}
    for name, cells in columns.table.items():
        if name and name not in taken and name not in ignored:
            # A name of ours that another column has won, or that the file has twice.
            while name in known or name == "patient":
                name += "_2"
            known[name] = _as_it_is(cells)
    return pd.DataFrame(known, index=index.rename("patient"))


def numbers_or_text(cells: pd.Series, unit: str = "") -> np.ndarray:
    values, unreadable = with_unit(cells, unit)
    return np.where(unreadable, cells.to_numpy(object), values) if unreadable.any() else values


def describe(columns: Columns, table: pd.DataFrame) -> list[str]:
    """Say which column was taken for what, and what validation will have to judge."""
    notes = []
    if renamed := [
        f"{part} from {name!r}" for part, name in columns.used.items() if name and bare(name) != bare(part)
    ]:
        notes.append(f"Took {', '.join(renamed)}.")
    for outcome, title, noun in (("os", "Survival", "death"), ("rfs", "Recurrence", "event")):
        if f"{outcome}_days" in table:
            days, event = table[f"{outcome}_days"], table[f"{outcome}_event"]
            facts = [counted((event == 1).sum(), noun)]
            if days.notna().any():
                facts.append(f"longest follow-up {days.max() / DAYS_PER_YEAR:.1f} years")
            if lacking := (days.isna() | event.isna()).sum():
                facts.append(f"{counted(lacking, 'patient')} without a time or an event")
            notes.append(f"{title}: {', '.join(facts)}.")
    if "os_days" not in table:
        notes.append(
            "Found no survival time. If there is one, pass --column os_days=COLUMN (or os_months, os_years)."
        )
    for part, levels in LEVELS.items():
        if (
            part in table
            and part != "substage"
            and (strange := sorted(set(table[part].dropna()) - set(levels)))
        ):
            flag = "--recode " + shlex.quote(f"{part}:{strange[0]}=LEVEL")
            notes.append(
                f"Did not understand {part} {some(map(repr, strange))}. "
                f"Pass {flag}, with one of {', '.join(levels)}, or nothing for unknown."
            )
    if table.index.has_duplicates:
        notes.append(
            f"Several rows that differ are about {some(table.index[table.index.duplicated()].unique())}."
        )
    ours = {*LEVELS, "age", "site", "os_days", "os_event", "rfs_days", "rfs_event"}
    if others := [name for name in table.columns if name not in ours and not name.startswith(ALSO_IN)]:
        notes.append(f"Kept as they are: {some(others, 12)}.")
    return notes


def _records(
    path: Path, named: Mapping[str, str], recode: Mapping[str, Mapping[str, str]], optional: bool = False
) -> Records:
    """Read one file. With `optional`, it need not have the column that the user named for `patient`."""
    file = read_file(path)
    table = geo.read_samples(file) if geo.is_series(file) else read_table(file)
    if "geo_accession" in table and "characteristics_ch1" in table:
        table = geo.samples_by_key((str(name), cells.fillna("").tolist()) for name, cells in table.items())
    elif gdc.is_clinical(table):
        table = gdc.one_row_per_case(table)
    if not len(table):
        raise InputError(f"{path} has no patients. Check that it was saved whole.")
    columns = Columns(
        str(path), table, {} if optional and named.get("patient") not in table else named, recode
    )

    sample_name = columns.find("sample")
    samples = None if sample_name is None else _ids(columns, "sample", sample_name)
    # A series' own ids are those of its samples, whatever else it calls a patient.
    name = columns.find("patient", ["geoaccession"] if geo.is_series(file) else None)
    name = name or ("" if table.columns[0] == "" else None)
    if name is None:
        raise InputError(
            f"{path} has no column of patients' ids that lungsig knows by name; it has "
            f"{some(table.columns, 30)}. "
            "Pass --column patient=COLUMN."
        )
    patients = _ids(columns, "patient", name)
    if samples is not None and are_barcodes(samples):
        patients, samples = samples.where(samples != "", patients), None
    if sample_name == name or samples is None or sample_name == "title":
        columns.used.pop("sample", None)
    patients, tumour = one_tumour_each(patients)
    usual = Columns(str(path), table, {}, {})
    kinds = [usual.find("tissue", [kind]) for kind in (*NAMES["tissue"].split(), "histology")]
    kinds = [columns.find("tissue")] if "tissue" in named else kinds
    for _, cells in table.loc[:, table.columns.isin(kinds)].items():
        tumour &= ~cells.str.contains(_NOT_TUMOUR).fillna(False).to_numpy(bool)
    columns.table = table.set_axis(patients)
    return Records(columns, tumour, samples, not _WHOLE_PROJECT.isdisjoint(table.columns))


def _ids(columns: Columns, part: str, name: str) -> pd.Index:
    return pd.Index(columns.take(part, name).fillna("").to_numpy(object), dtype=object)


def _tnm(columns: Columns) -> pd.Series | None:
    """Join T, N and M from columns of their own, whether they hold `pT2a` or just `2`."""
    if "stage" in columns.named or not (columns.find("t_stage") and columns.find("n_stage")):
        return None
    joined = pd.Series("", columns.table.index, TEXT)
    for letter in "tnm":
        if (cells := columns.get(f"{letter}_stage")) is not None:
            bare_cells = cells.str.replace(rf"(?i)^y?[pc]?{letter}|\.0$", "", regex=True).fillna("X")
            joined = joined + letter.upper() + bare_cells.array
    return joined


def _as_it_is(cells: pd.Series) -> np.ndarray:
    """Numbers if all the cells are, unless leading zeros show them to be ids."""
    text = pa.array(cells)
    values, unreadable = to_numbers(text)
    if unreadable.any() or cells.iloc[:1_000].str.contains(r"^0\d").any():
        return cells.to_numpy(object, na_value=np.nan)
    return values
