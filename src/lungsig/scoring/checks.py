"""Check patients' raw values against what a model needs, and say what is wrong with each row.

A problem names the field and never repeats its value, since it may end up in a server's log.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from .fields import Field, among
from .model import Model
from .platform import Platform
from .spellings import respell

# Mean distances from a platform's usual values, in standard deviations. Its own patients lie near 0.8.
UNUSUAL_DISTANCE = 1.6
FOREIGN_DISTANCE = 2.5
OLDEST_AGE = 120


class Checked(NamedTuple):
    clinical: dict[str, np.ndarray]
    scores: np.ndarray  # (patients, genes)
    platforms: np.ndarray
    unusual: np.ndarray
    problems: np.ndarray  # text, empty for a patient who can be scored


def check(model: Model, table: pd.DataFrame) -> Checked:
    problems = np.full(len(table), "", object)
    unusual = np.zeros(len(table), bool)
    clinical = {}
    for field in model.fields:
        clinical[field.name] = (_categories if field.seen else _numbers)(field, table, problems)
        unusual |= field.unusual(clinical[field.name])
    if not model.genes:
        return Checked(clinical, np.empty((len(table), 0)), np.full(len(table), None), unusual, problems)

    values = _gene_values(model, table)
    platforms = _platform_names(model, table, values, problems)
    scores = model.standardise(values, platforms)
    for platform in model.platforms:
        if (rows := np.flatnonzero(platforms == platform.name)).size:
            distance = platform.distance(scores[rows])
            unusual[rows] |= distance > UNUSUAL_DISTANCE
            for row, problem in _gene_problems(model, platform, values[rows], distance).items():
                problems[rows[row]] += problem
    return Checked(clinical, scores, platforms, unusual, problems)


def _column(table: pd.DataFrame, name: str) -> pd.Series:
    return table[name] if name in table else pd.Series(np.nan, table.index)


def _as_numbers(column: pd.Series) -> np.ndarray:
    if column.dtype.kind not in "fiu":
        # As text, so that true and false are not taken for 1 and 0.
        column = pd.to_numeric(column.astype(str), errors="coerce")
    return column.to_numpy(np.float64, na_value=np.nan)


def _numbers(field: Field, table: pd.DataFrame, problems: np.ndarray) -> np.ndarray:
    values = _as_numbers(_column(table, field.name))
    with np.errstate(over="ignore"):
        finite = np.isfinite(values.astype(np.float32))
    problems[~finite] += f"{field.name} is missing or not a finite number. "
    if field.name == "age":
        problems[finite & ((values < 0) | (values > OLDEST_AGE))] += f"age must be 0 to {OLDEST_AGE} years. "
    return values


def _categories(field: Field, table: pd.DataFrame, problems: np.ndarray) -> np.ndarray:
    values = respell(field.name, _column(table, field.name))
    if not field.terms:
        return values
    problems[~among(values, field.accepted)] += f"{field.name} is missing or not one of {', '.join(field.accepted)}. "
    return values


def _gene_values(model: Model, table: pd.DataFrame) -> np.ndarray:
    """Return float32 values, as cohorts are stored, so that every way in gives the same answer."""
    genes = table.reindex(columns=model.genes)
    values = genes.to_numpy()
    if values.dtype.kind not in "fiu":
        values = genes.apply(_as_numbers).to_numpy().reshape(genes.shape)
    with np.errstate(over="ignore"):
        values = values.astype(np.float32)
    values[np.isinf(values)] = np.nan
    return values


def _platform_names(model: Model, table: pd.DataFrame, values: np.ndarray, problems: np.ndarray) -> np.ndarray:
    """Take the platform that a row names, or else the training platform that its values fit best."""
    known = [platform.name for platform in model.platforms]
    names = np.full(len(table), known[0], object)
    if len(model.trained_on) > 1:
        distances = [
            np.where(own.on_another_scale(values), np.inf, own.distance(own.standardise(values)))
            for own in model.platforms[: len(model.trained_on)]
        ]
        names = np.array(known, object)[np.argmin(distances, axis=0)]
    if "platform" in table:
        asked = pd.Series(respell("platform", table["platform"]))
        names = np.where(asked.isna(), names, asked)
        problems[asked.notna() & ~asked.isin(known)] += f"platform is not one of {', '.join(known)}. "
    return names


def _gene_problems(model: Model, platform: Platform, values: np.ndarray, distance: np.ndarray) -> dict[int, str]:
    foreign = platform.on_another_scale(values) | (distance > FOREIGN_DISTANCE)
    problems = dict.fromkeys(
        np.flatnonzero(foreign).tolist(),
        f"The expression values don't fit platform {platform.name} ({platform.scale}). Give them on that "
        "scale, or name a platform that was calibrated for their assay. ",
    )
    gaps = np.isnan(values) & platform.measured
    for row in np.flatnonzero(gaps.any(axis=1)).tolist():
        absent = ", ".join(model.genes[gene] for gene in np.flatnonzero(gaps[row]))
        problems[row] = f"Expression is missing or not a finite number for {absent}. "
    return problems
