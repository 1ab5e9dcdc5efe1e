"""A large table's labels, with its numbers left as text until some of its rows are asked for."""

import re
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from lungsig.intake.readers.delimited import Layout, find_layout, parse_rows
from lungsig.intake.readers.matrix import Matrix, Numbers, as_matrix, is_label, numbers_of, signal_columns
from lungsig.intake.readers.tables import TableFile, is_delimited, without_margins

# A smaller or narrower table is parsed whole in less time.
FEWEST_BYTES, FEWEST_ROWS, FEWEST_SAMPLES = 2**20, 2_000, 100
SPACED_ROWS = 200
MOST_ODD_SHARE = 0.1


class Outline(NamedTuple):
    """`telling` marks evenly spaced features, and every one that has a letter or a minus among its values."""

    matrix: Matrix
    telling: np.ndarray


class _Line(NamedTuple):
    """Where a row, its numbers and its line break begin."""

    start: int
    numbers: int
    end: int


def read_outline(file: TableFile, patients: int) -> Outline | None:
    """Give None unless each line is a feature: first its labels, and then a cell for every sample."""
    if len(file.data) < FEWEST_BYTES or not is_delimited(file):
        return None
    layout = find_layout(file)
    samples = {place: heading for place, heading in enumerate(layout.header) if not is_label(place, heading)}
    labels = len(layout.header) - len(samples)
    # With about as many rows as patients, the patients are likely the rows.
    is_large = len(samples) >= FEWEST_SAMPLES and layout.rows >= max(FEWEST_ROWS, 2 * patients)
    if not is_large or min(samples) != labels or signal_columns(samples)[0] != samples:
        return None
    if not (lines := _regular_lines(file.data, layout, labels)):
        return None
    telling = _are_odd(file.data, lines)
    if telling.mean() > MOST_ODD_SHARE:
        return None
    telling[:: max(1, len(lines) // SPACED_ROWS)] = True

    def read_features(kept: np.ndarray) -> Numbers:
        if not kept.any():
            return np.empty((len(samples), 0), np.float32), {}
        text = b"\n".join(file.data[line.start : line.end] for line in compress(lines, kept.tolist()))
        return numbers_of(parse_rows(file, pa.py_buffer(text), layout, is_label), list(samples))

    matrix = _labels_only(file, layout, lines, labels)
    if len(matrix.features) != len(lines):
        return None
    names = pd.Index(list(samples.values()), dtype=object)
    blank = np.broadcast_to(np.float32(np.nan), (len(samples), len(lines)))
    return Outline(replace(matrix, samples=names, values=blank, read_features=read_features), telling)


def _regular_lines(data: bytes, layout: Layout, labels: int) -> list[_Line] | None:
    """Find the lines below the header, or give None if one has too few or too many cells."""
    delimiter, code = re.escape(layout.delimiter), ord(layout.delimiter)
    cell = rf'(?:(?:"[^"\r]*")+|[^"\r{delimiter}]*)'
    label_cells = re.compile(rf"(?:{cell}{delimiter}){{{labels}}}".encode())
    codes, between_samples = np.frombuffer(data, np.uint8), len(layout.header) - labels - 1
    lines, start = [], layout.start
    while start < len(data):
        if (end := data.find(b"\n", start)) < 0:
            end = len(data)
        if found := label_cells.match(data, start, end):
            if np.count_nonzero(codes[found.end() : end] == code) != between_samples:
                return None
            lines.append(_Line(start, found.end(), end))
        elif data[start:end].strip():
            return None
        start = end + 1
    return lines


def _are_odd(data: bytes, lines: list[_Line]) -> np.ndarray:
    bounds = [bound for line in lines for bound in (line.numbers, line.end)]
    highest = np.maximum.reduceat(np.frombuffer(data, np.uint8, bounds[-1]), bounds[:-1])[::2]
    has_minus = np.array([data.find(b"-", line.numbers, line.end) >= 0 for line in lines])
    # The digits and the usual delimiters have lower codes than any letter.
    return has_minus | (highest > ord(";"))


def _labels_only(file: TableFile, layout: Layout, lines: list[_Line], labels: int) -> Matrix:
    """Read the rows' labels as in the whole table, beside one sample without values."""
    text = b"\n".join(file.data[line.start : line.numbers] for line in lines)
    grid = parse_rows(file, pa.py_buffer(text), layout._replace(header=layout.header[: labels + 1]), is_label)
    return as_matrix(without_margins(grid), file.name)
