"""The file `mlruns/mlflow.db`: making it, migrating it, and what to do when it is damaged or has moved."""

import itertools
import logging
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path

from filelock import FileLock

from lungsig.errors import InputError
from lungsig.read_only import is_writable, stand_in_for

log = logging.getLogger(__name__)

DATABASE = "mlflow.db"
PREFIX = "lungsig-"
ARTIFACTS = "/mlruns/artifacts/"
# What MLflow's migrations end with. Replaying them takes it seconds.
EMPTY_STORE = files("lungsig.registry") / "empty_store.sql"
# Where MLflow keeps absolute paths. It has no call or command that changes those of a run or a model version.
PATH_COLUMNS = {
    "experiments": ["artifact_location"],
    "runs": ["artifact_uri"],
    "model_versions": ["source", "storage_location"],
}


class DamagedDatabaseError(InputError):
    def __init__(self, database: Path | str, cause: object) -> None:
        super().__init__(
            f"MLflow's database {database} is damaged ({cause}). Restore it from a backup, or give `lungsig run`, "
            "which sets it aside and starts a new one."
        )


def is_damage(error: BaseException) -> bool:
    """Tell a broken file from one that is only busy, full or forbidden."""
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def ready_database(mlruns: Path) -> Path:
    """Return a database that the installed MLflow can use: the workspace's own, unless that can't be made fit."""
    database, lock = mlruns / DATABASE, mlruns / ".lock"
    if not is_writable(mlruns, database, lock):
        return _read_only_database(database)
    # Processes that create the store at the same time leave it broken.
    with FileLock(lock):
        if not database.exists():
            with _migrated(None, mlruns) as new:
                new.replace(database)
        elif _is_behind(database):
            with _migrated(database, mlruns) as migrated:
                backup = _unused(mlruns, "before-migration")
                _copy(database, backup)
                _copy(migrated, database)
            log.warning(
                "Migrated %s to the installed MLflow's tables. The earlier file is kept as %s.", database, backup
            )
        _relocate(database, f"{(mlruns / 'artifacts').as_uri()}/")
    return database


def replace_if_damaged(mlruns: Path) -> None:
    """Check every page of the database, and start a new one if it is damaged. The old file is kept."""
    database = mlruns / DATABASE
    if not database.exists():
        return
    with FileLock(mlruns / ".lock"):
        try:
            _revision(database)
            with _connected(database) as connection:
                if connection.execute("PRAGMA quick_check(1)").fetchone() == ("ok",):
                    return
        except DamagedDatabaseError:
            pass
        with _migrated(None, mlruns) as new:
            aside = shutil.copy2(database, _unused(mlruns, "damaged"))
            # In place, since a server may have the file open.
            database.write_bytes(b"")
            _copy(new, database)
    log.warning(
        "%s was damaged, so it is kept as %s, and a new one starts with no runs, champions or counts of tests on "
        "external cohorts. Model versions are numbered from 1 again. The old runs' files stay in %s.",
        *(database, aside, mlruns / "artifacts"),
    )


def is_known_revision(revision: str) -> bool:
    """Tell whether a database whose last migration is `revision` has the tables of `EMPTY_STORE`."""
    return f"VALUES('{revision}')" in EMPTY_STORE.read_text(encoding="utf-8")


def _read_only_database(database: Path) -> Path:
    if database.exists() and not _is_behind(database):
        return database
    copy = stand_in_for(database.parent) / DATABASE
    if not copy.exists():
        with _migrated(database if database.exists() else None, copy.parent) as migrated:
            migrated.replace(copy)
        # A promotion written to this copy would seem to succeed, and be lost with it.
        copy.chmod(0o400)
    return copy


@contextmanager
def _connected(database: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
            yield connection
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            raise DamagedDatabaseError(database, error) from error
        raise


def _revision(database: Path) -> str:
    """Name the last migration that the database has had."""
    with _connected(database) as connection:
        has_table = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").fetchone()
        row = has_table and connection.execute("SELECT version_num FROM alembic_version").fetchone()
    if not row:
        raise DamagedDatabaseError(database, "it has none of MLflow's tables")
    return row[0]


@cache
def _migrations() -> list[str]:
    """Name the installed MLflow's migrations, the latest first."""
    from alembic.script import ScriptDirectory

    return [
        script.revision for script in ScriptDirectory(str(files("mlflow") / "store/db_migrations")).walk_revisions()
    ]


def _is_empty_store_current() -> bool:
    from mlflow import __version__

    return f"MLflow {__version__} " in EMPTY_STORE.read_text(encoding="utf-8").partition("\n")[0]


def _is_behind(database: Path) -> bool:
    """Asked before MLflow opens the file, which it would either refuse or migrate without a backup."""
    revision = _revision(database)
    if is_known_revision(revision) and _is_empty_store_current():
        # Without loading a hundred migrations.
        return False
    if revision not in _migrations():
        raise InputError(
            f"{database} was migrated by a newer MLflow than the one installed. Upgrade lungsig and MLflow, "
            "or restore the file from before that migration."
        )
    return revision != _migrations()[0]


@contextmanager
def _migrated(source: Path | None, folder: Path) -> Iterator[Path]:
    """Give an up-to-date copy of `source`, or a new database, so that an interruption can't leave half of one."""
    for abandoned in folder.glob(".draft-*"):
        shutil.rmtree(abandoned)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder, ignore_cleanup_errors=True) as drafts:
        draft, finished = Path(drafts, DATABASE), Path(drafts, "finished")
        if source:
            _copy(source, draft)
            command = [sys.executable, "-P", "-m", "mlflow", "db", "upgrade", f"sqlite:///{draft}"]
            if (upgrade := subprocess.run(command, capture_output=True, text=True)).returncode:
                cause = upgrade.stderr.strip().splitlines()[-3:]
                raise InputError(
                    f"MLflow can't migrate {source}, which is unchanged. Install the MLflow that last wrote it, "
                    "or move it away and give `lungsig run` to start a new one.",
                    details=cause,
                )
        else:
            _create(draft)
        _copy(draft, finished)
        yield finished


def _create(database: Path) -> None:
    from mlflow import MlflowClient

    with _connected(database) as connection:
        connection.executescript(EMPTY_STORE.read_text(encoding="utf-8"))
    if not _is_empty_store_current() and _revision(database) != _migrations()[0]:
        # Those tables are another MLflow's, so this one makes its own.
        database.unlink()
    MlflowClient(f"sqlite:///{database}").search_experiments()


def _copy(source: Path, target: Path) -> None:
    """Copy in one transaction, which other connections to either file can bear."""
    with _connected(source) as original, closing(sqlite3.connect(target, timeout=60)) as copy:
        original.backup(copy)


def _unused(mlruns: Path, label: str) -> Path:
    names = (mlruns / f"{DATABASE}.{label}-{number}" for number in itertools.count(1))
    return next(path for path in names if not path.exists())


def _relocate(database: Path, artifacts: str) -> None:
    """Point a moved or copied store at its own artifacts, so that it finds them and spares the original's."""
    with _connected(database) as connection:
        ours = f"SELECT artifact_location FROM experiments WHERE name LIKE '{PREFIX}%'"
        roots = {location.rpartition("/")[0] + "/" for (location,) in connection.execute(ours)}
        for old in (root for root in roots - {artifacts} if root.endswith(ARTIFACTS)):
            for table, columns in PATH_COLUMNS.items():
                for column in columns:
                    connection.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", [old, artifacts])
