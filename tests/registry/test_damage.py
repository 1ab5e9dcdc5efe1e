"""A store that has lost files, is cut short, is out of date, or can't be written."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest
from alembic import command
from mlflow.store.db.utils import _get_alembic_config
from support import blank_reports, ignores_the_report, lungsig, write_cohort_files

from lungsig.cohort.simulate import demo_cohorts
from lungsig.registry import store as store_module
from lungsig.registry.aliases import champion, history, versions
from lungsig.registry.damage import is_whole
from lungsig.registry.database import DamagedDatabaseError
from lungsig.registry.results import latest_records
from lungsig.registry.store import Store
from lungsig.services.model_server import ChampionServer
from lungsig.workspace.cohorts import store as store_cohorts
from lungsig.workspace.paths import Workspace


@pytest.fixture(scope="module")
def patients(tmp_path_factory):
    return write_cohort_files(demo_cohorts()[0], tmp_path_factory.mktemp("patients"))


@pytest.fixture
def predict(patients, tmp_path):
    return ["predict", "prognosis", *patients, "-o", tmp_path / "out.csv"]


def cut_short(path, share=0.5):
    os.truncate(path, int(path.stat().st_size * share))


def query(database, sql):
    with closing(sqlite3.connect(database)) as connection, connection:
        return connection.execute(sql).fetchall()


def undo_last_migration(database):
    command.downgrade(_get_alembic_config(f"sqlite:///{database}"), "-1")


def test_lost_artifacts_are_named_and_a_run_recovers_with_the_champion_chosen_by_hand(workspace, predict):
    with blank_reports():
        lungsig("-C", workspace, "promote", "prognosis", "--variant", "clinical", "--reason", "No RNA")
    shutil.rmtree(workspace / "mlruns/artifacts")
    for arguments in (["leaderboard"], ["signature", "prognosis"], predict):
        outcome = lungsig("-C", workspace, *arguments)
        assert (outcome.status, "is missing" in outcome.err, "`lungsig run prognosis`" in outcome.err) == (
            1,
            True,
            True,
        )
    outcome = lungsig("-C", workspace, "run")
    assert (outcome.status, "The report is" in outcome.out) == (0, True)
    assert "with clinical (model version 3" in lungsig("-C", workspace, *predict).out
    assert history(Store(workspace / "mlruns"), "prognosis")[-1]["reason"] == "No RNA"


@ignores_the_report
def test_a_run_that_would_have_stood_replaces_a_champion_whose_file_is_cut_short(workspace, predict):
    for path in (workspace / "mlruns").rglob("arrays.npz"):
        cut_short(path)
    assert "can't be read" in lungsig("-C", workspace, *predict).err
    assert "@champion is version 2 (cox-seeds-clinical" in lungsig("-C", workspace, "run").out
    assert lungsig("-C", workspace, *predict).status == 0


@pytest.mark.parametrize("name", ["results.json", "recipe.json", "model.json", "arrays.npz"])
@pytest.mark.parametrize("harm", [os.remove, cut_short, lambda path: cut_short(path, 0)])
def test_each_file_of_a_version_counts(workspace, name, harm):
    store = Store(workspace / "mlruns")
    assert is_whole(store, champion(store, "prognosis"))
    for path in list((workspace / "mlruns").rglob(name)):
        harm(path)
    assert not is_whole(store, champion(store, "prognosis"))


@ignores_the_report
def test_a_champion_that_cant_be_served_is_named_and_a_run_replaces_it(workspace):
    for path in list((workspace / "mlruns").rglob("MLmodel")):
        path.unlink()
    outcome = lungsig("-C", workspace, "serve", "prognosis", "--port", "0")
    assert (outcome.status, "won't load" in outcome.err, "`lungsig run prognosis`" in outcome.err) == (1, True, True)
    assert lungsig("-C", workspace, "run").status == 0
    assert ChampionServer(Store(workspace / "mlruns"), "prognosis").version == "2"


def test_one_damaged_study_does_not_hide_another(workspace, capfd):
    store = Store(workspace / "mlruns")
    tags = {"level": "study", "study": "emptied"}
    store.client.set_terminated(store.client.create_run(store.experiment("emptied"), tags=tags).info.run_id)
    assert [record.study for record in latest_records(store)] == ["prognosis"]
    assert "cox-seeds-clinical" in lungsig("-C", workspace, "leaderboard").out
    assert "`lungsig run emptied`" in capfd.readouterr().err


def blank_the_runs(database):
    """Harm a page that opening the file doesn't read."""
    [(page, size)] = query(
        database, "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name='runs'"
    )
    with database.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))


@pytest.mark.parametrize("harm", [cut_short, lambda path: cut_short(path, 0), lambda path: path.write_text("x" * 999)])
def test_a_broken_database_is_named_and_left_alone(workspace, harm):
    harm(database := workspace / "mlruns/mlflow.db")
    before = database.read_bytes()
    with pytest.raises(DamagedDatabaseError, match="Restore it from a backup, or give `lungsig run`"):
        Store(workspace / "mlruns")
    assert database.read_bytes() == before


