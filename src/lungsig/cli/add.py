"""`lungsig add`."""

from typing import Annotated

import typer

from lungsig.cli import options
from lungsig.cli.terminal import out, working, workspace_of
from lungsig.scoring.scales import Scale


def add(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A name for the cohort.")],
    clinical: options.Clinical,
    expression: options.Expression = None,
    annotation: options.Annotation = None,
    column: options.Columns = None,
    scale: Annotated[Scale | None, typer.Option(help="The expression's scale, if not as detected.")] = None,
    randomised: Annotated[
        bool, typer.Option("--randomised", help="Chemotherapy was allocated at random.")
    ] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Replace a cohort of this name.")] = False,
) -> None:
    """Read a cohort's files, and record it as a new data version."""
    workspace, columns = workspace_of(context), options.column_names(column)
    with working(workspace):
        from lungsig.preprocess.intake import read_cohort
        from lungsig.workspace.cohorts import check_new_name, store

        check_new_name(workspace, name, replace)
        cohort = read_cohort(name, clinical, expression, annotation, columns, scale, randomised)
        version = store(workspace, [cohort], replace)
    for note in cohort.notes:
        out.print(note)
    out.print(f"Added {name} (digest {cohort.digest}) in data version {version}.")
