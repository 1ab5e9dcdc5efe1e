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

from lungsig.errors import InputError, some
from lungsig.flows.writing import writing
from lungsig.progress import bars
from lungsig.registry.champions import apply_verdict, missing_platforms
from lungsig.registry.leaderboard import headline_metrics, latest_results, leaderboard_rows
from lungsig.registry.standing import mark_standing, standing_run
from lungsig.registry.store import Store
from lungsig.shelf import key_of
from lungsig.workspace.cohorts import open_cohorts
from lungsig.workspace.paths import Workspace
from lungsig.workspace.preparation import prepare
from lungsig.workspace.reporting import refresh_report
from lungsig.workspace.versions import recorded_cohorts

log = logging.getLogger(__name__)


class VariantFailedError(Exception):
    """Fails the flow once everything else is done. `champions` is what it would have returned."""

    def __init__(self, failed: list[str], champions: dict[str, str]) -> None:
        super().__init__(f"These variants failed: {some(failed)}.")
        self.champions = champions


@task(task_run_name="validate {name}", cache_policy=NO_CACHE)
def check_cohort(root: str, name: str) -> list[dict[str, Any]]:
    """Return each check's result, with its message for the user, which may name patients."""
    workspace = Workspace.open(root)

    def check() -> list[dict[str, Any]]:
        from lungsig.workspace.validation import validate_cohort

        findings = validate_cohort(workspace, open_cohorts(workspace, [name])[name])
        return [finding.summary() | {"message": str(finding)} for finding in findings]

    suites = {path.name: path.read_bytes() for path in sorted(workspace.expectations.glob("*.yaml"))}
    return workspace.shelf.json(key_of("checks", name, recorded_cohorts(workspace).get(name), suites), check)


@flow(name="lungsig-validate")
def validate(root: str, cohorts: list[str]) -> list[dict[str, Any]]:
    """Check cohorts against the workspace's suites, and return each check's result without patient ids."""
    checks = [check for name in bars.track(cohorts, description="validating") for check in check_cohort(root, name)]
    messages = [(check["status"], check.pop("message")) for check in checks]
    create_table_artifact(checks, "validation", "Each check of each cohort.")
    for message in (message for status, message in messages if status == "warning"):
        log.info("%s", message)
    if failures := [f"- {message}" for status, message in messages if status == "failed"]:
        advice = "Add a corrected cohort with `lungsig add --replace`, or edit the suite in expectations/."
        # Prefect's server, which may be shared, is sent an error's message but not its notes.
        error = InputError("Validation failed, so nothing was trained.")
        error.add_note("\n".join([*failures, advice]))
        raise error
    return checks


@task(task_run_name="promote {study}", cache_policy=NO_CACHE)
def promote(root: str, study: str, run_id: str) -> str:
    """Register what the gate chose in a study's run, and say who is champion."""
    store = Store(Workspace.open(root).mlruns)
    return apply_verdict(store, run_id) + missing_platforms(store, run_id)


@task(cache_policy=NO_CACHE)
def report(root: str) -> None:
    refresh_report(Workspace.open(root))


@flow(name="lungsig-run")
def run(root: str, studies: list[str], flags: dict[str, Any], dask: str | None = None) -> dict[str, str]:
    """Do the whole job, and say who is each study's champion."""
    workspace, champions, failed = Workspace.open(root), {}, []
    with writing(workspace) as store:
        workspace.shelf.trim()
        params = workspace.params.read_bytes()
        dvc_hash, plans = prepare(workspace, studies, flags)
        checks = validate(root, sorted({cohort for plan in plans for cohort in plan.cohorts}))
        digests = {name: one["digest"] for name, one in recorded_cohorts(workspace).items()}
        for study, cohorts, key in plans:
            own_checks = [check for check in checks if check["cohort"] in cohorts]
            inputs = key_of(key, own_checks)
            if run_id := standing_run(store, study, inputs, digests):
                log.info("%s: nothing has changed since the last run, so its results stand.", study)
            else:
                from lungsig.flows.training import train

                run_id = train(root, study, flags, dvc_hash, own_checks, dask)
            champions[study] = promote(root, study, run_id)
            (results,) = latest_results(store, study)
            _show_leaderboard(results, champions[study])
            if own := [name for name, one in results["variants"].items() if one["status"] == "failed"]:
                failed += [f"{name} of {study}" for name in own]
            # Training reads the settings again, so after an edit its results may not be those of `inputs`.
            elif workspace.params.read_bytes() == params:
                mark_standing(store, study, run_id, inputs)
        figures = {one["study"]: headline_metrics(one) for one in latest_results(store)}
        workspace.reports.mkdir(exist_ok=True)
        (workspace.reports / "metrics.json").write_text(json.dumps(figures, indent=1) + "\n", encoding="utf-8")
        report(root)
    if failed:
        raise VariantFailedError(failed, champions)
    return champions


def _show_leaderboard(results: dict[str, Any], champion: str) -> None:
    rows = [
        {name: round(value, 3) if isinstance(value, float) else value for name, value in row.items()}
        for row in leaderboard_rows(results)
        if row["metric"] in (results["metric"], results["gain"])
    ]
    create_table_artifact(rows, "leaderboard", f"{results['verdict']['text']} {champion}")
