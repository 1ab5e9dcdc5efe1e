"""A clinical table that has a column for every gene too, of which a model needs a few."""

import re
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from lungsig.intake.clinical_columns import MOST_CLINICAL_COLUMNS, NAMES, ROWS_THAT_TELL, is_number
from lungsig.intake.clinical_headings import key_of
from lungsig.intake.readers.delimited import Grid

# Given all of a table's headings, mark those that a model reads.
IsNeeded = Callable[[pd.Index], np.ndarray]
_COULD_BE_A_GENE = re.compile(r"[A-Z\d]\S*").fullmatch


def without_other_genes(grid: Grid, is_needed: IsNeeded, named: Iterable[str]) -> tuple[Grid, tuple[str, ...]]:
    """Leave out the columns of numbers that `Columns` would pass over, and give their headings.

    Those stay that are needed, that have a field's usual name, or that were `named` for one.
    """
    later = set(list(dict.fromkeys(filter(None, grid.header)))[MOST_CLINICAL_COLUMNS:])
    if not later:
        return grid, ()
    fields = {*" ".join(NAMES.values()).split(), *map(key_of, named)}
    headings, first_rows = pd.Index(grid.header, dtype=object), grid.cells[:ROWS_THAT_TELL]
    spare = ~is_needed(headings) & ~headings.duplicated(keep=False)
    for place in np.flatnonzero(spare).tolist():
        name = grid.header[place]
        is_gene = name in later and _COULD_BE_A_GENE(name) and key_of(name) not in fields
        spare[place] = is_gene and all(is_number(str(cell)) for cell in first_rows[place].to_pylist())
    kept = np.flatnonzero(~spare).tolist()
    return grid._replace(header=headings[kept].tolist(), cells=grid.cells.select(kept)), tuple(headings[spare])
