import mlflow.pyfunc
import pandas as pd
from support import ignores_the_report, lungsig, raw_table

from lungsig.cohort.simulate import demo_cohorts
from lungsig.registry.aliases import champion
from lungsig.registry.store import Store

PARAMS = """
demo:
  stage: {train: demo-rnaseq, repeats: 1, variants: [xgboost-10, panel], top_genes: 20, trees: 10, published: true}
  recurrence: {train: demo-rnaseq, repeats: 1, variants: [panel], random_sets: 50}
  hybrid: {train: demo-rnaseq, repeats: 1, variants: [pnn-cox], population: 5, generations: 0}
"""
LABELS = {"stage": {"early", "late"}, "recurrence": {"low", "high"}, "hybrid": {"favourable", "unfavourable"}}


@ignores_the_report
def test_each_study_with_two_outcomes_is_logged_gated_and_served(empty_workspace, prefect_server):
    (empty_workspace / "params.yaml").write_text(PARAMS)
    assert (outcome := lungsig("-C", empty_workspace, "run")).status == 0, outcome
    rows = pd.DataFrame(lungsig("-C", empty_workspace, "leaderboard", "--json").json)
    champions = rows[rows["champion"]].groupby("study")["variant"].first()
    assert champions["stage"] == champions["recurrence"] == "panel"
    assert champions["hybrid"] in {"cox", "logistic"}

    store, patients = Store(empty_workspace / "mlruns"), raw_table(demo_cohorts()[0])
    patients = patients[patients["stage"] != "IV"][:40]
    for study, labels in LABELS.items():
        with store.downloaded(champion(store, study).run_id, "model") as folder:
            answers = mlflow.pyfunc.load_model(str(folder)).predict(patients)
        assert answers["probability"].between(0, 1).all()
        assert set(answers["label"]) == labels
    with store.downloaded(rows.query("protocol == 'published'")["run_id"].iloc[0], "published") as folder:
        assert len(pd.read_csv(folder / "demo-rnaseq" / "ranking.csv")["gene"]) == 20