@pytest.mark.parametrize("harm", [cut_short, blank_the_runs])
@ignores_the_report
def test_a_run_sets_a_damaged_database_aside_and_recovers(workspace, predict, harm):
    harm(database := workspace / "mlruns/mlflow.db")
    outcome = lungsig("-C", workspace, "leaderboard")
    assert (outcome.status, "mlflow.db is damaged" in outcome.err) == (1, True)
    before = database.read_bytes()
    assert "@champion is version 1" in lungsig("-C", workspace, "run").out
    assert database.with_name("mlflow.db.damaged-1").read_bytes() == before
    assert lungsig("-C", workspace, *predict).status == 0


@ignores_the_report
def test_a_server_follows_a_champion_whose_number_a_restored_database_gave_out_again(workspace):
    store, database = Store(workspace / "mlruns"), workspace / "mlruns/mlflow.db"
    lungsig("-C", workspace, "promote", "prognosis", "--variant", "clinical", "--reason", "No RNA")
    server = ChampionServer(store, "prognosis")
    assert (server.version, "SIM0" in server.example) == ("2", False)
    query(database, "DELETE FROM model_version_tags WHERE version = 2")
    query(database, "DELETE FROM model_versions WHERE version = 2")
    for table in ("model_versions", "model_version_tags"):
        query(database, f"UPDATE {table} SET version = 2")
    server.load_champion()
    assert (server.version, "SIM0" in server.example) == ("2", True)


def test_an_older_database_is_migrated_with_a_backup(trained, workspace):
    database, revision = workspace / "mlruns/mlflow.db", "SELECT * FROM alembic_version"
    latest = query(database, revision)
    undo_last_migration(database)
    older = query(database, revision)
    assert (
        lungsig("-C", workspace, "leaderboard", "--json").json == lungsig("-C", trained, "leaderboard", "--json").json
    )
    backup = database.with_name("mlflow.db.before-migration-1")
    assert query(backup, revision) == older != latest == query(database, revision)
    assert query(backup, "SELECT run_uuid FROM runs") == query(database, "SELECT run_uuid FROM runs")


def test_a_newer_database_is_refused_and_not_set_aside(workspace):
    query(workspace / "mlruns/mlflow.db", "UPDATE alembic_version SET version_num = 'from-the-future'")
    assert "newer MLflow" in lungsig("-C", workspace, "run").err
    assert not list(workspace.glob("mlruns/mlflow.db.*"))


def without_the_right_to_write(root, *arguments, only="."):
    # Root may write anywhere, unless it gives up that capability.
    plain_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    if plain_user and not shutil.which("setpriv"):
        pytest.skip("needs setpriv, or a user other than root")
    subprocess.run(["chmod", "-R", "a-w", root / only], check=True)
    try:
        words = [*plain_user, sys.executable, "-m", "lungsig", "-C", root, *arguments]
        return subprocess.run(words, capture_output=True, text=True)
    finally:
        subprocess.run(["chmod", "-R", "u+w", root], check=True)


def test_a_read_only_copy_predicts_from_its_own_files_and_refuses_to_run(workspace, predict):
    store_cohorts(Workspace.open(workspace), [replace(demo_cohorts()[0], name="our-lab")])
    Store(workspace / "mlruns")
    moved = workspace.rename(workspace.with_name("archive"))
    scored = without_the_right_to_write(moved, *predict, "--platform", "our-lab")
    assert (scored.returncode, "Scored" in scored.stdout) == (0, True), scored.stderr
    refused = without_the_right_to_write(moved, "run")
    assert (refused.returncode, "is read-only for you" in refused.stderr) == (1, True)


def test_a_read_only_older_store_shows_its_leaderboard(workspace):
    shutil.rmtree(workspace / ".lungsig")
    undo_last_migration(workspace / "mlruns/mlflow.db")
    shown = without_the_right_to_write(workspace, "leaderboard")
    assert "cox-seeds-clinical *" in shown.stdout, shown.stderr
    assert not (workspace / ".lungsig").exists()


def test_a_promotion_is_not_lost_in_the_copy_of_an_older_read_only_database(workspace):
    undo_last_migration(workspace / "mlruns/mlflow.db")
    promote = ["promote", "prognosis", "--variant", "clinical", "--reason", "No RNA"]
    refused = without_the_right_to_write(workspace, *promote, only="mlruns/mlflow.db")
    assert (refused.returncode, "mlflow.db is read-only for you" in refused.stderr) == (1, True), refused


@ignores_the_report
def test_every_listing_reads_past_its_first_page(workspace, monkeypatch):
    monkeypatch.setattr(store_module, "PAGE", 1)
    store = Store(workspace / "mlruns")
    lungsig("-C", workspace, "promote", "prognosis", "--variant", "clinical", "--reason", "No RNA")
    tags = {"level": "study", "workspace": "here"}
    left_open = [store.client.create_run(store.experiment("other"), tags=tags).info.run_id for _ in range(4)]
    for run_id in left_open[:2]:
        store.client.set_terminated(run_id)
    store.end_abandoned_runs("here")
    assert [store.client.get_run(run_id).info.status for run_id in left_open[2:]] == ["KILLED"] * 2
    assert store.studies() == ["prognosis", "other"]
    assert len(store.study_runs("other")) == len(versions(store, "prognosis")) == 2
    assert len(store.variant_runs(store.latest_run("prognosis"))) > 1
