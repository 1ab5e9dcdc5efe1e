"""CSV, TSV and their kin: finding the header, the delimiter and the decimal mark."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from lungsig.errors import InputError
from lungsig.intake.readers.cells import decimal_mark
from lungsig.intake.readers.files import MOST_ROWS, File, check_shape

_DELIMITERS = "\t;,|"
_LINE = re.compile(rb"[^\r\n]+")
_COMMENT = re.compile(rb'"?(#(?![\t;,"])|[!^`])')
# Other spellings are understood too, but send the file down the slower path.
_USUAL_MISSING = ["", "NA", "NaN", "nan", "N/A", "#N/A", "null", "NULL", "--", "'--"]
_HEAD_LINES, _HEAD_BYTES = 200, 100_000

IsLabel = Callable[[int, str], bool]


class Grid(NamedTuple):
    """A table as it lies in its file. Its columns are numbers, or text that is still to be tidied."""

    header: list[str]
    cells: pa.Table
    decimal: str = "."
    thousands: bool = True
    title: str = ""  # Whatever stands above the header.


class Layout(NamedTuple):
    """What a file's first lines tell of it. Its header ends at the byte `start`, and about `rows` follow."""

    header: list[str]
    start: int
    rows: int
    delimiter: str
    quoted: bool
    decimal: str
    thousands: bool
    title: str


def read_delimited(
    file: File, is_label: IsLabel | None = None, quoted: bool = True, most_rows: int = MOST_ROWS
) -> Grid:
    """Read UTF-8 as text. With `is_label`, the other columns come as float32 if all cells are plain."""
    layout = find_layout(file, quoted, most_rows)
    try:
        grid = parse_rows(file, pa.py_buffer(file.data)[layout.start :], layout, is_label)
    except InputError:
        _check_quotes(file, layout)
        raise
    check_shape(file.name, grid.cells.num_rows, len(grid.header) - 1, most_rows)
    has_a_row_per_line = grid.cells.num_rows > layout.rows + (not file.data.endswith(b"\n"))
    if not has_a_row_per_line:
        _check_quotes(file, layout)
    return grid


def _check_quotes(file: File, layout: Layout) -> None:
    """Refuse a stray quote at the start of a cell. Arrow would take the following rows into that cell, or drop them."""
    if not layout.quoted or file.data.find(b'"', layout.start) < 0:
        return
    edge = rf"[\r\n{re.escape(layout.delimiter)}]"
    outside_quotes = rf'[^"]++|(?<!{edge})"'
    closed_in_its_line = r'"(?:[^"\n]++|"")*+"'
    closed_at_a_cells_end = rf'"(?:[^"]++|"")*+" *(?={edge}|\Z)'
    sound = re.compile(f"(?:{outside_quotes}|{closed_in_its_line}|{closed_at_a_cells_end})*+".encode())
    if (match := sound.match(file.data, layout.start)) and match.end() < len(file.data):
        line = file.data.count(b"\n", 0, match.end()) + 1
        raise InputError(
            f"{file.name}, line {line:,} has a quote that is never closed, which swallows rows. Remove or close it."
        )


def find_layout(file: File, quoted: bool = True, most_rows: int = MOST_ROWS) -> Layout:
    lines = _head(file)
    try:
        delimiter, rows = _split([line[0].decode() for line in lines], quoted)
    except csv.Error as error:
        raise InputError(f"{file.name} is not a table ({error}). Check for a quote that is never closed.") from error
    first = _header_row([cells for cells, _ in rows])
    header, body = [name.strip() for name in rows[first][0]], [cells for cells, _ in rows[first + 1 :]]
    if body and all(len(cells) == len(header) + 1 for cells in body):
        # R's write.table gives the row names no heading; other programs end each row with a delimiter.
        header = ["", *header] if any(cells[-1] for cells in body) else [*header, ""]
    start = lines[rows[first][1] - 1].end()
    length = max(_line_ends(file.data, start + 2) - 1, len(body))
    check_shape(file.name, length, len(header) - 1, most_rows)
    if not body:
        raise InputError(f"{file.name} has no rows below its header. Check that it was saved whole.")

    shown = decimal_mark(islice(chain.from_iterable(cells[1:50] for cells in body), 1_000))
    decimal, thousands = shown or ("," if delimiter == ";" else "."), shown is not None or delimiter == ","
    title = " ".join(cell for cells, _ in rows[:first] for cell in cells)
    return Layout(header, start, length, delimiter, quoted, decimal, thousands, title)


