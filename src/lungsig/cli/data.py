"""Commands on the workspace and its data version."""

from pathlib import Path
from typing import Annotated

import typer

from lungsig.cli import options
from lungsig.cli.terminal import out, print_rows, working, workspace_of
from lungsig.workspace import versions
from lungsig.workspace.create import create_workspace
from lungsig.workspace.disk import blaming_a_full_disk

app = typer.Typer(no_args_is_help=True, help="Keep or undo a change to the files in data/.")


def init(
    context: typer.Context,
    folder: Annotated[Path | None, typer.Argument(help="Where, if not in the current folder.")] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Add the simulated demo cohorts.")] = False,
) -> None:
    """Make a workspace."""
    root = folder or context.obj or Path()
    root.mkdir(parents=True, exist_ok=True)
    with blaming_a_full_disk(root):
        workspace = create_workspace(root)
    if demo:
        with working(workspace):
            from lungsig.workspace.cohorts import add_demo_cohorts

            add_demo_cohorts(workspace)
    out.print(f"{workspace.root} is a workspace. Next, in it: `lungsig {'run' if demo else 'add'}`.")


def cohorts(context: typer.Context, as_json: options.Json = False) -> None:
    """List the cohorts."""
    workspace = workspace_of(context)
    recorded = versions.recorded_cohorts(workspace)
    rows = [{"name": name, **about} for name, about in recorded.items() if (workspace.data / name).exists()]
    print_rows(rows, as_json, "There are no cohorts. Add one with `lungsig add`.")


@app.command()
def accept(context: typer.Context) -> None:
    """Record data/ as it is now, as a new version."""
    workspace = workspace_of(context)
    with working(workspace):
        from lungsig.workspace.cohorts import accept

        version = accept(workspace)
    out.print(f"Recorded data version {version}.")


@app.command()
def restore(context: typer.Context) -> None:
    """Bring back the recorded version of data/. The changed files are kept in a folder beside it."""
    workspace = workspace_of(context)
    with working(workspace), workspace.locked():
        aside = versions.restore(workspace)
    out.print("Restored the recorded data." + (f" The changed files are in {aside}." if aside else ""))
