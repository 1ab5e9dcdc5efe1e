"""The commands that run flows."""

import logging
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from lungsig.cli.main_job import do_main_job
from lungsig.cli.printout import show
from lungsig.cli.terminal import out, working, workspace_of
from lungsig.errors import InputError
from lungsig.services.orchestration import prefect_server
from lungsig.workspace.checking import checking_ahead
from lungsig.workspace.cohorts import ensure_data, known_cohorts, present_cohorts
from lungsig.workspace.unchanged import recall
from lungsig.workspace.versions import verified_hash

log = logging.getLogger(__name__)

VARIANT_FAILED = 3


def _needs_dask(address: str | None) -> str | None:
    if address and not find_spec("prefect_dask"):
        raise InputError('--dask needs an extra. In lungsig\'s folder, run `pip install ".[dask]"`.')
    return address


Dask = Annotated[
    str | None, typer.Option(metavar="ADDRESS", callback=_needs_dask, help="Fit on this Dask scheduler's workers.")
]


def _repeatable(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=f"{text} Repeat it for several.")


def _from_anywhere(name_or_file: str) -> str:
    """A path on the command line is relative to the user, and one in params.yaml to the workspace."""
    path = Path(name_or_file).expanduser()
    return str(path.absolute()) if path.is_file() else name_or_file


def run(
    context: typer.Context,
    studies: Annotated[list[str] | None, typer.Argument(help="By default, all that are set up.")] = None,
    train: Annotated[list[str] | None, _repeatable("--train", "COHORT", "Train on this cohort.")] = None,
    external: Annotated[list[str] | None, _repeatable("--external", "COHORT", "Test on this cohort.")] = None,
    genes_from: Annotated[
        list[str] | None, _repeatable("--genes-from", "COHORT", "Use only genes that this cohort measures.")
    ] = None,
    platforms: Annotated[
        list[str] | None, _repeatable("--platform", "COHORT", "Calibrate the models on this cohort's expression.")
    ] = None,
    variants: Annotated[
        list[str] | None, _repeatable("--variant", "NAME", "Run only this variant, and the baseline.")
    ] = None,
    grid: Annotated[bool, typer.Option("--grid", help="Pair every selector with every learner too.")] = False,
    gene_sets: Annotated[
        list[str] | None, _repeatable("--gene-set", "NAME|FILE", "Search only among this pathway's or list's genes.")
    ] = None,
    signatures: Annotated[
        list[str] | None, _repeatable("--signature", "NAME|FILE", "Enter this fixed signature as a variant.")
    ] = None,
    where: Annotated[str | None, typer.Option(metavar="EXPR", help="Choose patients: \"stage == 'I'\".")] = None,
    endpoint: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="os, rfs, recurrence, or any other that the cohorts record, such as dss."),
    ] = None,
    holdout_sites: Annotated[
        list[str] | None, _repeatable("--holdout-site", "SITE", "Test on this site, and don't train on it.")
    ] = None,
    split_by: Annotated[
        Literal["patient", "site", "cohort"] | None,
        typer.Option(
            help="What each fold leaves out. By default a cohort, if there are three, and otherwise patients."
        ),
    ] = None,
    published: Annotated[bool, typer.Option("--published", help="Run the paper's own protocol too.")] = False,
    quick: Annotated[bool, typer.Option("--quick", help="One repeat of the folds, not three.")] = False,
    seed: Annotated[int | None, typer.Option(min=0, help="The seed of the folds and the learners.")] = None,
    save: Annotated[
        bool, typer.Option("--save", help="Keep these flags in params.yaml, for later runs and the schedule.")
    ] = False,
    dask: Dask = None,
) -> None:
    """Do the main job: check the data, validate, train, evaluate, promote and report."""
    workspace = workspace_of(context)
    given = {
        "train": train,
        "external": external,
        "genes_from": genes_from,
        "platforms": platforms,
        "variants": variants,
        "grid": grid or None,
        "gene_sets": [_from_anywhere(name) for name in gene_sets or []],
        "signatures": [_from_anywhere(name) for name in signatures or []],
        "where": where,
        "endpoint": endpoint,
        "holdout_sites": holdout_sites,
        "split_by": split_by,
        "published": published or None,
        "repeats": 1 if quick else None,
        "seed": seed,
    }
    flags = {name: value for name, value in given.items() if value not in (None, [])}
    question = ["run", studies or [], flags]
    with working(workspace), workspace.locked():
        if not save and (printout := recall(workspace, question)):
            log.info("Nothing has changed since the last run, so its results stand.")
            failed = False
        else:
            printout, failed = do_main_job(workspace, studies or [], flags, dask, save, question)
    show(printout)
    if failed:
        out.print(f"\nA variant failed. The details are in {workspace.log}.")
        raise typer.Exit(VARIANT_FAILED)


def validate(
    context: typer.Context, cohorts: Annotated[list[str] | None, typer.Argument(help="By default, all of them.")] = None
) -> None:
    """Check cohorts against the suites in expectations/."""
    workspace = workspace_of(context)
    with working(workspace), workspace.locked():
        ensure_data(workspace)
        cohorts = cohorts or present_cohorts(workspace)
        with checking_ahead(workspace, cohorts):
            verified_hash(workspace)
            names = known_cohorts(workspace, cohorts)
            with prefect_server(workspace, in_process=True) as server:
                checks = server.flows("validation").validate(str(workspace.root), names)
    for name in names:
        statuses = [check["status"] for check in checks if check["cohort"] == name]
        out.print(f"{name} is valid: {statuses.count('passed')} checks passed, {statuses.count('warning')} warned.")
