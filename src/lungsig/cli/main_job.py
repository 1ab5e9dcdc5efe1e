"""What `lungsig run` does when there may be work: start Prefect, run the flow, and put its results into words."""

from typing import Any

from lungsig.cli.printout import Printout, read_leaderboards, results_printout, text
from lungsig.registry.database import replace_if_damaged
from lungsig.registry.remote import is_own_store
from lungsig.services.orchestration import prefect_server
from lungsig.workspace.checking import checking_ahead
from lungsig.workspace.cohorts import ensure_data
from lungsig.workspace.paths import Workspace
from lungsig.workspace.unchanged import database_stamps, input_stamps, remember, stamps_of


def do_main_job(
    workspace: Workspace, studies: list[str], flags: dict[str, Any], dask: str | None, save: bool, question: object
) -> tuple[Printout, bool]:
    """Return what to print, and whether a variant failed. If that can stand, remember it as `question`'s answer."""
    with prefect_server(workspace) as server:
        from lungsig.workspace.preparation import plan_run
        from lungsig.workspace.saving import params_with_flags, save_flags

        ensure_data(workspace)
        stamps = input_stamps(workspace)
        plan = plan_run(workspace, studies, flags)
        if save:
            # If they can't be saved, say so before the work.
            params_with_flags(workspace, plan, flags)
        # Not in the flow: a scheduled run must not discard the champions' history with nobody watching.
        if is_own_store(workspace.mlruns):
            replace_if_damaged(workspace.mlruns)
        with checking_ahead(workspace, sorted({name for study in plan.studies for name in study.cohorts})):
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
        save_flags(workspace, plan, flags)
        printout.append(text(f"The settings are saved in {workspace.params}."))
    return printout, failed
