"""Note how a cohort was read, and read new patients' files in the same way."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from lungsig.errors import InputError
from lungsig.intake.clinical_columns import Columns, code
from lungsig.intake.notes import counted
from lungsig.scoring.reading import Reading
from lungsig.scoring.spellings import LEVELS

_IDS = ("patient", "sample")
_TNM = ("t_stage", "n_stage", "m_stage")
_KNOWN_AT_SURGERY = ("tissue", "age", *LEVELS, *_TNM, "site")


def reading_of(columns: Columns, features: Mapping[str, tuple[str, ...]], log10: bool) -> Reading:
    ids = {part: columns.used[part] for part in _IDS if columns.used.get(part)}
    # A field that was recoded from the ids would list the patients.
    fields = {part: name for part in _KNOWN_AT_SURGERY if (name := columns.used.get(part)) and name not in ids.values()}
    codes = {part: dict(columns.recode[part]) for part in fields if part in columns.recode}
    return Reading(
        {part: name for part, name in ids.items() if part in columns.named} | fields, codes, dict(features), log10
    )


def features_by_gene(features: pd.Index, genes: np.ndarray) -> dict[str, tuple[str, ...]]:
    """List the features of each gene that the file didn't just call by its symbol."""
    found = defaultdict(list)
    for feature, gene in zip(features, genes, strict=True):
        found[gene].append(feature)
    # A bare number is another probe on every platform.
    return {
        gene: tuple(own)
        for gene, own in found.items()
        if gene and set(own) != {gene} and not any(map(str.isdigit, own))
    }


def as_in_training(columns: Columns, readings: Sequence[Reading]) -> Columns:
    """Add the training cohorts' columns and codes to the user's own, wherever the file has such a column.

    Codes go with their column: under another heading, 1 and 2 may well mean the opposite.
    """
    named, recode = dict(columns.named), dict(columns.recode)
    for part in dict.fromkeys(part for reading in readings for part in reading.columns):
        if (part in _TNM[:2] and "stage" in columns.named) or (part == "stage" and "t_stage" in columns.named):
            continue
        theirs = [(columns.called(reading.columns[part]), reading) for reading in readings if part in reading.columns]
        present = list(dict.fromkeys(name for name, _ in theirs if name is not None))
        if part not in named and len(present) > 1:
            raise InputError(
                f"The training cohorts took {part} from different columns, and {columns.place} has "
                f"{' and '.join(map(repr, present))}. Pass --column {part}=COLUMN, or name one cohort as --platform."
            )
        if part not in named and present:
            named[part] = present[0]
        chosen = columns.called(named.get(part, ""))
        codes = _agreed([reading.codes.get(part, {}) for name, reading in theirs if name and name == chosen])
        if codes and part not in recode:
            recode[part] = codes
    return Columns(columns.place, columns.table, named, recode, columns.used)


def _agreed(codings: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """Leave out a code that meant two things, so that its patients are refused and not guessed at."""
    meanings = defaultdict(set)
    for coding in codings:
        for old, new in coding.items():
            meanings[code(old)].add(new)
    return {old: new.pop() for old, new in meanings.items() if len(new) == 1}


def genes_as_in_training(
    features: pd.Index, genes: np.ndarray, readings: Sequence[Reading], notes: list[str]
) -> np.ndarray:
    """Find each gene that the file seems to lack under the names that it had in training, if all of them are there."""
    named, found = genes.astype(object), []
    present, known = set(features), set(genes)
    for reading in readings:
        for gene, own in reading.features.items():
            if gene not in known and present.issuperset(own):
                named[features.isin(own)] = gene
                known.add(gene)
                found.append(f"{gene} from {' and '.join(own)}")
    if found:
        notes.append(f"Found {counted(len(found), 'gene')} under the training cohort's names, such as {found[0]}.")
    return named


def describe_reading(columns: Columns, readings: Sequence[Reading]) -> list[str]:
    """Say which column each field came from, and where that is not the training cohort's."""
    taken, notes = [], []
    for part, name in columns.used.items():
        codes = ", ".join(f"{old} as {new or 'unknown'}" for old, new in columns.recode.get(part, {}).items())
        taken.append(f"{part} from {name!r}" + (f" ({codes})" if codes else ""))
        trained = [reading.columns[part] for reading in readings if part in reading.columns]
        if trained and part not in columns.named and part not in _IDS:
            notes.append(f"In training, {part} came from {trained[0]!r}. Here {name!r} takes its place.")
    return [f"Read {', '.join(taken)}.", *notes, *columns.notes]