def parse_rows(file: File, rows: pa.Buffer, layout: Layout, is_label: IsLabel | None) -> Grid:
    """Parse some or all of the lines below the header of `file`."""
    header = layout.header
    names = [str(position) for position in range(len(header))]
    refused: list[pa.csv.InvalidRow] = []

    def evaluator(row: pa.csv.InvalidRow) -> str:
        if not row.text.strip(f' \t"{layout.delimiter}') or row.text.startswith(("#", "```")):
            return "skip"
        refused.append(row)
        return "error"

    def parse(types: list[pa.DataType]) -> Grid:
        cells = pa.csv.read_csv(
            rows,
            # Each block costs time for every column, so a wide table needs large ones.
            pa.csv.ReadOptions(column_names=names, block_size=min(2**30, max(2**20, 8_000 * len(names)))),
            pa.csv.ParseOptions(
                delimiter=layout.delimiter,
                quote_char='"' if layout.quoted else False,
                newlines_in_values=is_label is None,
                invalid_row_handler=evaluator,
            ),
            pa.csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)),
                null_values=_USUAL_MISSING,
                decimal_point=layout.decimal,
            ),
        )
        return Grid(header, cells, layout.decimal, layout.thousands, layout.title)

    text, number = pa.string(), pa.float32()
    if is_label is not None:
        with suppress(pa.ArrowInvalid):
            return parse([text if is_label(*column) else number for column in enumerate(header)])
    try:
        return parse([text] * len(header))
    except pa.ArrowInvalid as error:
        raise (_ragged(file, refused[0]) if refused else InputError(f"Can't read {file.name}: {error}")) from error


def _line_ends(data: bytes, start: int) -> int:
    """Count them several times as fast as `bytes.count` does."""
    codes, step = np.frombuffer(data, np.uint8), 2**18
    blocks = (codes[first : first + step] for first in range(start, len(codes), step))
    return sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)


def _head(file: File) -> list[re.Match[bytes]]:
    """The first lines, after any comments."""
    if b"\0" in file.data[:_HEAD_BYTES]:
        raise InputError(f"{file.name} is not a table. Save it as CSV (UTF-8), TSV, Excel or Parquet.")
    lines: list[re.Match[bytes]] = []
    comments: list[re.Match[bytes]] = []
    for line in _LINE.finditer(file.data):
        if _COMMENT.match(line[0]) and not (lines and re.match(rb'"?#\d', line[0])):  # #12 is an id.
            if not lines:
                comments.append(line)
        elif line[0].strip(b' \t;,"'):
            lines.append(line)
            if len(lines) == _HEAD_LINES or line.start() - lines[0].start() > _HEAD_BYTES:
                break
    if not lines:
        raise InputError(f"{file.name} is empty. Check that it was saved whole.")
    # Xena's probe maps and others mark their header with #. cBioPortal has several such lines above its own.
    if len(comments) == 1 and _is_marked_header(comments[0][0], lines[0][0]):
        lines.insert(0, comments[0])
    if lines[0][0].lstrip().lower().startswith((b"<!doctype", b"<html", b"<?xml")):
        raise InputError(f"{file.name} is a web page, not a table. Download the file itself.")
    return lines


def _is_marked_header(comment: bytes, row: bytes) -> bool:
    """Whether `comment` is as wide as `row`, which holds a number and so is hardly the header itself."""
    return bool(
        re.fullmatch(rb"#\w.*[^\t;,]", comment)
        and re.search(rb"[\t;,]-?\d[\d.]*([\t;,]|$)", row)
        and any(comment.count(mark) == row.count(mark) > 0 for mark in _DELIMITERS.encode())
    )


def _split(lines: list[str], quoted: bool) -> tuple[str, list[tuple[list[str], int]]]:
    """Choose the delimiter that gives most rows one width. Each row comes with its last line's number."""

    def rows(delimiter: str) -> list[tuple[list[str], int]]:
        reader = csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE)
        return [(cells, reader.line_num) for cells in reader]

    def evenness(delimiter: str) -> int:
        counts = Counter(line.count(delimiter) for line in bare)
        # A header one short of the rows below it, as R writes it, is as good as a full one.
        return max(number + (bare[0].count(delimiter) == count - 1 > 0) for count, number in counts.items() if count)

    bare = [re.sub(r'"[^"]*"', "", line) for line in lines] if quoted else lines
    present = [mark for mark in _DELIMITERS if 2 * sum(mark in line for line in bare) >= len(bare)]
    spaced = all(" " in line for line in bare)
    delimiter = max(present, key=evenness) if present else " " if spaced else ","
    return delimiter, rows(delimiter)


def _header_row(rows: list[list[str]]) -> int:
    """The first row that is about as full as the fullest. Those above it are titles."""
    filled = [1 + sum(map(bool, cells[1:])) for cells in rows]
    return next(number for number, count in enumerate(filled) if count > 0.6 * max(filled))


def _ragged(file: File, row: pa.csv.InvalidRow) -> InputError:
    place = re.search(rb"(?<![^\r\n])" + re.escape(row.text.encode()[:200]), file.data)
    line = file.data.count(b"\n", 0, place.start() if place else None) + 1
    return InputError(
        f"{file.name}, line {line:,} ({row.text[:30]!r}) has {row.actual_columns:,} cells, but the header "
        f"has {row.expected_columns:,}. Correct or remove that line; if it is the last, the file may be cut short."
    )
