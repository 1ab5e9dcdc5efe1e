"""The commands that change the champion by hand, and show its record."""

from typing import Annotated

import typer

from lungsig.cli import options
from lungsig.cli.terminal import out, print_rows, working, workspace_of


def promote(
    context: typer.Context,
    study: options.Study,
    reason: Annotated[str, typer.Option(help="Why. It is recorded with the change.")],
    version: Annotated[int | None, typer.Option(help="A registered version.")] = None,
    variant: Annotated[str | None, typer.Option(help="A variant of the latest run.")] = None,
) -> None:
    """Make a model champion whatever the gate said: by default, the challenger."""
    if version is not None and variant:
        raise typer.BadParameter("name a version or a variant, not both")
    workspace = workspace_of(context)
    with working(workspace), workspace.locked():
        from lungsig.registry import champions
        from lungsig.registry.store import Store

        outcome = champions.promote(Store(workspace.mlruns), study, reason, version, variant)
    out.print(outcome)


def rollback(
    context: typer.Context,
    study: options.Study,
    reason: Annotated[str, typer.Option(help="Why. It is recorded with the change.")] = "No reason was given.",
) -> None:
    """Restore the previous champion."""
    workspace = workspace_of(context)
    with working(workspace), workspace.locked():
        from lungsig.registry import champions
        from lungsig.registry.store import Store

        outcome = champions.rollback(Store(workspace.mlruns), study, reason)
    out.print(outcome)


def history(context: typer.Context, study: options.Study, as_json: options.Json = False) -> None:
    """Show every change of a study's champion, and why it was made."""
    workspace = workspace_of(context)
    with working(workspace):
        from lungsig.registry import champions
        from lungsig.registry.store import Store

        store = Store(workspace.mlruns)
        champions.champion(store, study)
        moves = champions.history(store, study)
    print_rows(moves, as_json, "The champion was set outside lungsig.")
