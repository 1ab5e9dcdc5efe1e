"""CSV files that are safe to open in a spreadsheet."""

import io
import uuid
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lungsig.atomic import replacing

# A site named 05, or a gene named NA, is text.
LABELS = ("gene", "partner", "cohort", "patient", "platform", "site", "level", "variable", "term", "column", "group")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write `table` whole or not at all."""
    with replacing(path, uuid.uuid4().hex) as partial:
        pyarrow.csv.write_csv(_as_arrow(table), partial)


def csv_bytes(table: pd.DataFrame) -> bytes:
    pyarrow.csv.write_csv(_as_arrow(table), content := io.BytesIO())
    return content.getvalue()


def _as_arrow(table: pd.DataFrame) -> pa.Table:
    """Keep the index if it is named. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    levels = [table.index.get_level_values(name) for name in table.index.names if name]
    fields = [*levels, *(cells for _, cells in table.items())]
    # Given a Series, Arrow has pandas hash its whole index.
    columns = [_inert(pa.array(cells.values, from_pandas=True)) for cells in fields]
    names = _inert(pa.array([str(cells.name) for cells in fields], pa.string())).to_pylist()
    return pa.table(columns, names)


def read_csv(path: Path) -> pd.DataFrame:
    """Read back what `write_csv` wrote."""
    table = pd.read_csv(path, dtype=dict.fromkeys(LABELS, str), keep_default_na=False, na_values=[""])
    for name in table.columns[table.dtypes == "object"]:
        if pd.api.types.infer_dtype(table[name]) == "string":
            table[name] = table[name].str.replace(r"^'(?=[=+\-@\t\r])", "", regex=True)
    return table


def _inert(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if column.type not in (pa.string(), pa.large_string()):
        return column
    risky = pc.is_in(pc.utf8_slice_codeunits(column, 0, 1), pa.array(list("=+-@\t\r")))
    return pc.if_else(risky, pc.utf8_replace_slice(column, 0, 0, "'"), column) if pc.any(risky).as_py() else column
