import sqlite3
from contextlib import closing

from mlflow import MlflowClient

from lungsig.registry import database


def contents(path):
    """Give each table's definition and its number of rows. Constraints come in no fixed order."""
    with closing(sqlite3.connect(path)) as connection:
        objects = connection.execute("SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL").fetchall()
        return {
            name: (
                sorted(line.strip(", \t") for line in sql.splitlines()),
                kind == "table" and connection.execute(f'SELECT count(*) FROM "{name}"').fetchone(),
            )
            for kind, name, sql in objects
        }


def test_a_new_store_is_the_same_whether_or_not_mlflow_replays_its_migrations(tmp_path, monkeypatch):
    for name in ("written", "replayed"):
        (tmp_path / name).mkdir()
    written = database.ready_database(tmp_path / "written")
    assert database.is_known_revision(database._migrations()[0]), "run scripts/make_empty_store.py"

    (outdated := tmp_path / "outdated.sql").write_text(
        "CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('of another MLflow');"
    )
    monkeypatch.setattr(database, "EMPTY_STORE", outdated)
    replayed = database.ready_database(tmp_path / "replayed")
    assert contents(written) == contents(replayed)
    assert [experiment.name for experiment in MlflowClient(f"sqlite:///{written}").search_experiments()] == ["Default"]
