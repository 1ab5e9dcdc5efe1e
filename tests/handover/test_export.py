"""A model's folder, used where there is no workspace."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import httpx
import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
from support import edited, free_port, lungsig, serving, simulated, write_cohort_files

import lungsig as library
from lungsig.cohort.simulate import demo_cohorts
from lungsig.errors import InputError
from lungsig.handover.readme import holds_training_points
from lungsig.intake import clinical
from lungsig.scoring import storage
from lungsig.workspace.cohort_files import read_rma_reference

RNASEQ, ARRAY, _ = demo_cohorts()
STORED = Path(__file__).parents[1] / "references" / "model-format-1"


@pytest.fixture(scope="module")
def exported(trained, tmp_path_factory):
    """An export that has been moved from where it was written."""
    written = tmp_path_factory.mktemp("exported") / "written"
    assert (outcome := lungsig("-C", trained, "export", "prognosis", "-o", written)).status == 0, outcome
    return written.rename(written.with_name("notre modèle"))


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("cohort", [RNASEQ, ARRAY], ids=lambda cohort: cohort.name)
def test_it_answers_as_its_workspace_does(exported, trained, elsewhere, cohort):
    options = [*write_cohort_files(cohort, elsewhere), "--platform", cohort.name, "--report", "-o"]
    assert lungsig("-C", trained, "predict", "prognosis", *options, "there.csv").status == 0
    assert "cox-seeds-clinical (model version 1," in lungsig("predict", "--model", exported, *options, "here.csv").out
    assert Path("here.csv").read_bytes() == Path("there.csv").read_bytes()
    assert Path("here.html").read_bytes() == Path("there.html").read_bytes()


def test_a_model_that_was_not_exported_has_no_results_for_pages(exported, elsewhere):
    options = ["--clinical", exported / "example_patients.csv", "-o", "out.csv", "--report"]
    outcome = lungsig("predict", "--model", STORED / "stage-ifs-svm", *options)
    assert outcome.status == 1 and "Use a folder from `lungsig export`" in outcome.err
    assert not list(elsewhere.iterdir())


def test_its_example_gets_its_answers_without_the_stack(exported, elsewhere):
    command = [sys.executable, "-X", "importtime", "-m", "lungsig", "predict", "--model", exported]
    command += ["--clinical", exported / "example_patients.csv", "-o", "out.csv"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "pandas" in imported and not imported & {"mlflow", "prefect", "dvc", "sklearn", "numba"}
    assert Path("out.csv").read_bytes() == (exported / "example_predictions.csv").read_bytes()
    assert [path.name for path in elsewhere.iterdir()] == ["out.csv"]


def test_it_has_its_documents_and_names_no_patient_or_local_folder(exported, trained):
    names = {path.name for path in exported.iterdir()}
    assert names >= {"README.md", "model_card.md", "formula.txt", "formula.csv", "genes.csv", "calculator.html"}
    assert "SIMULATED" in (exported / "model_card.md").read_text("utf-8")
    content = b"".join(path.read_bytes() for path in exported.rglob("*") if path.is_file())
    private = [*RNASEQ.clinical.index, *ARRAY.clinical.index, str(trained), str(Path(library.__file__).parent)]
    assert not [text for text in private if text.encode() in content]


@pytest.mark.parametrize("server", ["lungsig", "mlflow"])
def test_both_servers_serve_it(exported, elsewhere, server):
    port, path = free_port(), f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = {
        "lungsig": [sys.executable, "-m", "lungsig", "serve", "--model", exported],
        "mlflow": ["mlflow", "models", "serve", "--env-manager", "local", "-m", exported],
    }[server]
    expected = pd.read_csv(exported / "example_predictions.csv", dtype={"model_version": str})
    expected = expected.drop(columns=["patient", "problem"]).replace({np.nan: None}).to_dict("records")
    address = f"http://127.0.0.1:{port}"
    with serving([*command, "--port", str(port)], f"{address}/ping", env=os.environ | {"PATH": path}):
        request = json.loads((exported / "serving_input_example.json").read_text())
        (answer,) = httpx.post(f"{address}/invocations", json=request, trust_env=False, timeout=60).json()[
            "predictions"
        ]
    assert answer == pytest.approx(expected[0])
    assert library.load_model(exported).folder.version == "1"


@pytest.mark.parametrize("name", ["artifacts/frozen/model.json", "formula.csv", "SHA256SUMS"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("{}")], ids=["lost", "changed"])
def test_a_damaged_folder_is_refused_by_every_way_in(exported, elsewhere, name, damage):
    copy = shutil.copytree(exported, elsewhere / "copy")
    damage(copy / name)
    outcome = lungsig("predict", "--model", copy, "--clinical", copy / "example_patients.csv", "-o", "out.csv")
    assert outcome.status == 1 and f"not as it was exported: {name}" in outcome.err
    assert name in lungsig("serve", "--model", copy, "--port", 0).err
    with pytest.raises(InputError, match=name):
        library.evaluate(copy, ARRAY)
    with pytest.raises(ValueError, match=name):
        mlflow.pyfunc.load_model(str(copy))


def test_mistakes_are_named_and_nothing_is_overwritten(exported, trained, elsewhere):
    example = ["--clinical", exported / "example_patients.csv", "-o"]
    for arguments, message in [
        (["-C", trained, "export", "prognosis", "-o", exported], "replaces nothing"),
        (["-C", trained, "export", "prognosis", "-o", trained / "data" / "model"], "lungsig's own"),
        (["-C", trained, "export", "prognosis", "--platform", "nope", "-o", "new"], "names no cohort"),
        (["predict", "--model", elsewhere, *example, elsewhere.parent / "out.csv"], "holds no model"),
        (["predict", "--model", exported, *example, exported / "out.csv"], "may be passed on"),
        (["predict", "--model", exported, *example, "out.csv", "--platform", "lab"], "demo-rnaseq, demo-array"),
        (["predict", *example, "out.csv"], "either a study or --model"),
        (["predict", "prognosis", "--model", exported, *example, "out.csv"], "either a study or --model"),
    ]:
        outcome = lungsig(*arguments)
        assert outcome.status and message in outcome.err, shlex.join(map(str, arguments))
    assert not list(elsewhere.iterdir())


def test_it_can_be_calibrated_for_the_laboratory_that_gets_it(workspace, elsewhere):
    library.Workspace(workspace).add(replace(ARRAY, name="lab", clinical=ARRAY.clinical[[]]))
    assert lungsig("-C", workspace, "export", "prognosis", "--platform", "lab", "-o", "model").status == 0
    options = [*write_cohort_files(ARRAY, elsewhere), "--platform", "lab", "-o"]
    assert lungsig("predict", "--model", "model", *options, "here.csv").status == 0
    lungsig("-C", workspace, "predict", "prognosis", *options, "there.csv")
    assert Path("here.csv").read_bytes() == Path("there.csv").read_bytes()


def test_a_notebook_exports_loads_and_evaluates_and_stage_iv_is_not_counted_as_scored(elsewhere):
    cohort, other = simulated(genes=60), simulated("other", seed=1, genes=60)
    result = library.run_study("recurrence", cohort, variants=["panel"], folds=2, repeats=1, random_sets=0)
    loaded = library.load_model(result.export("model"))
    patients = other.clinical, other.expression
    assert loaded.predict(*patients).equals(result.predict(*patients))
    assert "### Limits" in loaded.card

    from_folder, from_result = (
        library.evaluate(what, other, endpoint="rfs", repeats=1, random_sets=0).leaderboard()
        for what in ("model", result)
    )
    assert sorted(from_folder["value"].dropna()) == sorted(from_result["value"].dropna())

    advanced = edited(other, stage=["IV"] * 7 + ["I"] * 293)
    outcome = lungsig("predict", "--model", "model", *write_cohort_files(advanced, elsewhere), "-o", "out.csv")
    assert "Scored 293 of 300" in outcome.out and "Not scored, 7: " in outcome.out


def test_a_kernel_model_is_known_to_hold_training_points():
    found = {folder.name for folder in STORED.iterdir() if holds_training_points(storage.load(folder).predictor)}
    assert found == {"hybrid-pnn-cox", "stage-ifs-svm"}


def test_of_a_table_with_every_gene_only_the_models_columns_are_converted(exported, elsewhere, monkeypatch):
    converted, as_it_is = [], clinical._as_it_is
    monkeypatch.setattr(clinical, "_as_it_is", lambda cells: converted.append(cells.name) or as_it_is(cells))
    loaded = library.load_model(exported)
    apart = loaded.predict(ARRAY.clinical[:9], ARRAY.expression[:9], platform="demo-array")
    converted.clear()
    together = loaded.predict(ARRAY.clinical.join(ARRAY.expression)[:9].assign(Platform="demo-array"))
    assert together.equals(apart) and set(converted) == {*loaded.model.genes, "Platform"}


def test_it_keeps_what_a_platforms_cel_files_are_processed_against(workspace, elsewhere):
    np.save(workspace / "data" / "demo-array" / "rma-target.npy", [1.0, 2.0])
    assert lungsig("-C", workspace, "export", "prognosis", "-o", "model").status == 0
    folder = library.load_model("model").folder
    assert read_rma_reference(folder.rma_folder("demo-array"))["target"].tolist() == [1, 2]
    assert read_rma_reference(folder.rma_folder("demo-rnaseq")) is None
