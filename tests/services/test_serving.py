"""The champion behind the stock server, `lungsig serve` and `mlflow.pyfunc`."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import httpx
import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
from support import free_port, ignores_the_report, lungsig, raw_table, serving, wait_until, write_cohort_files

from lungsig.cohort.simulate import demo_cohorts
from lungsig.registry.aliases import champion
from lungsig.registry.packaging import load_frozen
from lungsig.registry.store import Store

RNASEQ, ARRAY, _ = demo_cohorts()
RECORDS = raw_table(RNASEQ)[:6].to_dict("records")


@pytest.fixture(scope="module")
def packaged(trained):
    store = Store(trained / "mlruns")
    run_id = champion(store, "prognosis").run_id
    with store.downloaded(run_id, "model") as folder:
        yield folder, load_frozen(store, run_id)[0]


@pytest.fixture(scope="module")
def stock(trained, tmp_path_factory):
    port, log = free_port(), tmp_path_factory.mktemp("stock") / "server.log"
    command = f"mlflow models serve -m models:/lungsig-prognosis@champion --env-manager local --port {port}".split()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"MLFLOW_TRACKING_URI": "sqlite:///mlruns/mlflow.db", "PATH": path}
    with (
        log.open("w") as output,
        serving(command, f"http://127.0.0.1:{port}/ping", cwd=trained, env=environment, stdout=output, stderr=output),
    ):
        yield port, log


def post(port, records, **headers):
    body, headers = json.dumps({"dataframe_records": records}), {"Content-Type": "application/json"} | headers
    return httpx.post(
        f"http://127.0.0.1:{port}/invocations", content=body, headers=headers, trust_env=False, timeout=60
    )


def test_the_endpoint_pyfunc_and_predict_agree(stock, packaged, trained, tmp_path):
    lungsig("-C", trained, "predict", "prognosis", *write_cohort_files(RNASEQ, tmp_path), "-o", tmp_path / "out.csv")
    expected = pd.read_csv(tmp_path / "out.csv", dtype={"model_version": str}, float_precision="round_trip")[:6]
    expected = expected.drop(columns=["patient", "problem"]).replace({np.nan: None}).to_dict("records")
    assert post(stock[0], RECORDS).json()["predictions"] == expected
    assert post(stock[0], [dict(reversed(RECORDS[4].items()))]).json()["predictions"] == [expected[4]]
    assert mlflow.pyfunc.load_model(str(packaged[0])).predict(pd.DataFrame(RECORDS)).to_dict("records") == expected


def test_a_platform_field_selects_a_calibration(stock):
    (record,) = raw_table(ARRAY)[:1].to_dict("records")
    assert "don't fit platform demo-rnaseq" in post(stock[0], [record]).text
    answers = post(stock[0], [record | {"platform": "demo-array"}, RECORDS[0]]).json()["predictions"]
    assert [answer["platform"] for answer in answers] == ["demo-array", "demo-rnaseq"]


def test_stage_may_be_a_number_or_tnm(stock):
    answers = post(stock[0], [RECORDS[0] | {"stage": stage} for stage in ("II", "pT2N1M0")]).json()["predictions"]
    assert answers == post(stock[0], [RECORDS[0] | {"stage": 2}] * 2).json()["predictions"]


def test_a_bad_value_gets_a_400_that_names_it_and_is_never_logged(stock, packaged):
    (port, log), gene = stock, packaged[1].genes[0]
    marked = RECORDS[0] | {"age": 61.23456}
    for field, value in [(gene, None), (gene, float("inf")), ("age", 200.0), ("stage", "V"), ("stage", None)]:
        response = post(port, [marked, marked | {field: value}])
        assert response.status_code == 400
        assert field in response.json()["message"].rpartition("Row 2:")[2] and "Row 1:" not in response.text
    for record in (marked | {gene: "high"}, {name: x for name, x in marked.items() if name != gene}):
        response = post(port, [record])
        assert response.status_code == 400 and gene in response.text
    for record in (marked | {"age": None}, {name: x for name, x in marked.items() if name != "age"}):
        assert "age is missing, and was filled" in post(port, [record]).json()["predictions"][0]["warning"]
    assert post(port, [marked | {"stage": ["I"]}]).status_code == 400
    assert "POST /invocations" in log.read_text() and "61.23" not in log.read_text()


def test_a_model_runs_without_lungsig_or_its_training_libraries(packaged):
    folder = packaged[0]
    assert [line.split("==")[0] for line in (folder / "requirements.txt").read_text().split()] == [
        "mlflow",
        "numpy",
        "pandas",
    ]
    script = """
import json, pathlib, sys
sys.modules.update(dict.fromkeys("lungsig prefect dvc numba great_expectations xgboost sksurv".split()))
import mlflow.pyfunc, pandas
example = json.loads(pathlib.Path(sys.argv[1], "serving_input_example.json").read_text())["dataframe_records"]
print(mlflow.pyfunc.load_model(sys.argv[1]).predict(pandas.DataFrame(example))["risk_group"][0])
"""
    assert subprocess.check_output([sys.executable, "-c", script, folder], text=True).strip() in ("low", "high")


@ignores_the_report
def test_serve_prints_a_request_that_works_and_follows_the_alias(workspace):
    port = free_port()
    command = [sys.executable, "-m", "lungsig", "-C", workspace, "serve", "prognosis", "--port", str(port)]
    with serving(command, f"http://127.0.0.1:{port}/ping", stdout=subprocess.PIPE, text=True) as server:
        curl = next(line for line in server.stdout if line.startswith("curl"))
        example = json.loads(shlex.split(curl)[-1])["dataframe_records"]

        def version():
            return post(port, RECORDS).json()["predictions"][0]["model_version"]

        assert post(port, example).status_code == 200
        assert version() == "1"
        assert post(port, example, Origin="http://example.org").status_code == 403
        assert post(port, example, Host="example.org").status_code == 403
        assert lungsig("-C", workspace, "promote", "prognosis", "--variant", "clinical", "--reason", "try").status == 0
        wait_until(lambda: version() == "2")

        client = Store(workspace / "mlruns").client
        (broken,) = (workspace / "mlruns").rglob(f"{client.get_model_version('lungsig-prognosis', 1).run_id}/**/*.npz")
        broken.write_bytes(b"")
        client.set_registered_model_alias("lungsig-prognosis", "champion", 1)
        wait_until(lambda: "Still serving version 2" in (workspace / ".lungsig" / "lungsig.log").read_text())
        assert version() == "2"


def test_ui_opens_the_workspaces_own_store(trained):
    port = free_port()
    command = [sys.executable, "-m", "lungsig", "-C", trained, "ui", "--port", str(port)]
    with serving(command, f"http://127.0.0.1:{port}/health"):
        address = f"http://127.0.0.1:{port}/api/2.0/mlflow/registered-models/search"
        assert (
            httpx.get(address, trust_env=False, timeout=60).json()["registered_models"][0]["name"]
            == "lungsig-prognosis"
        )
