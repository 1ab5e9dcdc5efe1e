"""`lungsig evaluate`, through the real Prefect, DVC, Great Expectations and MLflow."""

import shutil

import pytest
from support import ignores_the_report, lungsig

from lungsig import InputError, Workspace, evaluate
from lungsig.registry.aliases import champion
from lungsig.registry.store import Store


@pytest.fixture(scope="module")
def reviewed(trained, tmp_path_factory):
    """A trained workspace in which a file, the champion, its exported folder and a column have been evaluated."""
    folder = tmp_path_factory.mktemp("reviewed")
    root = shutil.copytree(trained, folder / "workspace")
    store = Store(root / "mlruns")
    with store.downloaded(champion(store, "prognosis").run_id, "model") as model:
        shutil.copytree(model, folder / "exported")
    (folder / "<b> mine.csv").write_text("gene,weight\nSIM00001,0.5\nSIM00002,-0.2\n")
    whats = [folder / "<b> mine.csv", "prognosis", folder / "exported", "column:age"]
    outcome = lungsig("-C", root, "evaluate", *whats, "--on", "demo-rnaseq", "demo-array", "--json")
    return root, outcome.json


def test_the_rows_are_a_leaderboards_with_a_pooled_one(reviewed, trained):
    root, rows = reviewed
    before = lungsig("-C", trained, "leaderboard", "--json").json
    assert {tuple(row) for row in rows} == {tuple(before[0])}
    gains = {(row["variant"], row["cohort"]): row for row in rows if row["metric"] == "c_index_gain"}
    assert {cohort for _, cohort in gains} == {"demo-rnaseq", "demo-array", "pooled"}
    for name in ("prognosis", "exported"):
        assert gains[name, "demo-rnaseq"]["protocol"] == "contaminated"
        assert gains[name, "pooled"]["value"] == gains["prognosis", "demo-array"]["value"] > 0
    assert lungsig("-C", root, "leaderboard", "evaluation", "--json").json == rows


def test_the_study_and_its_champion_are_left_as_they_were(reviewed, trained):
    root, _ = reviewed
    for command in (["leaderboard", "prognosis", "--json"], ["history", "prognosis", "--json"]):
        assert lungsig("-C", root, *command).json == lungsig("-C", trained, *command).json
    refused = lungsig("-C", root, "evaluate", "column:age", "--on", "demo-array", "--name", "Prognosis")
    assert refused.status == 1 and "never replaces" in refused.err
    assert lungsig("-C", root, "promote", "evaluation", "--variant", "exported", "--reason", "why").status == 1
    assert "trained no model" in lungsig("-C", root, "signature", "evaluation").err


def test_it_is_logged_and_reported(reviewed):
    root, _ = reviewed
    store = Store(root / "mlruns")
    run = store.variant_run("evaluation", "prognosis")
    assert {"external.pooled.adjusted_hazard_ratio", "external.demo-array.calibration_ratio"} <= run.data.metrics.keys()
    report = (root / "reports" / "report.html").read_text()
    assert 'id="evaluation/"' in report and 'id="prognosis/"' in report
    assert "&lt;b&gt; mine" in report and "<b> mine" not in report
    figures = root / "reports" / "manuscript" / "evaluation" / "figures" / "2_prognosis"
    assert {path.stem for path in figures.glob("*.svg")} == {"cohorts", "kaplan_meier", "calibration", "random_sets"}
    printed = lungsig("-C", root, "leaderboard", "evaluation").out
    assert "demo-rnaseq (contaminated)" in printed and "SIMULATED DATA" in printed


@ignores_the_report
def test_a_notebooks_evaluation_is_logged_under_a_name_of_its_own(workspace):
    opened = Workspace(workspace)
    cohort = opened.cohort("demo-array")
    with pytest.raises(InputError, match="never replaces"):
        opened.log(evaluate("column:age", cohort, covariates=["stage"], name="prognosis"))
    result = evaluate("column:age", cohort, covariates=["stage"], name="age")
    opened.log(result)
    assert opened.result("age").leaderboard().drop(columns="run_id").equals(result.leaderboard().drop(columns="run_id"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ccp", "--on", "nowhere"], "There is no cohort nowhere"),
        (["stage", "--on", "demo-array"], "no champion for a study 'stage'"),
        (["ccp", "--on", "demo-array", "--covariate", "weight"], "needs weight"),
        (["ccp", "--on", "demo-array", "--horizon", "0"], "`horizon` is wrong"),
    ],
)
def test_a_mistake_is_refused_in_words(reviewed, arguments, message):
    outcome = lungsig("-C", reviewed[0], "evaluate", *arguments)
    assert outcome.status == 1 and message in outcome.err
