"""`lungsig reproduce`."""

import math
from typing import Annotated

import typer

from lungsig.cli import options
from lungsig.cli.terminal import out, working, workspace_of
from lungsig.provenance import code_version

DIFFERENT = 3


def reproduce(
    context: typer.Context,
    study: options.Study,
    version: Annotated[int | None, typer.Option(help="A registered version, if not the champion.")] = None,
) -> None:
    """Train a registered model again from its recorded data, settings and seed, and compare predictions."""
    workspace = workspace_of(context)
    with working(workspace):
        from lungsig.workspace import reproduction

        found = reproduction.reproduce(workspace, study, version)
    tags = found.tags
    out.print(
        f"Trained version {found.version} ({tags['variant']} on {tags['cohort']}) again, from data version "
        f"{tags['dvc_hash']} with seed {found.seed}."
    )
    if tags["code_version"] != code_version():
        out.print(f"It was made by lungsig {tags['code_version']}, and this is {code_version()}.")
    size = f"the largest difference is {found.difference:.2g}"
    if found.matches:
        out.print(f"The predictions match for all {found.patients:,} training patients: {size}.")
        return
    why = size if math.isfinite(found.difference) else "it reads other inputs, or gives other labels"
    out.print(f"The predictions DON'T match: {why}.")
    raise typer.Exit(DIFFERENT)
