"""The `lungsig` command."""

import atexit
import gc
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from lungsig.cli import (
    add,
    data,
    evaluate,
    export,
    fetch,
    library,
    power,
    predict,
    promote,
    report,
    reproduce,
    results,
    run,
    schedule,
    servers,
)
from lungsig.errors import InputError
from lungsig.progress import err
from lungsig.provenance import code_version

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"lungsig {code_version()}")
        raise typer.Exit


@app.callback()
def lungsig(
    context: typer.Context,
    workspace: Annotated[
        Path | None, typer.Option("-C", "--workspace", help="The workspace, if it isn't the current folder.")
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find lung-cancer gene signatures, validate them without leaks, and serve the winners."""
    context.obj = workspace


for command in (
    data.init,
    add.add,
    fetch.fetch,
    data.cohorts,
    power.power,
    run.validate,
    run.run,
    results.leaderboard,
    results.signature,
    library.library,
    report.report,
    export.export,
    predict.predict,
    servers.serve,
    promote.promote,
    promote.rollback,
    promote.recalibrate,
    promote.history,
    reproduce.reproduce,
    schedule.schedule,
    servers.ui,
):
    app.command()(command)
app.command(cls=evaluate.SeveralAfterOn)(evaluate.evaluate)
app.add_typer(data.app, name="data")


def main(arguments: Sequence[str] | None = None) -> None:
    # The libraries make very many lasting objects. Searching them for garbage, often and again at exit, would take
    # a sixth of a short run's time.
    gc.set_threshold(50_000, 10, 20)
    atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="lungsig")
    except InputError as error:
        err.print(f"Error: {error}", *error.details, sep="\n")
        sys.exit(1)
    except OSError as error:
        err.print(f"Error: {error}. Check the path, its permissions and the free space, and try again.")
        sys.exit(1)
