"""The flow that validates cohorts. It stands apart so that `lungsig validate` doesn't wait for MLflow."""

import logging
from typing import Any

from prefect import flow, task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE

from lungsig.errors import InputError
from lungsig.progress import bars
from lungsig.workspace.checking import checks_of
from lungsig.workspace.findings import judged, judged_by_params, new_notes
from lungsig.workspace.paths import Workspace

log = logging.getLogger(__name__)


@task(task_run_name="validate {name}", cache_policy=NO_CACHE)
def check_cohort(root: str, name: str) -> list[dict[str, Any]]:
    return checks_of(Workspace.open(root), name)


@flow(name="lungsig-validate")
def validate(root: str, cohorts: list[str], columns: dict[str, list[str]] | None = None) -> list[dict[str, Any]]:
    """Check cohorts against the workspace's suites, and return each check's result without patient ids.

    A fault in a column that no study uses only warns. Given the `columns` that a run uses, each warning is said once.
    """
    checks = [check for name in bars.track(cohorts, description="validating") for check in check_cohort(root, name)]
    if columns is None:
        checks = judged_by_params(checks, Workspace.open(root))
        notes = [check["message"] for check in checks if check["status"] == "warning"]
    else:
        checks = judged(checks, columns)
        notes = new_notes(checks, Workspace.open(root).cache)
    failures = [f"- {check['message']}" for check in checks if check["status"] == "failed"]
    checks = [{name: value for name, value in check.items() if name not in ("message", "minor")} for check in checks]
    create_table_artifact(checks, "validation", "Each check of each cohort.")
    for note in notes:
        log.info("%s", note)
    if failures:
        advice = "Add a corrected cohort with `lungsig add --replace`, or edit the suite in expectations/."
        # An error's message goes to Prefect's server and to the log, so only its details name patients.
        outcome = "Validation failed." if columns is None else "Validation failed, so nothing was trained."
        raise InputError(outcome, details=[*failures, advice])
    return checks
