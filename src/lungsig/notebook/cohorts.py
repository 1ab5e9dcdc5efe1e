"""`lungsig.read_cohort`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lungsig.cohort.cohort import Cohort
from lungsig.intake import reading
from lungsig.intake.frames import TableOrPath, as_source
from lungsig.names import check_cohort_name
from lungsig.scoring.scales import Scale


def read_cohort(
    name: str,
    clinical: TableOrPath | list[TableOrPath],
    expression: TableOrPath | None = None,
    annotation: TableOrPath | None = None,
    *,
    columns: Mapping[str, str] = {},
    recode: Mapping[str, Mapping[Any, Any]] = {},
    scale: Scale | None = None,
    reference_genes: Sequence[str] = (),
    randomised: bool = False,
    simulated: bool = False,
    log10: bool = False,
    dates: reading.DateOrder | None = None,
    cdf: str | Path | None = None,
) -> Cohort:
    """Read a cohort from DataFrames or files, just as `lungsig add` does.

    Parameters
    ----------
    name : str
        What results call the cohort.
    clinical : DataFrame, path, or a list of them
        A table with a row per patient. Of several, the first lists the patients and the others add columns.
    expression : DataFrame or path, optional
        Values as they were measured, with genes in the rows or in the columns.
    annotation : DataFrame or path, optional
        A table of each probe's gene symbol.
    columns : dict
        Your column for any of lungsig's fields, such as `{"os_days": "OS.time"}`.
    recode : dict
        What a field's values mean, such as `{"os_event": {1: 0, 2: 1}}`.
    scale : str, optional
        The expression's scale, such as "counts", "log2" or qPCR's "ct". By default it is detected.
    reference_genes : list of str
        The genes to normalise each sample to, such as a panel's `["ACTB", "GUSB"]`.
    randomised : bool
        Whether chemotherapy was allocated at random.
    simulated : bool
        Whether the patients are made up. Every result from them is then marked as simulated.
    log10 : bool
        Whether the expression values are logarithms to base 10.
    dates : "day-first" or "month-first", optional
        How to read a date such as 01/02/2019.
    cdf : path, optional
        The chip's layout, if `expression` names CEL files.

    Returns
    -------
    Cohort
        Its `notes` say what was understood.

    Raises
    ------
    InputError
        If a table can't be read, or a column's meaning or unit would have to be guessed.
    """
    check_cohort_name(name)
    cohort = reading.read_cohort(
        name,
        [as_source(table, "clinical") for table in (clinical if isinstance(clinical, list) else [clinical])],
        None if expression is None else as_source(expression, "expression"),
        None if annotation is None else as_source(annotation, "annotation"),
        columns,
        scale,
        randomised,
        recode=as_text(recode),
        dates=dates,
        log10=log10,
        cdf=Path(cdf) if cdf else None,
        reference_genes=[reference_genes] if isinstance(reference_genes, str) else list(reference_genes),
    )
    return replace(cohort, simulated=simulated)


def as_text(recode: Mapping[str, Mapping[Any, Any]]) -> dict[str, dict[str, str]]:
    return {column: {str(old): str(new) for old, new in codes.items()} for column, codes in recode.items()}
