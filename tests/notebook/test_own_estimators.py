import subprocess
import sys
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from sksurv.svm import FastKernelSurvivalSVM
from support import lungsig as command
from support import raw_table, resected, write_cohort_files
from xgboost import XGBClassifier, XGBRegressor

import lungsig
from lungsig.registry.packaging import package
from lungsig.selectors import GeneList

COHORT = resected(genes=60, hazard_ratio=2.5, chemo="randomised")
QUICK = {"repeats": 1, "folds": 3, "random_sets": 0}
COXNET = CoxnetSurvivalAnalysis(alphas=[0.05])
RUN = """
import sys, support
with support.blank_reports():
    outcome = support.lungsig("-C", sys.argv[1], "run")
assert outcome.status == 0, outcome
"""


def run(kind, estimator):
    return lungsig.run_study(kind, COHORT, variants=[lungsig.Variant("mine", estimator)], **QUICK)


@pytest.mark.parametrize(
    ("kind", "estimator"),
    [
        ("prognosis", make_pipeline(StandardScaler(), COXNET)),
        ("prognosis", RandomSurvivalForest(15, min_samples_leaf=15, random_state=0)),
        ("prognosis", XGBRegressor(objective="survival:cox", n_estimators=20, max_depth=2, n_jobs=1)),
        ("recurrence", COXNET),
        ("recurrence", XGBClassifier(n_estimators=15, max_depth=2, n_jobs=1)),
        ("stage", make_pipeline(SelectKBest(k=8), LogisticRegression())),
        ("stage", RandomForestClassifier(20, random_state=0)),
    ],
)
def test_an_exported_estimator_finds_the_signal_and_is_served_without_a_pickle(kind, estimator, tmp_path):
    result = run(kind, estimator)
    metrics = result.record.variants["mine"].cross_validated.metrics
    assert metrics[result.record.metrics.gain].value > 0.02
    assert 0.7 < metrics["calibration_ratio"].value < 1.4
    package(result.model("mine"), tmp_path)
    served = mlflow.pyfunc.load_model(str(tmp_path / "model")).predict(raw_table(COHORT)[:20])
    expected = result.predict(COHORT.clinical[:20], COHORT.expression, variant="mine")
    assert served.iloc[:, 0].tolist() == expected.iloc[:, 0].tolist()
    assert not {path.suffix for path in tmp_path.rglob("*")} & {".pkl", ".pickle", ".joblib"}


def test_scikit_survivals_cox_model_of_the_covariates_equals_our_baseline():
    result = run("prognosis", make_pipeline(GeneList(), CoxPHSurvivalAnalysis(ties="efron")))
    theirs, ours = (result.out_of_fold(name) for name in ("mine", "clinical"))
    assert theirs["fold"].equals(ours["fold"])
    np.testing.assert_allclose(theirs["survival_3y"], ours["survival_3y"], atol=1e-5)


def test_a_survival_model_can_give_a_rule_for_treatment():
    result = run("benefit", CoxPHSurvivalAnalysis(alpha=20))
    assert result.predict(COHORT.clinical, COHORT.expression, variant="mine")["benefit_months"].abs().max() > 0


@pytest.mark.parametrize(
    ("kind", "estimator"),
    [
        ("stage", KNeighborsClassifier(25)),
        ("prognosis", make_pipeline(StandardScaler(), FastKernelSurvivalSVM(0.01, kernel="rbf"))),
    ],
)
def test_any_other_estimator_is_evaluated_and_predicts_but_is_never_champion(kind, estimator):
    result = run(kind, estimator)
    mine = result.record.variants["mine"]
    assert mine.cross_validated.metrics[result.record.metrics.primary].value > 0.55
    assert not mine.servable and "can't be served" in mine.notes[-1] and result.verdict.champion == "clinical"
    assert result.predict(COHORT.clinical, COHORT.expression, variant="mine")["problem"].isna().all()


def test_an_estimator_that_the_variants_leave_out_is_named():
    estimators = {"coxnet": {"path": "sksurv.linear_model.CoxnetSurvivalAnalysis"}}
    record = lungsig.run_study("prognosis", COHORT, variants=["panel"], estimators=estimators, **QUICK).record
    assert "coxnet" not in record.variants
    assert "Not run, since the study's `variants` leaves them out: your estimators coxnet." in record.notes


def test_a_result_is_logged_and_opened_again(empty_workspace, tmp_path):
    workspace = lungsig.Workspace(empty_workspace)
    workspace.add(COHORT)
    variants = [lungsig.Variant("forest", RandomForestClassifier(5)), lungsig.Variant("knn", KNeighborsClassifier())]
    result = lungsig.run_study("stage", workspace.cohort("sim"), variants=variants, **QUICK)
    workspace.log(result)
    opened, columns = workspace.result("stage"), ["variant", "metric", "value", "low", "high"]
    assert workspace.studies() == ["stage"] and list(workspace.cohorts()) == ["sim"]
    assert opened.leaderboard()[columns].equals(result.leaderboard()[columns])
    assert opened.predict(COHORT.clinical, COHORT.expression, variant="forest").equals(
        result.predict(COHORT.clinical, COHORT.expression, variant="forest")
    )
    assert "knn" in (empty_workspace / "reports/report.html").read_text("utf-8")
    assert (
        "can't be served" in command("-C", empty_workspace, "promote", "stage", "--variant", "knn", "--reason", "x").err
    )
    assert command("-C", empty_workspace, "promote", "stage", "--variant", "forest", "--reason", "x").status == 0
    files = write_cohort_files(COHORT, tmp_path)
    assert command("-C", empty_workspace, "predict", "stage", *files, "-o", tmp_path / "out.csv").status == 0


def test_params_yaml_imports_an_estimator_and_its_edits_are_never_stale(workspace):
    source = "import lungsig\nfrom sklearn.pipeline import make_pipeline\n\n\ndef make(penalty):\n"
    source += "    return make_pipeline(lungsig.selectors.GeneList(['SIM00001']), lungsig.Cox(penalty))\n"
    params = workspace / "params.yaml"
    entry = "    variants: [mine]\n    estimators: {mine: {path: my_models.make, params: {penalty: 1}}}"
    params.write_text(params.read_text().replace("    variants: [cox-seeds-clinical]", entry))
    for gene in ("SIM00001", "SIM00002"):
        (workspace / "my_models.py").write_text(source.replace("SIM00001", gene))
        # A new process, as a user's is, since Python keeps a module once it has imported it.
        subprocess.run([sys.executable, "-B", "-c", RUN, workspace], cwd=Path(__file__).parents[1], check=True)
        assert command("-C", workspace, "signature", "prognosis", "--variant", "mine", "--json").json[0]["gene"] == gene
    params.write_text(params.read_text().replace("my_models", "my_modles"))
    assert "Can't make the estimator mine" in command("-C", workspace, "run").err
