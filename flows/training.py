"""The flow that trains one study. It imports every learner, so only a run with work to do imports it."""

from typing import Any

import pandas as pd
from prefect import flow
from threadpoolctl import threadpool_limits

from lungsig.flows.spread import on_local_cores
from lungsig.registry.defence import field_of_variants, with_champions_platforms
from lungsig.registry.runs import DataVersion, log_study
from lungsig.registry.store import Store
from lungsig.report.run_plots import draw_run_plots
from lungsig.studies.description import describe_study
from lungsig.studies.enrolment import enrol
from lungsig.studies.gate import decide
from lungsig.studies.random_sets import compare_with_random_sets
from lungsig.studies.training import train_study
from lungsig.workspace.cohorts import open_cohorts
from lungsig.workspace.params import plan_studies, read_params
from lungsig.workspace.paths import Workspace
from lungsig.workspace.versions import recorded_cohorts


@flow(name="lungsig-train", flow_run_name="train {name}")
def train(
    root: str, name: str, flags: dict[str, Any], dvc_hash: str, checks: list[dict[str, Any]], dask: str | None = None
) -> str:
    """Fit, evaluate, gate and log one study, and return its MLflow run."""
    workspace = Workspace.open(root)
    (study,) = plan_studies(workspace, [name], flags)
    store, recorded = Store(workspace.mlruns), recorded_cohorts(workspace)
    simulated = recorded[study.settings.train[0]]["simulated"]
    study = with_champions_platforms(
        store, study, [key for key, one in recorded.items() if one["simulated"] == simulated]
    )
    cohorts = study.settings.cohorts
    enrolment = enrol(study, open_cohorts(workspace, cohorts))
    variants, incumbent = field_of_variants(store, enrolment)
    if dask:
        from lungsig.flows.cluster import on_cluster
    workers = on_cluster(dask) if dask else on_local_cores(enrolment.training.expression.nbytes)
    # Folds already fill the cores.
    with threadpool_limits(1), workers as spread:
        result = train_study(enrolment, variants, spread, workspace.shelf)
        compare_with_random_sets(result, spread, workspace.shelf)
        verdict = decide(result, read_params(workspace).gate, incumbent)
        tables = {"validation": pd.DataFrame(checks), **describe_study(result, verdict)}
    data = DataVersion(dvc_hash, {cohort: recorded[cohort]["digest"] for cohort in cohorts}, workspace.identity)
    return log_study(store, result, verdict, data, tables, draw_run_plots)
