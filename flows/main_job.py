"""The main job: check the data version, validate, train and promote.

Flows take paths and names, never cohorts: Prefect stores its flows' parameters.
"""

import json
import logging
from typing import Any

import pandas as pd
from joblib import cpu_count
from lungsig.flows.spread import spread
from prefect import flow
from prefect.task_runners import ThreadPoolTaskRunner
from threadpoolctl import threadpool_limits

from lungsig.progress import bars
from lungsig.registry.champions import apply_verdict
from lungsig.registry.defence import field_of_variants
from lungsig.registry.leaderboard import headline_metrics, latest_results
from lungsig.registry.runs import DataVersion, log_study
from lungsig.registry.store import Store
from lungsig.report.run_plots import draw_run_plots
from lungsig.studies.enrolment import enrol
from lungsig.studies.gate import decide
from lungsig.studies.random_sets import compare_with_random_sets
from lungsig.studies.training import train_study
from lungsig.workspace.cohorts import open_cohorts
from lungsig.workspace.params import plan_studies, read_params
from lungsig.workspace.paths import Workspace
from lungsig.workspace.preparation import prepare
from lungsig.workspace.validation import refuse_failures, validate_cohort
from lungsig.workspace.versions import recorded_cohorts

log = logging.getLogger(__name__)


@flow(name="lungsig-validate")
def validate(root: str, cohorts: list[str]) -> list[dict[str, Any]]:
    """Check cohorts against the workspace's suites, and return each check's result without patient ids."""
    workspace, findings = Workspace.open(root), []
    for cohort in bars.track(open_cohorts(workspace, cohorts).values(), description="validating"):
        findings += validate_cohort(workspace, cohort)
    for finding in findings:
        if finding.status == "warning":
            log.info("%s", finding)
    refuse_failures(findings)
    return [finding.summary() for finding in findings]


@flow(name="lungsig-train", flow_run_name="train {name}", task_runner=ThreadPoolTaskRunner(cpu_count()))
def train(root: str, name: str, flags: dict[str, Any], dvc_hash: str, checks: list[dict[str, Any]]) -> str:
    """Fit, evaluate, gate and log one study, and return its MLflow run."""
    workspace = Workspace.open(root)
    (study,) = plan_studies(workspace, [name], flags)
    cohorts, store = study.settings.cohorts, Store(workspace.mlruns)
    enrolment = enrol(study, open_cohorts(workspace, cohorts))
    variants, incumbent = field_of_variants(store, enrolment)
    # Folds already fill the cores.
    with threadpool_limits(1):
        result = train_study(enrolment, variants, spread)
        compare_with_random_sets(result, spread)
        verdict = decide(result, read_params(workspace).gate, incumbent)
    recorded = recorded_cohorts(workspace)
    data = DataVersion(dvc_hash, {cohort: recorded[cohort]["digest"] for cohort in cohorts})
    validation = pd.DataFrame([check for check in checks if check["cohort"] in cohorts])
    return log_study(store, result, verdict, data, {"validation": validation}, draw_run_plots)


@flow(name="lungsig-promote")
def promote(root: str, run_id: str) -> str:
    """Register what the gate chose in a study's run, and say who is champion."""
    return apply_verdict(Store(Workspace.open(root).mlruns), run_id)


@flow(name="lungsig-run")
def run(root: str, studies: list[str], flags: dict[str, Any]) -> dict[str, str]:
    """Do the whole job, and say who is each study's champion."""
    workspace = Workspace.open(root)
    with workspace.locked():
        dvc_hash, planned = prepare(workspace, studies, flags)
        checks = validate(root, sorted({cohort for study in planned for cohort in study.settings.cohorts}))
        champions = {
            study.name: promote(root, train(root, study.name, flags, dvc_hash, checks)) for study in planned
        }
        figures = {one["study"]: headline_metrics(one) for one in latest_results(Store(workspace.mlruns))}
        workspace.reports.mkdir(exist_ok=True)
        (workspace.reports / "metrics.json").write_text(
            json.dumps(figures, indent=1) + "\n", encoding="utf-8"
        )
    return champions
