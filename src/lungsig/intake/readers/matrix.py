"""Expression tables: numbers with a label on every row and column."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from lungsig.errors import InputError
from lungsig.intake.notes import left_out
from lungsig.intake.readers import containers
from lungsig.intake.readers.cells import tidy, to_numbers
from lungsig.intake.readers.delimited import Grid
from lungsig.intake.readers.experiment import Experiment
from lungsig.intake.readers.files import damaged
from lungsig.intake.readers.row_labels import (
    ENTREZ_COLUMNS,
    SYMBOL_COLUMNS,
    Labels,
    are_row_numbers,
    as_labels,
    id_column,
    names_nothing,
    symbol_column,
)
from lungsig.intake.readers.tables import TableFile, read_grid
from lungsig.scoring.scales import Scale
from lungsig.scoring.spellings import bare

# Columns that describe a row. Some hold numbers, so only their name tells them from a sample.
_DESCRIPTIONS = (
    "description name id identifier probe probeid targetid ensemblid ensemblgeneid genetype genebiotype biotype "
    "chr chromosome start end strand length genelength basemean log2foldchange logfc pvalue padj fdr"
)
_PATIENTS = "patient patientid patientno patientnumber subject subjectid case caseid pid sample sampleid samplename"
_LABELS = {*SYMBOL_COLUMNS, *ENTREZ_COLUMNS, *_DESCRIPTIONS.split(), *_PATIENTS.split()}
# GenomeStudio gives each sample several columns, of which one is the signal.
_SIGNAL = re.compile(r"[.:_ -]?AVG[._ ]?Signal[.:_ -]?", re.IGNORECASE)
_DETECTION = re.compile(r"detection([\W_]*(p[\W_]*(val(ue)?s?)?|call|score))?(\b|_)|abs_call", re.IGNORECASE)
_CELLS_AT_ONCE = 50_000

# An array of shape (columns, rows), and the text of the cells that hold no finite number.
Numbers = tuple[np.ndarray, dict[tuple[int, int], str]]


@dataclass(frozen=True)
class Matrix:
    """Measurements, under the names that their file gives to samples and features."""

    samples: pd.Index
    features: pd.Index
    values: np.ndarray  # float32 (samples, features), NaN where missing or unreadable
    heading: str = ""  # What the file calls its row labels.
    title: str = ""  # What the file says of its values, such as a line above the header.
    symbols: pd.Index | None = None  # A gene symbol for each feature, if the file has them.
    unreadable: dict[tuple[str, str], str] = field(default_factory=dict)  # Text by (sample, feature).
    scale: Scale | None = None  # If the format says.
    log10: bool = False
    notes: tuple[str, ...] = ()
    housekeeping: tuple[str, ...] = ()  # The features that the file marks as reference genes.
    other_labels: tuple[Labels, ...] = ()  # Further columns of text, any of which may hold the patients' ids.
    platform: str = ""  # GEO's accession, if the file says.
    transcripts: bool = False  # Whether the features are parts of genes, which add up.
    # If set, `values` are blank so far, and `with_features` reads those that it keeps.
    read_features: Callable[[np.ndarray], Numbers] | None = None

    def with_features(self, kept: np.ndarray) -> "Matrix":
        if self.read_features:
            values, texts = self.read_features(kept)
            some = replace(self, read_features=None).with_features(kept)
            unreadable = {(some.samples[column], some.features[row]): text for (column, row), text in texts.items()}
            return replace(some, values=values, unreadable=unreadable)
        if kept.all():
            return self
        symbols = None if self.symbols is None else self.symbols[kept]
        others = tuple(Labels(heading, cells[kept]) for heading, cells in self.other_labels)
        return replace(
            self, features=self.features[kept], values=self.values[:, kept], symbols=symbols, other_labels=others
        )

    def without(self, samples: np.ndarray, features: np.ndarray, kind: str, why: str) -> "Matrix":
        """Leave out the marked samples and features, and say so in a note."""
        if not (samples.any() or features.any()):
            return self
        notes = (*self.notes, *left_out(self.samples[samples].append(self.features[features]).unique(), kind, why))
        kept = replace(self, samples=self.samples[~samples], values=self.values[~samples], notes=notes)
        return kept.with_features(~features)

    def transposed(self, ids: Labels | None = None) -> "Matrix":
        """Make the rows the samples, under `ids` or else their own."""
        ids = ids or Labels(self.heading, self.features)
        sample_of = dict(zip(self.features, ids.cells, strict=True)) if self.unreadable else {}
        unreadable = {
            (sample_of[row], column): text for (column, row), text in self.unreadable.items() if row in sample_of
        }
        turned = replace(
            self,
            samples=ids.cells,
            features=self.samples,
            values=self.values.T,
            heading="",
            symbols=None,
            unreadable=unreadable,
            other_labels=(),
        )
        return turned.with_features(self.samples != ids.heading)


def read_matrix(file: TableFile) -> Matrix:
    """Read a table as if it had a row for each feature. Only the patients' ids can show if it does."""
    found = containers.read_measurements(file) if containers.program_of(file) else read_grid(file, is_label)
    return as_matrix(found, file.name)


