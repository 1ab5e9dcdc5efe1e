"""From a user's files to a cohort, or to a table of patients to score."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from lungsig.cohort.cohort import DAYS_PER_YEAR, Cohort
from lungsig.errors import InputError
from lungsig.scoring.scales import Scale
from lungsig.scoring.spellings import LEVELS, respell

DAYS_PER = {"days": 1.0, "months": DAYS_PER_YEAR / 12, "years": DAYS_PER_YEAR}


def read_cohort(
    name: str,
    clinical: Path,
    expression: Path | None = None,
    annotation: Path | None = None,
    columns: Mapping[str, str] = {},
    scale: Scale | None = None,
    randomised: bool = False,
) -> Cohort:
    """Read a cohort. `columns` maps our column names to the file's."""
    table = _clinical(clinical, columns)
    for outcome in ("os", "rfs"):
        for unit, days in DAYS_PER.items():
            if f"{outcome}_{unit}" in table:
                table[f"{outcome}_days"] = table.pop(f"{outcome}_{unit}").astype(float) * days
        if (event := f"{outcome}_event") in table:
            table[event] = table[event].replace({"Alive": "0", "Dead": "1"}).astype(float)
    notes = [f"Read {len(table):,} patients from {clinical.name}."]
    values = None
    if expression is not None:
        values = _expression(expression, annotation).astype(np.float32)
        numbers = values.to_numpy()
        linear: Scale = "counts" if np.nanmax(numbers % 1) == 0 else "linear"
        scale = scale or (linear if np.nanmax(numbers) > 30 else "log2")
        notes.append(f"Read {values.shape[1]:,} genes on the {scale} scale.")
    return Cohort(name, table, values, scale, randomised=randomised, notes=tuple(notes))


def read_patients(
    clinical: Path,
    expression: Path | None = None,
    annotation: Path | None = None,
    columns: Mapping[str, str] = {},
    genes: Collection[str] | None = None,
) -> pd.DataFrame:
    """Read a row for each row of the clinical file, with its columns and those of `genes` that there are."""
    table = _clinical(clinical, columns)
    if expression is None:
        return table
    values = _expression(expression, annotation)
    if genes is not None:
        values = values.loc[:, values.columns.isin(genes)]
    return pd.concat([table, values.reindex(table.index)], axis=1)


def _table(path: Path, dtype: type | None) -> pd.DataFrame:
    try:
        return pd.read_csv(path, sep="," if ".csv" in path.suffixes else "\t", dtype=dtype)
    except (OSError, ValueError) as error:
        raise InputError(f"Can't read {path}: {error}") from error


def _clinical(path: Path, columns: Mapping[str, str]) -> pd.DataFrame:
    table = _table(path, str).rename(columns={theirs: ours for ours, theirs in columns.items()})
    if "patient" not in table:
        raise InputError(f"{path} has no patient column. Name it with --column patient=COLUMN.")
    if "stage" in table:
        table["substage"] = table["stage"]
    for column in table.columns:
        if column in LEVELS or column.startswith("also_in_"):
            table[column] = respell(column if column in LEVELS else "chemo", table[column])
    if "age" in table:
        table["age"] = table["age"].astype(float)
    return table.set_index("patient")


def _expression(path: Path, annotation: Path | None) -> pd.DataFrame:
    table = _table(path, None)
    table = table.set_index(table.columns[0])
    if annotation is not None:
        symbols = _table(annotation, str).dropna().set_index("probe")["symbol"]
        table = table.groupby(symbols[~symbols.str.contains("///")]).mean()
    return table.T.rename_axis(index="patient", columns=None)
