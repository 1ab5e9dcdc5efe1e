import json
import logging
import os
import signal
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import httpx
import pandas as pd
import psutil
import pytest
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import ArtifactFilter, LogFilter
from prefect.runner import Runner
from support import free_port, lungsig, serving, wait_until

from lungsig.errors import InputError
from lungsig.flows import deployments
from lungsig.flows.deployments import retrain, score
from lungsig.registry.aliases import champion
from lungsig.registry.packaging import load_frozen
from lungsig.registry.store import Store
from lungsig.scoring.population import Population
from lungsig.services.inbox import make_inbox, score_batch
from lungsig.workspace.cohorts import open_cohorts
from lungsig.workspace.models import open_model
from lungsig.workspace.paths import Workspace
from lungsig.workspace.versions import repository


@pytest.fixture
def inbox(workspace):
    make_inbox(workspace / "inbox", ["prognosis"])
    return workspace / "inbox"


def patients(root, name="demo-rnaseq"):
    (cohort,) = open_cohorts(Workspace.open(root), [name]).values()
    return cohort.clinical[["age", "sex", "stage"]], cohort.expression


def drop(path, text):
    """Put a file in the inbox, as if long ago."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    os.utime(path, (0, 0))


def batches(root):
    store = Store(root / "mlruns")
    return store.client.search_runs([store.experiment("prognosis")], "tags.level = 'batch'")


def test_each_batch_is_scored_once_and_a_bad_one_is_set_aside(workspace, inbox):
    clinical, expression = patients(workspace)
    drop(inbox / "prognosis/a-bad.csv", "patient,age\np1,60\n")
    drop(inbox / "stray.csv", "patient\np1\n")
    (inbox / "prognosis/still-arriving.csv").write_text("patient,a")
    for is_first in (True, False):
        drop(inbox / "prognosis/monday/clinical.csv", clinical.to_csv())
        drop(inbox / "prognosis/monday/expression.csv", expression.T.rename_axis("gene").to_csv())
        if is_first:
            with pytest.raises(InputError, match="2 rejected, 1 scored"):
                score(str(workspace), str(inbox))
        else:
            assert score(str(workspace), str(inbox)) == {"scored": 1}
    assert score(str(workspace), str(inbox)) == {}

    (folder,) = inbox.glob("scored/prognosis/monday-*")
    given = [f"--{name}={folder}/input/monday/{name}.csv" for name in ("clinical", "expression")]
    lungsig("-C", workspace, "predict", "prognosis", *given, "-o", workspace / "by-hand.csv")
    assert (folder / "predictions.csv").read_text() == (workspace / "by-hand.csv").read_text()
    (reason,) = inbox.glob("rejected/prognosis/a-bad.csv-*/reason.txt")
    assert "stage is missing" in reason.read_text()
    (logged,) = batches(workspace)
    assert logged.data.metrics["drift.genes"] == pytest.approx(0, abs=1e-4)


def test_drift_measures_a_known_shift(workspace, inbox):
    store = Store(workspace / "mlruns")
    model, _ = load_frozen(store, champion(store, "prognosis").run_id)
    (clinical, expression), gene = patients(workspace, "demo-array"), model.signature[0]
    shifted = expression.assign(**{gene: expression[gene] + model.platforms[-1].sd[0]})
    drop(inbox / "prognosis@demo-array/shifted.csv", clinical.assign(age=90).join(shifted).to_csv())
    score(str(workspace), str(inbox))
    metrics = batches(workspace)[0].data.metrics
    assert metrics[f"drift.gene.{gene}"] == pytest.approx(1, abs=0.01)
    assert metrics["drift.genes"] == pytest.approx(len(model.signature) ** -0.5, abs=0.01)
    assert metrics["drift.clinical.age"] == pytest.approx(90 - patients(workspace)[0]["age"].mean(), abs=0.01)


def test_a_batch_of_patients_whom_the_model_is_not_for_is_rejected(workspace, inbox, monkeypatch):
    opened = open_model(Store(workspace / "mlruns"), "prognosis", None)
    resected = Population(categories=("stage",), ineligible={"stage": ("IV",)}, why_ineligible="Not for stage IV.")
    opened = opened._replace(model=replace(opened.model, population=resected))
    monkeypatch.setattr("lungsig.services.inbox.open_model", lambda *arguments: opened)
    drop(
        batch := inbox / "prognosis/late.csv", pd.concat(patients(workspace), axis=1).head().assign(stage="IV").to_csv()
    )
    outcome = score_batch(Workspace.open(workspace), inbox, batch)
    assert outcome.status == "rejected"
    assert "Not for stage IV." in (inbox / outcome.folder / "reason.txt").read_text()


def test_a_batch_without_a_champion_waits_and_fails_the_flow(workspace, inbox, caplog):
    drop(inbox / "absent/early.csv", "patient\np1\n")
    drop(inbox / "prognosis/bad.csv", "")
    with pytest.raises(InputError, match="1 waiting, 1 rejected"):
        score(str(workspace), str(inbox))
    assert "no champion" in caplog.text
    assert [(inbox / name).exists() for name in ("absent/early.csv", "prognosis/bad.csv")] == [True, False]


def test_a_named_server_shows_each_batchs_outcome_but_no_name_or_patient(workspace, inbox):
    table = pd.concat(patients(workspace), axis=1).head()
    drop(inbox / "prognosis/a-secret-name.csv", table.assign(age=[60, 60, 60, 60, "secret-age"]).to_csv())
    drop(inbox / "prognosis/b-secret-name.csv", "patient,age\nsecret-patient,60\n")
    drop(inbox / "secret-folder-in-place-of-a-study/clinical.csv", table.to_csv())
    state = score(str(workspace), str(inbox), return_state=True)
    assert (state.is_failed(), "1 scored, 1 rejected, 1 waiting" in state.message) == (True, True)

    run_id = state.state_details.flow_run_id
    with get_client(sync_client=True) as client:
        logs = client.read_logs(LogFilter.model_validate({"flow_run_id": {"any_": [run_id]}}))
        tables = client.read_artifacts(artifact_filter=ArtifactFilter.model_validate({"key": {"any_": ["batches"]}}))
    (artifact,) = [found for found in tables if found.flow_run_id == run_id]
    scored, rejected, _ = json.loads(artifact.data)
    assert [scored[name] for name in ("outcome", "patients", "scored")] == ["scored", 5, 4]
    assert len(list(inbox.glob(f"{scored['folder']}/predictions.csv"))) == 1
    assert len(list(inbox.glob(f"{rejected['folder']}/reason.txt"))) == 1
    assert [line.level for line in logs] == [logging.WARNING, *[logging.ERROR] * 3]
    assert "4 of 5 patients" in logs[0].message
    sent = f"{logs} {artifact} {state.message}"
    assert not [word for word in ["secret", *table.index] if word in sent]


def test_a_folder_in_other_use_is_no_inbox(empty_workspace):
    with pytest.raises(InputError, match="holds files already"):
        make_inbox(empty_workspace, [])


@pytest.mark.parametrize(
    "setting",
    ["score: '61 * * * *'", "retrain: nightly", "retrain: '0 0 2 * * *'", "score: '0 0 30 2 *'", "timezone: Mars"],
)
def test_a_wrong_time_is_refused(empty_workspace, setting):
    (empty_workspace / "params.yaml").write_text(f"schedule: {{{setting}}}")
    outcome = lungsig("-C", empty_workspace, "schedule")
    assert (outcome.status, f"schedule.{setting.partition(':')[0]}" in outcome.err) == (1, True)


def test_retraining_pulls_the_recorded_data(workspace, tmp_path):
    with repository(Workspace.open(workspace)) as repo, repo.config.edit() as config:
        config["core"]["remote"], config["remote"]["shared"] = "shared", {"url": str(tmp_path / "remote")}
    with repository(Workspace.open(workspace)) as repo:
        repo.push(targets=[str(workspace / "data.dvc")])
    for folder in ("data/demo-array", ".dvc/cache"):
        (workspace / folder).rename(tmp_path / folder.replace("/", "-"))
    assert "@champion is version 1" in retrain(str(workspace))["prognosis"]


def test_a_restart_resumes_the_schedules_with_their_new_times(empty_workspace, prefect_server, monkeypatch):
    served = []

    def serve_and_stop(*jobs, **options):
        with get_client(sync_client=True) as client:
            for job in jobs:
                found = client.read_deployment(Runner().add_deployment(job))
                served.append((found.paused, [(one.schedule.cron, one.active) for one in found.schedules]))
                client.pause_deployment(found.id)

    monkeypatch.setattr(deployments, "serve", serve_and_stop)
    monkeypatch.setenv(deployments.SERVED_BY, "")
    for times in ({"retrain": "0 1 * * *", "score": "0 2 * * *"}, {"retrain": "0 3 * * *", "score": None}):
        deployments.serve_deployments(Workspace.open(empty_workspace), times, "UTC", empty_workspace, None)
    assert served[2:] == [(False, [("0 3 * * *", True)]), (False, [])]


def test_deployments_are_named_after_their_folder_and_never_take_another_workspaces(
    tmp_path, prefect_server, monkeypatch
):
    monkeypatch.setattr(deployments, "serve", lambda *jobs, **options: [Runner().add_deployment(job) for job in jobs])
    monkeypatch.setenv(deployments.SERVED_BY, "")
    first, second = Workspace(tmp_path / "a/ward 7"), Workspace(tmp_path / "b/ward 7")
    released = Runner().add_flow(score, first.identity)
    for workspace in (first, second, first, second):
        deployments.serve_deployments(workspace, {"retrain": None, "score": None}, "UTC", tmp_path, None)
    with get_client(sync_client=True) as client:
        served = client.read_deployments()
    roots = {found.name: found.parameters["root"] for found in served if found.name.startswith("ward-7")}
    assert roots == {"ward-7": str(first.root), deployments.deployment_name(second): str(second.root)}
    assert released not in [found.id for found in served]


def test_both_deployments_run_on_the_commands_own_server_and_end_with_it(workspace, inbox, tmp_path):
    with (workspace / "params.yaml").open("a") as file:
        file.write("schedule: {retrain: '0 2 29 2 *', score: null}")
    drop(inbox / "prognosis/new.csv", pd.concat(patients(workspace), axis=1).head().to_csv())
    drop(inbox / "prognosis/wrong.csv", "patient,age\nsecret-patient,60\n")
    port, terminal = free_port(), tmp_path / "terminal.txt"
    command = [sys.executable, "-m", "lungsig", "-C", workspace, "schedule", "--port", str(port)]
    settings = os.environ | {"PREFECT_API_URL": "", "PREFECT_RUNNER_POLL_FREQUENCY": "1"}
    settings["PREFECT_SERVER_SERVICES_DB_VACUUM_LOOP_SECONDS"] = "3"
    api = f"http://127.0.0.1:{port}/api"
    with terminal.open("w") as shown, serving(command, f"{api}/health", env=settings, stderr=shown) as process:
        assert httpx.post(f"{api}/deployments/filter", trust_env=False).status_code == 401
        password = (workspace / ".lungsig/prefect-schedule/password").read_text()

        def post(path, **body):
            answer = httpx.post(api + path, json=body, auth=tuple(password.split(":")), trust_env=False, timeout=60)
            # The server asks for another try while its database is busy.
            return post(path, **body) if answer.status_code == 503 else answer.raise_for_status().json()

        wait_until(lambda: len(post("/deployments/filter")) == 2)
        served = post("/deployments/filter")
        assert [one["schedule"]["cron"] for own in served for one in own["schedules"]] == ["0 2 29 2 *"]
        assert {own["name"] for own in served} == {workspace.name}
        ids = [post(f"/deployments/{own['id']}/create_flow_run")["id"] for own in served]

        def states():
            return {run["state_type"] for run in post("/flow_runs/filter", flow_runs={"id": {"any_": ids}})}

        wait_until(lambda: not states() & {"SCHEDULED", "PENDING", "RUNNING"})
        assert states() == {"COMPLETED", "FAILED"}
        assert {artifact["key"] for artifact in post("/artifacts/filter")} >= {"leaderboard", "validation", "batches"}
        tasks = {"pull data", "validate demo-array", "promote prognosis", "score batch 1"}
        wait_until(lambda: tasks <= {run["name"] for run in post("/task_runs/filter")}, seconds=60)
        logs = " ".join(line["message"] for line in post("/logs/filter"))
        assert "Rejected prognosis/wrong.csv" in logs and "@champion is version 1" in logs and "secret" not in logs
        wait_until(lambda: "Batches: 1 scored, 1 rejected" in terminal.read_text(), seconds=60)

        def finished_run(days_ago):
            run = post("/flow_runs/", flow_id=served[0]["flow_id"], state={"type": "RUNNING"})["id"]
            post(f"/flow_runs/{run}/set_state", state={"type": "COMPLETED"}, force=True)
            ended = datetime.now(UTC) - timedelta(days=days_ago)
            # The server stamps each state with the present time.
            with closing(sqlite3.connect(workspace / ".lungsig/prefect-schedule/prefect.db", 60)) as db, db:
                db.execute("UPDATE flow_run SET end_time = ? WHERE id = ?", [f"{ended:%Y-%m-%d %H:%M:%S.%f}", run])
            return run

        recent, old = finished_run(29), finished_run(31)
        wait_until(lambda: old not in [run["id"] for run in post("/flow_runs/filter")], seconds=60)
        assert recent in [run["id"] for run in post("/flow_runs/filter")]
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGTERM)
        process.wait(60)
        assert not psutil.wait_procs(children, 30)[1]
    assert len(batches(workspace)) == 1
    log = (workspace / ".lungsig/lungsig.log").read_text()
    assert password not in log
    for said in (terminal.read_text(), log):
        assert "Rejected prognosis/wrong.csv" in said and "5 of 5 patients" in said
