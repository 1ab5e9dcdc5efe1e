"""The commands that change the champion by hand, and show its record."""

from typing import Annotated

import typer

from lungsig.cli import options
from lungsig.cli.printout import prepare_leaderboards
from lungsig.cli.terminal import out, print_rows, working, workspace_of
from lungsig.registry.direct import champions_history
from lungsig.workspace.paths import Workspace


def promote(
    context: typer.Context,
    study: options.Study,
    reason: Annotated[str, typer.Option(help="Why. It is recorded with the change.")],
    version: Annotated[int | None, typer.Option(help="A registered version.")] = None,
    variant: Annotated[str | None, typer.Option(help="A variant of the latest run.")] = None,
    subgroup: Annotated[
        bool, typer.Option("--subgroup", help="Allow a model for fewer kinds of patient than the champion.")
    ] = False,
) -> None:
    """Make a model champion whatever the gate said: by default, the challenger."""
    if version is not None and variant:
        raise typer.BadParameter("name a version or a variant, not both")
    workspace = workspace_of(context)
    with working(workspace), workspace.locked():
        from lungsig.registry import champions
        from lungsig.registry.store import Store

        outcome = champions.promote(Store(workspace.mlruns), study, reason, version, variant, subgroup)
        _refresh_results(workspace)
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
        _refresh_results(workspace)
    out.print(outcome)


def recalibrate(
    context: typer.Context,
    study: options.Study,
    cohort: Annotated[str, typer.Option("--on", metavar="COHORT", help="Your hospital's patients, with outcomes.")],
) -> None:
    """Refit the champion's baseline risk and slope for one hospital, as a new version."""
    workspace = workspace_of(context)
    with working(workspace), workspace.locked():
        from lungsig.workspace import recalibration

        outcome = recalibration.recalibrate(workspace, study, cohort)
        _refresh_results(workspace)
    out.print(outcome)


def history(context: typer.Context, study: options.Study, as_json: options.Json = False) -> None:
    """Show every change of a study's champion, and why it was made."""
    workspace = workspace_of(context)
    with working(workspace):
        if (moves := champions_history(workspace.mlruns, study)) is None:
            from lungsig.registry import aliases
            from lungsig.registry.store import Store

            store = Store(workspace.mlruns)
            aliases.champion(store, study)
            moves = aliases.history(store, study)
    print_rows(moves, as_json, "The champion was set outside lungsig.")


def _refresh_results(workspace: Workspace) -> None:
    from lungsig.workspace.reporting import refresh_report

    refresh_report(workspace)
    prepare_leaderboards(workspace)
