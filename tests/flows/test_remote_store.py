"""A workspace whose MLflow and Prefect are both servers, real and on loopback."""

import os
import shutil
import subprocess
import sys

import pytest
from mlflow import MlflowClient
from support import free_port, ignores_the_report, lungsig, serving, write_cohort_files

from lungsig.cohort.simulate import demo_cohorts
from lungsig.registry.aliases import champion
from lungsig.registry.store import Store

pytestmark = ignores_the_report


@pytest.fixture
def mlflow_server(tmp_path, monkeypatch):
    """Name a server that holds 1,001 other models, all listed before lungsig's. Give its artifacts' folder."""
    database, port = Store(tmp_path / "server").uri, free_port()
    client = MlflowClient(database, database)
    for number in range(1001):
        client.create_registered_model(f"another-{number}")
    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    command += ["--backend-store-uri", database, "--artifacts-destination", str(tmp_path / "served")]
    settings = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with serving(command, f"http://127.0.0.1:{port}/health", env=settings, cwd=tmp_path, stderr=subprocess.DEVNULL):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        yield tmp_path / "served"


def test_a_full_server_registers_and_one_that_lost_its_files_recovers(workspace, mlflow_server, tmp_path, monkeypatch):
    shutil.rmtree(workspace / "mlruns")
    predict = ["predict", "prognosis", *write_cohort_files(demo_cohorts()[0], tmp_path), "-o", tmp_path / "out.csv"]
    assert "@champion is version 1" in lungsig("-C", workspace, "run").out
    assert (
        "version 2"
        in lungsig("-C", workspace, "promote", "prognosis", "--variant", "clinical", "--reason", "No RNA").out
    )
    assert "version 1" in lungsig("-C", workspace, "rollback", "prognosis").out

    shutil.rmtree(mlflow_server)
    for arguments in (["leaderboard"], predict):
        outcome = lungsig("-C", workspace, *arguments)
        assert (outcome.status, "is missing in mlflow-artifacts:" in outcome.err) == (1, True)
    assert "@champion is version 3 (cox-seeds-clinical" in lungsig("-C", workspace, "run").out
    assert "model version 3" in lungsig("-C", workspace, *predict).out
    assert champion(Store(workspace / "mlruns"), "prognosis").source.startswith("mlflow-artifacts:")
    assert not list((workspace / "mlruns").iterdir())

    monkeypatch.setenv("MLFLOW_TRACKING_URI", os.environ["MLFLOW_TRACKING_URI"] + "/wrong")
    assert "answers with status 404" in lungsig("-C", workspace, "leaderboard").err
