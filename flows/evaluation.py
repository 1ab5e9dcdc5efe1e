"""The flow of `lungsig evaluate`: validate, evaluate, log and report. It never touches the registry's aliases."""

from dataclasses import replace

import pandas as pd
from prefect import flow
from prefect.artifacts import create_table_artifact

from lungsig.engine.leaderboard import headline_rows
from lungsig.engine.review import review_scores
from lungsig.flows.main_job import report
from lungsig.flows.validation import validate
from lungsig.flows.writing import writing
from lungsig.registry.runs import DataVersion, log_study
from lungsig.report.review_plots import draw_review_plots
from lungsig.workspace.paths import Workspace
from lungsig.workspace.reviewing import Request, plan_review


@flow(name="lungsig-evaluate", flow_run_name="evaluate {request.name}")
def evaluate(root: str, request: Request) -> str:
    """Return the evaluation's MLflow run."""
    workspace = Workspace.open(root)
    with writing(workspace) as store:
        review, scores, cohorts, dvc_hash = plan_review(workspace, request)
        checks = validate(root, review.settings.external, dict.fromkeys(review.settings.external, review.task.columns))
        record = review_scores(review, scores, cohorts)
        record = replace(record, tables={**record.tables, "validation": pd.DataFrame(checks)})
        run_id = log_study(store, record, DataVersion(dvc_hash, workspace.identity), draw_review_plots)
        create_table_artifact(headline_rows(record), "evaluation", record.verdict.text)
        report(root)
    return run_id
