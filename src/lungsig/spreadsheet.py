"""CSV files that are safe to open in a spreadsheet."""

import uuid
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write `table` whole or not at all, with its index if that is named.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    if any(table.index.names):
        table = table.reset_index()
    columns = [_inert(pa.array(table[name], from_pandas=True)) for name in table]
    names = _inert(pa.array(table.columns.astype(str), pa.string())).to_pylist()
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        pyarrow.csv.write_csv(pa.table(columns, names), partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _inert(column: pa.Array) -> pa.Array:
    if not pa.types.is_string(column.type):
        return column
    risky = pc.is_in(pc.utf8_slice_codeunits(column, 0, 1), pa.array(list("=+-@\t\r")))
    return pc.if_else(risky, pc.binary_join_element_wise("'", column, ""), column)
