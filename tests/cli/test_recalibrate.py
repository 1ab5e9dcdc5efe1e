import numpy as np
import pandas as pd
import pytest
from lifelines import KaplanMeierFitter
from support import (
    blank_reports,
    edited,
    ignores_the_report,
    lungsig,
    raw_table,
    simulated,
    studied,
    with_genes,
    write_cohort_files,
)

from lungsig.scoring.predict import predict
from lungsig.workspace.cohorts import store
from lungsig.workspace.paths import Workspace

# The demo's biology, but far more deadly.
HOSPITAL = simulated("hospital", seed=9, patients=400, genes=600, module_size=30, assay="array", event_rate=0.8)


def answers(workspace, cohort, folder, platform):
    files = write_cohort_files(cohort, folder)
    outcome = lungsig("-C", workspace, "predict", "prognosis", *files, "--platform", platform, "-o", folder / "out.csv")
    assert outcome.status == 0, outcome
    return pd.read_csv(folder / "out.csv")


@ignores_the_report
def test_a_hospital_gets_its_own_risks_as_a_new_version(workspace, tmp_path):
    store(Workspace.open(workspace), [HOSPITAL])
    before = answers(workspace, HOSPITAL, tmp_path, "hospital")
    outcome = lungsig("-C", workspace, "recalibrate", "prognosis", "--on", "hospital")
    assert outcome.status == 0 and "have not been tested on others" in outcome.out
    after = answers(workspace, HOSPITAL, tmp_path, "hospital")

    followed = HOSPITAL.clinical
    observed = KaplanMeierFitter().fit(followed["os_days"], followed["os_event"]).predict(5 * 365.25)
    assert before["survival_5y"].mean() > observed + 0.15
    assert after["survival_5y"].mean() == pytest.approx(observed, abs=0.03)
    assert np.allclose(before["risk_score"].rank(), after["risk_score"].rank())
    assert after["model_version"][0] == before["model_version"][0] + 1

    assert lungsig("-C", workspace, "history", "prognosis", "--json").json[-1]["action"] == "recalibrate"
    assert lungsig("-C", workspace, "reproduce", "prognosis").status == 0
    assert lungsig("-C", workspace, "run", "--seed", "1").status == 0
    retrained = answers(workspace, HOSPITAL, tmp_path, "hospital")
    assert retrained["survival_5y"].mean() == pytest.approx(observed, abs=0.03)


def test_too_few_events_are_refused(workspace):
    store(Workspace.open(workspace), [simulated("small", seed=9, patients=30, genes=600, module_size=30)])
    outcome = lungsig("-C", workspace, "recalibrate", "prognosis", "--on", "small")
    assert outcome.status == 1 and "recalibration needs 20" in outcome.err


def test_a_score_that_hardly_varies_keeps_its_slope():
    train = edited(simulated("a"), age=lambda table: table["age"] / 1e4 + 60)
    hospital = edited(simulated("b", seed=1, patients=600), age=lambda table: 60 + (table["stage"] > "II") / 1e3)
    record = studied("stage", train, hospital, recalibrate=["b"], variants=["clinical"], covariates=["age"])
    model = record.variants["clinical"].model
    assert model.cohort_outputs["b"].slope == pytest.approx(1, abs=0.5)
    probability = predict(model, raw_table(hospital).assign(platform="b"), "1")["probability"]
    assert probability.mean() == pytest.approx((hospital.clinical["stage"] > "II").mean(), abs=0.01)


def test_consensus_is_read_and_recalibrated_on_an_assay_that_it_never_met(workspace, tmp_path):
    panel = with_genes(HOSPITAL, slice(1, None, 4))
    store(Workspace.open(workspace), [panel])
    with blank_reports():
        assert lungsig("-C", workspace, "run", "--variant", "consensus").status == 0
        promoted = lungsig("-C", workspace, "promote", "prognosis", "--variant", "consensus", "--reason", "a test")
    assert promoted.status == 0
    assert answers(workspace, panel, tmp_path, "hospital")["risk_score"].notna().all()
    files = write_cohort_files(edited(panel, platform="hospital"), tmp_path)
    assert (
        "Scored 400 of 400" in lungsig("-C", workspace, "predict", "prognosis", *files, "-o", tmp_path / "by.csv").out
    )

    assert lungsig("-C", workspace, "recalibrate", "prognosis", "--on", "hospital").status == 0
    formula = "".join(path.read_text("utf-8") for path in workspace.glob("reports/manuscript/prognosis/formula*.txt"))
    assert "For a patient of hospital: Survival" in formula and "as in hospital" in formula
