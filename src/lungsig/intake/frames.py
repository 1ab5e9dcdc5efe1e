"""Take a DataFrame through the same readers as a file."""

import os
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from lungsig.errors import InputError
from lungsig.intake.clinical_columns import NAMES
from lungsig.intake.readers.files import File, Source
from lungsig.scoring.spellings import bare

TableOrPath: TypeAlias = pd.DataFrame | str | os.PathLike


def as_source(table: TableOrPath, role: str) -> Source:
    """`role` is "clinical", "expression" or "annotation", and names the table in messages."""
    if isinstance(table, str | os.PathLike):
        return Path(table)
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"`{role}` must be a DataFrame or a path, and not {type(table).__name__}.")
    if not len(table.index):
        raise InputError(f"The {role} table has no rows. Check how it was made.")
    has_ids = _index_holds_ids(table, role)
    is_matrix = role == "expression" and has_ids and all(dtype.kind in "fiu" for dtype in set(table.dtypes))
    # The reader finds the orientation by the ids, and Parquet is slow with thousands of columns.
    if is_matrix and (table.shape[1] > len(table) or table.columns.has_duplicates):
        table = table.T
    table = table.rename(columns=str)
    # Parquet takes one type to a column, and the readers parse text anyway.
    for place in [place for place, dtype in enumerate(table.dtypes) if dtype.kind not in "fiu"]:
        table.isetitem(place, table.iloc[:, place].astype("string"))
    if table.columns.has_duplicates:
        return File(f"The {role} table", table.to_csv(index=has_ids).encode())
    # It is read once and whole, so whatever would make it smaller or searchable is wasted.
    plain = table.to_parquet(index=has_ids, compression=None, use_dictionary=False, write_statistics=False)
    return File(f"The {role} table", plain)


def _index_holds_ids(table: pd.DataFrame, role: str) -> bool:
    """Unnamed row numbers are the ids only if no column could be."""
    if any(table.index.names) or table.index.dtype.kind not in "iu":
        return True
    if any(bare(str(name)) in NAMES["patient"].split() for name in table.columns):
        return False
    return role == "clinical" or table.dtypes.iloc[0].kind in "fiu"
