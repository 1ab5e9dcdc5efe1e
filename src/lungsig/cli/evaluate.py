"""`lungsig evaluate`."""

from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from lungsig.cli import options
from lungsig.cli.printout import prepare_leaderboards
from lungsig.cli.results import print_results
from lungsig.cli.terminal import out, print_rows, working, workspace_of
from lungsig.progress import err
from lungsig.services.orchestration import prefect_server
from lungsig.workspace.checking import checking_ahead
from lungsig.workspace.cohorts import ensure_data

WHAT = "A signature of the library, a signature file, a model's folder, a study's name, or column:NAME."


class SeveralAfterOn(TyperCommand):
    """Reads `--on A B` as `--on A --on B`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelt_out, listing = [], False
        for previous, argument in zip(["", *args], args, strict=False):
            if argument.startswith("-"):
                listing = argument.partition("=")[0] == "--on"
            elif listing and previous != "--on":
                spelt_out.append("--on")
            spelt_out.append(argument)
        return super().parse_args(ctx, spelt_out)


def evaluate(
    context: typer.Context,
    whats: Annotated[list[str], typer.Argument(metavar="WHAT...", help=WHAT)],
    on: Annotated[list[str], typer.Option(metavar="COHORT...", help="The cohorts to test on.")],
    where: Annotated[str | None, typer.Option(metavar="EXPR", help="Choose patients: \"stage == 'I'\".")] = None,
    endpoint: Annotated[str | None, typer.Option(metavar="NAME", help="By default os, overall survival.")] = None,
    horizon: Annotated[float | None, typer.Option(metavar="YEARS", help="By default 5.")] = None,
    covariates: Annotated[
        list[str] | None,
        typer.Option(
            "--covariate", metavar="COLUMN", help="Adjust for this, or for none. By default stage, age and sex."
        ),
    ] = None,
    cutoff: Annotated[
        list[str] | None, typer.Option(metavar="[NAME=]VALUE", help="The score above which the risk is high.")
    ] = None,
    discovered_in: Annotated[
        list[str] | None, typer.Option(metavar="COHORT", help="Where a file's or a column's score came from.")
    ] = None,
    name: Annotated[str, typer.Option(help="What its results are kept and reported under.")] = "evaluation",
    seed: Annotated[int | None, typer.Option(min=0, help="The seed of folds, resamples and random sets.")] = None,
    as_json: options.Json = False,
) -> None:
    """Test signatures, models or scores as they are, with nothing refitted."""
    workspace, cutoffs = workspace_of(context), _cutoffs(cutoff or [])
    given = {"external": on, "where": where, "endpoint": endpoint, "horizon": horizon, "seed": seed}
    settings: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    if covariates:
        settings["covariates"] = [column for column in covariates if column.lower() != "none"]
    with working(workspace), workspace.locked():
        ensure_data(workspace)
        with prefect_server(workspace) as server, checking_ahead(workspace, on):
            from lungsig.workspace.reviewing import Request

            request = Request(
                name=name, whats=whats, settings=settings, cutoffs=cutoffs, discovered_in=discovered_in or []
            )
            run_id = server.flows("evaluation").evaluate(str(workspace.root), request)
        from lungsig.engine.leaderboard import leaderboard_rows
        from lungsig.engine.review_text import review_notes
        from lungsig.registry.results import read_record
        from lungsig.registry.store import Store
        from lungsig.workspace.reporting import current_report

        store = Store(workspace.mlruns)
        record, report = read_record(store, run_id), current_report(workspace, store)
        prepare_leaderboards(workspace)
    if as_json:
        err.print(*review_notes(record), sep="\n")
        print_rows(leaderboard_rows(record), as_json, "")
        return
    print_results(record)
    if report:
        out.print(f"\nThe report is {report}.")


def _cutoffs(entries: list[str]) -> dict[str, float]:
    try:
        return {name: float(value) for name, _, value in (entry.rpartition("=") for entry in entries)}
    except ValueError:
        raise typer.BadParameter("write a number, or NAME=NUMBER", param_hint="--cutoff") from None
