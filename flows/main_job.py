"""The main job: check the data version, validate, train, promote and report.

Flows take paths and names, never cohorts: Prefect stores its flows' parameters. Great Expectations and the
learners are imported only when there is work for them.
"""

import json
import logging
from typing import Any

from prefect import flow, task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE

from lungsig.cache import key_of
from lungsig.engine.leaderboard import headline_rows
from lungsig.errors import some
from lungsig.flows.validation import validate
from lungsig.flows.writing import writing
from lungsig.registry.champions import apply_verdict, missing_platforms
from lungsig.registry.results import read_record
from lungsig.registry.store import Store
from lungsig.registry.up_to_date import mark_up_to_date, up_to_date_run
from lungsig.report.studio import open_studio
from lungsig.workspace.paths import Workspace
from lungsig.workspace.preparation import Plan
from lungsig.workspace.reporting import draw_ahead, refresh_report, write_metrics
from lungsig.workspace.versions import recorded_cohorts

log = logging.getLogger(__name__)


class VariantFailedError(Exception):
    """Fails the flow once everything else is done. `champions` is what it would have returned."""

    def __init__(self, failed: list[str], champions: dict[str, str]) -> None:
        super().__init__(f"These variants failed: {some(failed)}.")
        self.champions = champions


@task(cache_policy=NO_CACHE)
def report(root: str) -> None:
    refresh_report(Workspace.open(root))


@task(task_run_name="promote {study}", cache_policy=NO_CACHE)
def promote(root: str, study: str, run_id: str) -> str:
    """Register what the gate chose in a study's run, and say who is champion."""
    store = Store(Workspace.open(root).mlruns)
    record = read_record(store, run_id)
    return apply_verdict(store, record) + missing_platforms(store, record)


@flow(name="lungsig-run")
def run(root: str, plan: Plan, dask: str | None = None) -> dict[str, str]:
    """Carry out a plan, and say who is each study's champion."""
    workspace, champions, failed = Workspace.open(root), {}, []
    with writing(workspace) as store, open_studio(workspace.cache):
        columns: dict[str, list[str]] = {}
        for study in plan.studies:
            for cohort in study.cohorts:
                columns.setdefault(cohort, []).extend(study.columns)
        checks = validate(root, sorted(columns), columns)
        # Not before, while another process may be writing its checks there.
        workspace.cache.trim()
        digests = {name: cohort["digest"] for name, cohort in recorded_cohorts(workspace).items()}
        for study in plan.studies:
            study_checks = [check for check in checks if check["cohort"] in study.cohorts]
            inputs = key_of(study.key, json.dumps(study_checks))
            if run_id := up_to_date_run(store, study.name, inputs, digests):
                log.info("%s: nothing has changed since the last run, so its results stand.", study.name)
            else:
                from lungsig.flows.training import train

                run_id = train(root, study, plan.dvc_hash, study_checks, dask)
            champions[study.name] = promote(root, study.name, run_id)
            record = read_record(store, run_id)
            rows = [{name: _rounded(value) for name, value in row.items()} for row in headline_rows(record)]
            create_table_artifact(rows, "leaderboard", f"{record.verdict.text} {champions[study.name]}")
            failed += [f"{name} of {study.name}" for name in record.failed]
            if study.key and not record.failed:
                mark_up_to_date(store, study.name, run_id, inputs)
            if study is not plan.studies[-1]:
                draw_ahead(workspace, store, study.name)
        write_metrics(workspace, store)
        report(root)
    if failed:
        raise VariantFailedError(failed, champions)
    return champions


def _rounded(value: Any) -> Any:
    return round(value, 3) if isinstance(value, float) else value