def as_matrix(found: Grid | Experiment, name: str) -> Matrix:
    return _of_grid(found, name) if isinstance(found, Grid) else _of_experiment(found, name)


def _of_grid(grid: Grid, name: str) -> Matrix:
    labelled = [place for place, heading in enumerate(grid.header) if is_label(place, heading)]
    if _starts_with_a_sample(grid.header):
        labelled.remove(0)
    labels = [as_labels(grid.header[place], grid.cells[place]) for place in labelled]
    columns, notes = signal_columns(
        {place: heading for place, heading in enumerate(grid.header) if place not in labelled}
    )
    if not columns or not grid.cells.num_rows:
        raise InputError(f"{name} has no expression values. It needs a column of ids and columns of numbers.")
    places = list(columns)
    values, unreadable = numbers_of(grid, places)
    # Whatever its heading, a column that is mostly text may be the one with the ids or the symbols.
    texts = {
        column: as_labels(columns[places[column]], grid.cells[places[column]])
        for column, cells in Counter(column for column, _ in unreadable).items()
        if cells > np.count_nonzero(~np.isnan(values[column]))
    }
    labels += texts.values()
    ids = id_column(labels)
    symbols = symbol_column(labels, ids)
    features = _ids_of_all(ids, labels, symbols, values, name)

    samples = pd.Index(list(columns.values()), dtype=object)
    taken = [column for column, text in texts.items() if text is ids or text is symbols]
    return Matrix(
        samples.delete(taken),
        features,
        np.delete(values, taken, axis=0) if taken else values,
        heading=ids.heading,
        title=grid.title,
        symbols=None if symbols is None else symbols.cells,
        unreadable={
            (samples[column], features[row]): cell for (column, row), cell in unreadable.items() if column not in taken
        },
        notes=(*notes, *_about_labels(ids, labels[0], symbols)),
        other_labels=tuple(column for column in labels if column is not ids and column.heading),
    ).with_features(features != "")


def _of_experiment(experiment: Experiment, name: str) -> Matrix:
    if not experiment.values.size or experiment.values.dtype.kind not in "fiu":
        raise InputError(f"{name} has no expression values. It needs a matrix of numbers.")
    ids = as_labels("", experiment.features)
    samples, about_samples = _sample_ids(experiment)
    labels = [ids, *(as_labels(*column) for column in experiment.about_features if column[1].type == pa.string())]
    if any(len(column.cells) != len(ids.cells) for column in labels):
        raise damaged(name, "its matrix and its table of features differ in size")
    symbols = symbol_column(labels, ids)
    with np.errstate(over="ignore"):
        values = experiment.values.astype(np.float32, copy=False)
    features = _ids_of_all(ids, labels, symbols, values, name)
    return Matrix(
        samples,
        features,
        values,
        symbols=None if symbols is None else symbols.cells,
        unreadable={(samples[column], features[row]): text for (column, row), text in _blank_infinite(values).items()},
        notes=(*experiment.notes, *about_samples, *_about_labels(ids, ids, symbols)),
        platform=experiment.platform,
    ).with_features(features != "")


def _sample_ids(experiment: Experiment) -> tuple[pd.Index, list[str]]:
    """Take the ids from the table of samples where the matrix only numbers them, as numbered patients would fit too."""
    names = as_labels("", experiment.samples).cells
    if are_row_numbers(names):
        for heading, cells in experiment.about_samples:
            if bare(heading) in (*_PATIENTS.split(), "id") and len(cells) == len(names):
                return as_labels(heading, cells).cells, [f"Took the samples' ids from column {heading!r}."]
    return names, []


def is_label(place: int, name: str) -> bool:
    return place == 0 or not name or (not name[-1].isdigit() and bare(name) in _LABELS)


