"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Study = Annotated[str, typer.Argument(help="The study's name, such as prognosis.")]
Json = Annotated[bool, typer.Option("--json", help="Print a JSON list and nothing else.")]
Clinical = Annotated[Path, typer.Option(help="A table with a row per patient.")]
Expression = Annotated[Path | None, typer.Option(help="Expression values, by gene or probe and patient.")]
Annotation = Annotated[Path | None, typer.Option(help="A table of each probe's gene symbol.")]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="OURS=YOURS", help="Say what a column is, as in os_days=OS.time."),
]


def column_names(pairs: list[str] | None) -> dict[str, str]:
    """Turn `--column` options into a map from our names to the file's."""
    split = [pair.partition("=") for pair in pairs or []]
    if not all(ours and theirs for ours, _, theirs in split):
        raise typer.BadParameter("write it as OURS=YOURS, such as os_days=OS.time", param_hint="--column")
    return {ours.strip(): theirs.strip() for ours, _, theirs in split}
