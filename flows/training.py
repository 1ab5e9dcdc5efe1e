"""The flow that trains one study. It imports every learner, so only a run with work to do imports it."""

from dataclasses import replace
from typing import Any

import pandas as pd
from prefect import flow

from lungsig.engine.checks import Thresholds
from lungsig.engine.executors import matrix_bytes
from lungsig.engine.run import run_study
from lungsig.flows.executor import on_local_cores
from lungsig.papers.kinds import KINDS
from lungsig.registry.incumbent import present_champion, with_champions_platforms
from lungsig.registry.looks import recipes_tried
from lungsig.registry.runs import DataVersion, log_study
from lungsig.registry.store import Store
from lungsig.report.run_plots import run_plots_ahead
from lungsig.workspace.cohorts import open_cohorts
from lungsig.workspace.paths import Workspace
from lungsig.workspace.preparation import StudyPlan
from lungsig.workspace.versions import recorded_cohorts


@flow(name="lungsig-train", flow_run_name="train {plan.name}")
def train(root: str, plan: StudyPlan, dvc_hash: str, checks: list[dict[str, Any]], dask: str | None = None) -> str:
    """Run and log one study, and return its MLflow run."""
    workspace = Workspace.open(root)
    store, recorded = Store(workspace.mlruns), recorded_cohorts(workspace)
    study = KINDS[plan.kind].recorded(plan.name, plan.settings)
    workspace.make_importable(study.settings.estimators)
    champion, simulated = present_champion(store, study), recorded[study.settings.train[0]]["simulated"]
    alike = [name for name, cohort in recorded.items() if cohort["simulated"] == simulated]
    study = with_champions_platforms(study, champion, alike)
    cohorts = open_cohorts(workspace, [*study.settings.cohorts, *plan.sources])
    earlier = recipes_tried(store, study.kind, study.settings, {name: recorded[name]["digest"] for name in cohorts})
    if dask:
        from lungsig.flows.cluster import on_cluster

        workers = on_cluster(dask)
    else:
        workers = on_local_cores(matrix_bytes(cohorts[name] for name in study.settings.train))
    with workers as executor:
        thresholds = Thresholds(**plan.thresholds)
        record = run_study(
            study,
            cohorts,
            thresholds=thresholds,
            champion=champion,
            earlier_recipes=earlier,
            executor=executor,
            cache=workspace.cache,
        )
    record = replace(record, tables={**record.tables, "validation": pd.DataFrame(checks)})
    return log_study(store, record, DataVersion(dvc_hash, workspace.identity), run_plots_ahead(record))
