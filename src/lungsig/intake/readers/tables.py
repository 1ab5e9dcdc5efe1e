"""Any table: delimited text, GCT, Excel, Parquet, or the table of a statistics program."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NewType

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lungsig.errors import InputError
from lungsig.intake.readers import containers
from lungsig.intake.readers.cells import tidy
from lungsig.intake.readers.delimited import Grid, IsLabel, read_delimited
from lungsig.intake.readers.files import MOST_ROWS, PART, File, as_utf8, damaged
from lungsig.intake.readers.parquet import PARQUET, read_parquet
from lungsig.intake.readers.workbook import WORKBOOK, first_sheet
from lungsig.scoring.spellings import UNKNOWN, bare

TEXT = pd.ArrowDtype(pa.string())
TableFile = NewType("TableFile", File)  # Parquet, a container, or text in UTF-8.
_CLOSING = r"^((grand ?)?totals?|sum|mean|average)\W*$|^(notes?|source|abbreviations) ?:|^\*.* "
_LAST_ROWS = 10_000
_GCT = re.compile(rb'"?#1\.[23]\b[^\n]*\n(\d+)\t(\d+)(?:\t(\d+)\t(\d+))?[^\n]*\n')


def as_table(file: File, fewest_columns: int = 2) -> TableFile:
    """Tell the format by the content, whatever the file is called.

    This is a step of its own so that a caller can let go of a large file's bytes before its table is parsed.
    """
    if file.data.startswith(WORKBOOK):
        return TableFile(first_sheet(file, fewest_columns))
    program = containers.program_of(file)
    if file.part and program not in ("R", "AnnData"):
        raise InputError(f"{file.name} is a single table. Leave out {PART}{file.part}.")
    return TableFile(file if program or file.data.startswith(PARQUET) else as_utf8(file))


def read_grid(file: TableFile, is_label: IsLabel | None = None, most_rows: int = MOST_ROWS) -> Grid:
    return without_margins(_any_format(file, is_label, most_rows))


def is_delimited(file: TableFile) -> bool:
    return not (file.data.startswith(PARQUET) or containers.program_of(file) or _GCT.match(file.data))


def without_margins(grid: Grid) -> Grid:
    """Leave out further header rows, closing totals and footnotes."""
    grid = _without_further_headers(grid)
    above = max(0, grid.cells.num_rows - _LAST_ROWS)
    ids = pc.utf8_trim_whitespace(grid.cells[0][above:].cast(pa.string())).fill_null("")
    closing = pc.match_substring_regex(ids, _CLOSING, ignore_case=True).to_numpy()
    if closing.any() and (named := np.flatnonzero(~closing & pc.not_equal(ids, "").to_numpy())).size:
        closing = closing & (np.arange(len(ids)) > named[-1])
        return grid._replace(cells=grid.cells.filter(np.append(np.ones(above, bool), ~closing)))
    return grid


def _any_format(file: File, is_label: IsLabel | None, most_rows: int) -> Grid:
    if file.data.startswith(PARQUET):
        return read_parquet(file, most_rows)
    if containers.program_of(file):
        return containers.read_table(file)
    if not (sizes := _GCT.match(file.data)):
        return read_delimited(file, is_label, most_rows=most_rows)
    rows, samples, row_labels, label_rows = (int(size or 0) for size in sizes.groups())
    names, *below = file.data[sizes.end() :].split(b"\n", 1 + label_rows)
    grid = read_delimited(File(file.name, b"\n".join([names, *below[label_rows:]])), is_label)
    if grid.cells.num_rows != rows or len(grid.header) < 1 + row_labels + samples:
        raise damaged(file.name, f"its second line promises {rows:,} rows and {samples:,} samples")
    if is_label is None:
        return grid
    # Without a heading, a description of the rows can't pass for a sample.
    header = [
        "" if 0 < place <= row_labels and not is_label(place, name) else name for place, name in enumerate(grid.header)
    ]
    return grid._replace(header=header)


def read_table(file: File, keeps_unknown: Callable[[str], bool] | None = None, genes: bool = False) -> pd.DataFrame:
    return text_table(read_grid(as_table(file)), keeps_unknown, genes)


def text_table(grid: Grid, keeps_unknown: Callable[[str], bool] | None = None, genes: bool = False) -> pd.DataFrame:
    """Give every cell as tidy text or as missing. Drop empty rows, and empty unnamed columns.

    Under a heading that `keeps_unknown` picks, a cell that says "unknown" keeps its text.
    `genes` says that it is a table of genes, where UNK is one.
    """
    columns = []
    for heading, column in zip(grid.header, grid.cells, strict=True):
        text = column.cast(pa.string()).combine_chunks()
        cells = tidy(text, grid.decimal, grid.thousands, genes)
        if keeps_unknown and keeps_unknown(heading):
            cells = pc.if_else(pc.match_substring_regex(text, UNKNOWN, ignore_case=True), text, cells)
        columns.append(cells)
    kept = [place for place, column in enumerate(columns) if grid.header[place] or column.null_count < len(column)]
    table = pa.table({str(place): columns[place] for place in kept}).to_pandas(types_mapper=pd.ArrowDtype)
    table.columns = [grid.header[place] for place in kept]
    return table.dropna(how="all").reset_index(drop=True) if all(column.null_count for column in columns) else table


def find_column(header: Iterable[str], names: Sequence[str]) -> int | None:
    """The position of the first of `names` (bare) that the header has."""
    positions = {bare(name): place for place, name in reversed(list(enumerate(header)))}
    return next((positions[name] for name in names if name in positions), None)


def _without_further_headers(grid: Grid) -> Grid:
    """TCGA's biotab tables have two more header rows: the names of its XML files, and each column's CDE_ID."""
    corner = zip(*(grid.cells[place][:2].to_pylist() for place in range(min(3, len(grid.header)))), strict=True)
    if not (marked := [number for number, cells in enumerate(corner) if any("CDE_ID:" in str(cell) for cell in cells)]):
        return grid
    header = grid.header
    if marked[0] == 1:
        # Those names are the ones that the GDC and Xena use, such as days_to_death for death_days_to.
        others = [str(column[0].as_py() or "").strip() for column in grid.cells]
        fit = [re.fullmatch(r"[a-z]\w+", name) and others.count(name) == 1 and name not in header for name in others]
        header = [other if fits else name for name, other, fits in zip(header, others, fit, strict=True)]
    return grid._replace(header=header, cells=grid.cells[marked[0] + 1 :])
