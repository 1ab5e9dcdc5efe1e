"""`lungsig add`."""

import dataclasses
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

import typer

from lungsig.cli import options
from lungsig.cli.terminal import out, print_table, working, workspace_of
from lungsig.scoring.scales import Scale
from lungsig.workspace.reference import GENES, reference_table


def add(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A name for the cohort.")],
    clinical: options.Clinical,
    expression: options.Expression = None,
    annotation: options.Annotation = None,
    cdf: Annotated[Path | None, typer.Option(help="The chip's layout, for CEL files: a CDF file or package.")] = None,
    column: options.Columns = None,
    recode: options.Recode = None,
    dates: Annotated[
        Literal["day-first", "month-first"] | None, typer.Option(help="How to read a date such as 01/02/2019.")
    ] = None,
    scale: Annotated[Scale | None, typer.Option(help="The expression's scale, if not as detected.")] = None,
    reference_genes: options.ReferenceGenes = None,
    log10: options.Log10 = False,
    randomised: Annotated[bool, typer.Option("--randomised", help="Chemotherapy was allocated at random.")] = False,
    simulated: Annotated[
        bool, typer.Option("--simulated", help="The patients are made up: mark every result from them.")
    ] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Replace a cohort of this name.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be understood, and change nothing.")
    ] = False,
) -> None:
    """Read a cohort's files, and record it as a new data version."""
    workspace, columns, codes = workspace_of(context), options.column_names(column), options.recoding(recode)
    # A dry run leaves even the log as it is.
    with nullcontext() if dry_run else working(workspace):
        from lungsig.intake.clinical_notes import Understood
        from lungsig.intake.reading import read_cohort
        from lungsig.workspace.cohorts import check_new_name, store

        check_new_name(workspace, name, replace or dry_run)
        fields: list[Understood] = []
        cohort = read_cohort(
            name,
            clinical,
            expression,
            annotation,
            columns,
            scale,
            randomised,
            recode=codes,
            dates=dates,
            log10=log10,
            cdf=cdf,
            reference_genes=options.gene_names(reference_genes),
            gene_index=reference_table(workspace, GENES),
            fields=fields if dry_run else None,
        )
        cohort = dataclasses.replace(cohort, simulated=simulated)
        if dry_run:
            print_table(["field", "column", "in the file", "read as"], fields)
            ending = f"Nothing was changed. Leave out --dry-run to add {name}."
        else:
            ending = f"Added {name} (digest {cohort.digest}) in data version {store(workspace, [cohort], replace)}."
    for note in cohort.notes:
        out.print(note)
    out.print(ending)
