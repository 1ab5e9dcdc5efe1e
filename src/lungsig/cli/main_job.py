"""What `lungsig run` does when there may be work: start Prefect, run the flow, and put its results into words."""

import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from lungsig.cli.printout import Printout, read_leaderboards, results_printout, text
from lungsig.registry.database import replace_if_damaged
from lungsig.registry.remote import is_own_store
from lungsig.services.compiling import compiling_ahead
from lungsig.services.orchestration import prefect_server
from lungsig.workspace.checking import checking_ahead
from lungsig.workspace.cohorts import ensure_data, present_cohorts
from lungsig.workspace.paths import Workspace
from lungsig.workspace.unchanged import database_stamps, input_stamps, remember, stamps_of

if TYPE_CHECKING:
    from lungsig.workspace.preparation import Plan


def do_main_job(
    workspace: Workspace, studies: list[str], flags: dict[str, Any], dask: str | None, save: bool, question: object
) -> tuple[Printout, bool]:
    """Return what to print, and whether a variant failed. If that can stand, remember it as `question`'s answer."""
    with prefect_server(workspace) as server:
        ensure_data(workspace)
        stamps = input_stamps(workspace)
        with checking_ahead(workspace, _likely_cohorts(workspace, flags)):
            plan = _planned(workspace, studies, flags, save)
            # Not in the flow: a scheduled run must not discard the champions' history with nobody watching.
            if is_own_store(workspace.mlruns):
                replace_if_damaged(workspace.mlruns)
            # Only a new plan imports the kernels, and a run with nothing to train shouldn't wait for them.
            with compiling_ahead() if "numba" in sys.modules else nullcontext():
                flows = server.flows("main_job")
                try:
                    champions = flows.run(str(workspace.root), plan, dask)
                except flows.VariantFailedError as error:
                    champions = error.champions

    from lungsig.registry.results import latest_record
    from lungsig.registry.store import Store
    from lungsig.registry.up_to_date import standing_runs
    from lungsig.workspace.reporting import current_report

    store, printout = Store(workspace.mlruns), []
    # Before it is read, since MLflow's own pages can move an alias while we hold the workspace.
    stamps |= database_stamps(workspace)
    records = [latest_record(store, study) for study in champions]
    for record in records:
        printout += [*results_printout(record), text(champions[record.study], style="bold")]
    if report := current_report(workspace, store):
        printout.append(text(f"\nThe report is {report}."))
    failed = any(record.failed for record in records)

    if store.is_local:
        read_leaderboards(workspace, store)
        if report and not failed and not plan.reads_other_files:
            for record in records:
                runs = standing_runs(store, record.study, str(record.run_id))
                stamps |= stamps_of(store.artifacts / record.study / run_id for run_id in runs)
            remember(workspace, question, printout, stamps | stamps_of([workspace.reports]))
    if save:
        from lungsig.workspace.saving import save_flags

        save_flags(workspace, plan, flags)
        printout.append(text(f"The settings are saved in {workspace.params}."))
    return printout, failed


def _likely_cohorts(workspace: Workspace, flags: dict[str, Any]) -> list[str]:
    """Name the cohorts that a run will probably read, seconds before its plan can."""
    if "train" not in flags:
        return present_cohorts(workspace)
    return [name for flag in ("train", "external", "genes_from", "platforms") for name in flags.get(flag, [])]


def _planned(workspace: Workspace, studies: list[str], flags: dict[str, Any], save: bool) -> "Plan":
    from lungsig.workspace.preparation import plan_run

    plan = plan_run(workspace, studies, flags)
    if save:
        from lungsig.workspace.saving import params_with_flags

        # If they can't be saved, say so before the work.
        params_with_flags(workspace, plan, flags)
    return plan
