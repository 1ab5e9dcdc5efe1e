"""The main job, through the real Prefect, DVC, Great Expectations and MLflow."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import edited, ignores_the_report, lungsig, simulated, write_cohort_files

from lungsig.registry.aliases import aliased, champion, versions
from lungsig.registry.packaging import load_frozen
from lungsig.registry.results import latest_record, with_artifacts
from lungsig.registry.store import Store
from lungsig.workspace.cohorts import store as store_cohorts
from lungsig.workspace.paths import Workspace


def test_the_leaderboard_has_the_baseline_and_the_champion(trained):
    rows = lungsig("-C", trained, "leaderboard", "--json").json
    main = {(row["variant"], row["protocol"], row["cohort"]): row for row in rows if row["metric"] == "c_index"}
    assert len(main) == 4
    assert all(row["low"] < row["value"] < row["high"] and row["simulated"] for row in main.values())
    assert {row["variant"] for row in rows if row["champion"]} == {"cox-seeds-clinical"}
    assert (
        main["cox-seeds-clinical", "external", "demo-array"]["value"]
        > main["clinical", "external", "demo-array"]["value"]
    )


def test_the_signature_draws_on_the_simulated_risk_module(trained):
    genes = lungsig("-C", trained, "signature", "prognosis", "--json").json
    assert sum(gene["gene"] <= "SIM00030" and gene["role"] == "signature" for gene in genes) >= 2
    assert [gene["weight"] for gene in genes if gene["role"] == "reference"] == [0] * 8


def test_mlflow_has_a_comparable_child_run_for_each_variant(trained):
    store = Store(trained / "mlruns")
    parent = store.latest_run("prognosis")
    children = store.variant_runs(parent)
    assert list(children) == ["clinical", "cox-seeds-clinical"]
    for run in children.values():
        assert {"seed", "data_digest", "dvc_hash"} <= run.data.params.keys()
        assert run.data.tags["simulated"] == "true" and run.data.tags["code_version"]
        assert {"nested.c_index_low", "external.demo-array.c_index"} <= run.data.metrics.keys()
        assert len(store.client.get_metric_history(run.info.run_id, "nested.fold.c_index")) == 5
    record = with_artifacts(store, latest_record(store, "prognosis"))
    assert [len(variant.tables["out_of_fold"]) for variant in record.variants.values()] == [500, 500]
    assert set(record.tables["folds"]["repeat_1"]) == {1, 2, 3, 4, 5}
    suffixes = {path.suffix for path in (trained / "mlruns").rglob("*")}
    assert ".png" in suffixes and not suffixes & {".pkl", ".pickle", ".joblib"}


def test_the_gates_checks_are_on_the_model_version(trained):
    tags = champion(Store(trained / "mlruns"), "prognosis").tags
    assert tags["gate.gain"].startswith("passed: 0.0")
    assert tags["gate.looks.demo-array"] == "1"
    assert tags["gate.verdict"].startswith("cox-seeds-clinical raises")


def test_dvc_repro_does_the_job_on_a_temporary_server_and_refuses_changed_data(workspace):
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PREFECT_API")}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def dvc(*arguments):
        command = [sys.executable, "-m", "dvc", *arguments]
        return subprocess.run(command, cwd=workspace, env=environment, capture_output=True, text=True)

    done = dvc("repro")
    assert "Verdict: cox-seeds-clinical" in done.stdout, done
    assert done.stderr.splitlines() == ["prognosis: nothing has changed since the last run, so its results stand."]
    metrics = json.loads(dvc("metrics", "show", "--json").stdout)[""]["data"]["reports/metrics.json"]["data"]
    assert metrics["prognosis"]["clinical"]["nested"]["c_index"] > 0.5
    assert len(versions(Store(workspace / "mlruns"), "prognosis")) == 1

    with (workspace / "data" / "demo-array" / "clinical.csv").open("a") as table:
        table.write("\n")
    refused = dvc("repro")
    assert refused.returncode and "no longer match" in refused.stderr
    assert lungsig("-C", workspace, "run").status == 1


def test_failed_validation_trains_and_registers_nothing(empty_workspace, prefect_server, tmp_path):
    cohort = edited(simulated(), age=lambda table: table["age"].mask(table.index == "sim-00007", 250))
    assert lungsig("-C", empty_workspace, "add", "mine", *write_cohort_files(cohort, tmp_path)).status == 0
    outcome = lungsig("-C", empty_workspace, "run")
    assert outcome.status == 1
    assert "mine, column age" in outcome.err and "sim-00007" in outcome.err
    assert Store(empty_workspace / "mlruns").studies() == []
    log = empty_workspace / ".lungsig" / "lungsig.log"
    assert "sim-00007" not in log.read_text() and log.stat().st_mode & 0o077 == 0


@ignores_the_report
def test_real_patients_displace_a_simulated_champion_for_good(workspace, tmp_path):
    files = write_cohort_files(simulated(hazard_ratio=1), tmp_path)
    assert lungsig("-C", workspace, "add", "mine", *files).status == 0
    outcome = lungsig("-C", workspace, "run", "--quick", "--variant", "panel", "--variant", "lau-2007")
    assert outcome.status == 3
    assert "lau-2007: failed: all of the listed genes are missing" in outcome.out

    store = Store(workspace / "mlruns")
    assert store.variant_runs(store.latest_run("prognosis"))["lau-2007"].info.status == "FAILED"
    real = champion(store, "prognosis")
    assert (real.tags["variant"], real.tags["simulated"]) == ("clinical", "false")
    assert aliased(store, "prognosis", "challenger").tags["variant"] == "panel"
    assert "never replaces" in lungsig("-C", workspace, "run", "--train", "demo-array", "--variant", "clinical").out
    for undo in (["rollback", "prognosis"], ["promote", "prognosis", "--version", 1, "--reason", "try"]):
        assert "simulated" in lungsig("-C", workspace, *undo).err
    assert champion(store, "prognosis").version == real.version


@ignores_the_report
def test_a_champion_defends_with_its_own_recipe_when_the_settings_change(workspace):
    params = workspace / "params.yaml"
    params.write_text(params.read_text().replace("max_genes: 8", "max_genes: 1"))
    outcome = lungsig("-C", workspace, "run", "--seed", 1)
    assert "cox-seeds-clinical-v1 *" in outcome.out, outcome
    assert "2 runs have now been tested on demo-array." in outcome.out


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["run", "prognosys"], 1, "no study 'prognosys'"),
        (["run", "--train", "nope"], 1, "no cohort nope"),
        (["run", "--variant", "nope"], 1, "no variant nope"),
        (["run", "--where", "stage = 1"], 1, "Can't use the condition"),
        (["leaderboard", "nope"], 1, "no results"),
        (["signature", "prognosis", "--variant", "panel"], 1, "no model 'panel'"),
        (["serve", "prognosis", "--host", "example.org"], 1, "--allow-unauthenticated"),
        (["run", "--seed", "x"], 2, "--seed"),
    ],
)
def test_a_mistake_gets_one_message(trained, arguments, status, message):
    outcome = lungsig("-C", trained, *arguments)
    assert (outcome.status, outcome.out) == (status, "")
    assert message in outcome.err and "Traceback" not in outcome.err


@ignores_the_report
def test_a_subgroup_run_keeps_the_champion_and_every_run_keeps_its_platforms(workspace):
    outcome = lungsig("-C", workspace, "run", "--train", "demo-rnaseq", "--where", "stage == 'I'")
    assert "A model of a subgroup never replaces it" in outcome.out, outcome
    store = Store(workspace / "mlruns")
    assert str(champion(store, "prognosis").version) == "1"
    challenger, _ = load_frozen(store, aliased(store, "prognosis", "challenger").run_id)
    assert [platform.name for platform in challenger.platforms] == ["demo-rnaseq", "demo-array"]
    refused = lungsig("-C", workspace, "promote", "prognosis", "--reason", "A gene score")
    assert refused.status == 1 and "only for patients with stage == 'I'" in refused.err
    assert (
        "only for stage == 'I'" in lungsig("-C", workspace, "promote", "prognosis", "--reason", "So", "--subgroup").out
    )


def test_a_cohort_without_age_sex_or_stage_has_a_champion(empty_workspace, prefect_server, tmp_path):
    cohort = simulated(hazard_ratio=1)
    files = write_cohort_files(replace(cohort, clinical=cohort.clinical[["os_days", "os_event", "substage"]]), tmp_path)
    assert lungsig("-C", empty_workspace, "add", "bare", *files).status == 0
    assert "(clinical on bare)." in lungsig("-C", empty_workspace, "run", "--quick", "--variant", "clinical").out
    assert "compared with chance" in lungsig("-C", empty_workspace, "run", "--quick", "--variant", "panel").out
    assert "clinical variables do" not in (empty_workspace / "reports/report.html").read_text("utf-8")
    assert lungsig("-C", empty_workspace, "predict", "prognosis", *files, "-o", tmp_path / "out.csv").status == 0


@ignores_the_report
def test_a_champion_that_is_shown_to_be_worse_gives_way_even_if_chosen_by_hand(empty_workspace, prefect_server):
    cohort = edited(simulated(hazard_ratio=1), os_event=1.0)
    hazard = 4.0 ** cohort.clinical["stage"].map({"I": 0, "II": 1}).fillna(2)
    cohort = edited(cohort, os_days=np.ceil(np.random.default_rng(0).exponential(1500 / hazard)))
    store_cohorts(Workspace.open(empty_workspace), [cohort])
    (empty_workspace / "params.yaml").write_text(
        "studies: {prognosis: {train: sim, variants: cox-seeds, repeats: 1, max_genes: 3, random_sets: 0}}"
    )
    assert lungsig("-C", empty_workspace, "run").status == 0
    assert lungsig("-C", empty_workspace, "promote", "prognosis", "--reason", "Genes alone").status == 0
    outcome = lungsig("-C", empty_workspace, "run")
    assert "clearly worse, so it gives way to clinical" in outcome.out
    assert champion(Store(empty_workspace / "mlruns"), "prognosis").tags["variant"] == "clinical"