def _starts_with_a_sample(header: list[str]) -> bool:
    """Whether the genes' column was added last, after samples that are numbered alike, as P01 and P02 are."""
    shapes = {re.sub(r"\d+", "0", heading) for heading in header[:2]}
    numbered_alike = len(shapes) == 1 and "0" in shapes.pop() and bare(header[0]) not in ("x1", "v1", "1", "unnamed0")
    return numbered_alike and bare(header[-1]) in SYMBOL_COLUMNS


def signal_columns(columns: dict[int, str]) -> tuple[dict[int, str], list[str]]:
    """Return the samples' names by their place, and a note on any columns that only qualify a sample's values."""
    headings = "\n".join(columns.values()).lower()
    if "signal" in headings and _SIGNAL.search(headings):
        kept = {place: _SIGNAL.sub("", name) for place, name in columns.items() if _SIGNAL.search(name)}
    elif "detection" in headings or "abs_call" in headings:
        kept = {place: name for place, name in columns.items() if not _DETECTION.search(name)}
    else:
        return columns, []
    return kept, left_out([name for place, name in columns.items() if place not in kept], "column", "not a signal")


def _ids_of_all(ids: Labels, labels: list[Labels], symbols: Labels | None, values: np.ndarray, name: str) -> pd.Index:
    """Give a row that has no id the next best label. Only a row without values may be left with none."""
    features = ids.cells
    others = [column for column in labels if column is not ids and column.heading]
    of_genes = symbols is not None or bare(ids.heading) in SYMBOL_COLUMNS
    # cBioPortal leaves the symbol empty where a gene has only an Entrez id, and R writes NA.
    if of_genes and others and (nameless := names_nothing(features)).any():
        spare = symbols or max(others, key=lambda column: column.cells.nunique())
        features = features.where(~nameless, spare.cells)
    empty = np.flatnonzero(features == "")
    if not (of_genes and others) and (orphans := empty[~np.isnan(values[:, empty]).all(axis=0)]).size:
        raise InputError(f"{name}: row {orphans[0] + 1:,} below the header has values but no id. Add its id.")
    if (features == "").all():
        raise InputError(f"{name} has no ids in its first column. Put the genes' or patients' ids there.")
    return features


def _about_labels(ids: Labels, first: Labels, symbols: Labels | None) -> list[str]:
    notes = [] if ids is first else [f"Took the rows' ids from column {ids.heading!r}."]
    if symbols is not None and bare(symbols.heading) not in SYMBOL_COLUMNS:
        notes.append(f"Took the genes' symbols from column {symbols.heading!r}.")
    return notes


@np.errstate(over="ignore")  # What float32 can't hold is reported as unreadable.
def numbers_of(grid: Grid, columns: list[int]) -> Numbers:
    cells, rows = grid.cells.select(columns), grid.cells.num_rows
    values = np.empty((len(columns), rows), np.float32)
    unreadable: dict[tuple[int, int], str] = {}
    if all(pa.types.is_floating(kind) or pa.types.is_integer(kind) for kind in set(cells.schema.types)):
        start = 0
        for batch in filter(len, cells.to_batches()):
            values[:, start : start + len(batch)] = np.asarray(batch.to_tensor(null_to_nan=True, row_major=False)).T
            start += len(batch)
    else:
        step = max(1, _CELLS_AT_ONCE // rows)
        for start in range(0, len(columns), step):
            block = range(start, min(start + step, len(columns)))
            chunks = [chunk for place in block for chunk in cells[place].chunks]
            flat = pa.concat_arrays(
                [chunk if chunk.type == pa.string() else chunk.cast(pa.string()) for chunk in chunks]
            )
            text = tidy(flat, grid.decimal, grid.thousands)
            numbers, bad = to_numbers(text)
            values[start : start + step] = numbers.reshape(-1, rows)
            places = (divmod(start * rows + place, rows) for place in np.flatnonzero(bad).tolist())
            unreadable.update(zip(places, text.filter(bad).to_pylist(), strict=True))
    return values, unreadable | _blank_infinite(values)


def _blank_infinite(values: np.ndarray) -> dict[tuple[int, int], str]:
    """Make the infinite values missing, in place, and return their text."""
    if not (infinite := np.isinf(values)).any():
        return {}
    texts = {(column, row): str(values[column, row]) for column, row in np.argwhere(infinite).tolist()}
    values[infinite] = np.nan
    return texts
