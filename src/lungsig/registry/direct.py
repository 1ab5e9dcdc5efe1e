"""Look a few things up in a workspace's own MLflow database, in far less time than MLflow takes to import.

Each function gives None for anything out of the ordinary, such as a server, other tables, a moved workspace or no
such study. The caller then asks MLflow, which migrates, mends or explains.
"""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from lungsig.registry.database import DATABASE, PREFIX, is_known_revision
from lungsig.registry.moves import Move, moves_in
from lungsig.registry.remote import is_own_store

CHAMPION = """
SELECT run_uuid, artifact_uri, tag.value
FROM registered_model_aliases
JOIN model_versions USING (workspace, name, version)
JOIN model_version_tags AS tag USING (workspace, name, version)
JOIN runs ON run_uuid = run_id
WHERE registered_model_aliases.name = :name AND alias = 'champion' AND tag.key = 'variant'
"""
VARIANT = """
WITH finished AS (SELECT * FROM runs WHERE status = 'FINISHED' AND lifecycle_stage = 'active'),
latest AS (
    SELECT run_uuid FROM finished JOIN experiments USING (experiment_id) JOIN tags USING (run_uuid)
    WHERE experiments.name = :name AND key = 'level' AND value = 'study'
    ORDER BY start_time DESC, run_uuid LIMIT 1
)
SELECT run_uuid, artifact_uri, :variant FROM finished
WHERE run_uuid IN (SELECT run_uuid FROM tags WHERE key = 'mlflow.parentRunId' AND value IN latest)
AND run_uuid IN (SELECT run_uuid FROM tags WHERE key = 'level' AND value = 'variant')
AND run_uuid IN (SELECT run_uuid FROM tags WHERE key = 'variant' AND value = :variant)
"""
TAGS_AND_CHAMPION = """
SELECT key, value, version FROM registered_model_tags JOIN registered_model_aliases USING (workspace, name)
WHERE name = :name AND alias = 'champion'
"""


class ModelRun(NamedTuple):
    run_id: str
    variant: str
    artifacts: Path


def model_run(mlruns: Path, study: str, variant: str | None) -> ModelRun | None:
    """Find the run of the champion, or of a variant of the study's latest run."""
    rows = _select(mlruns, CHAMPION if variant is None else VARIANT, name=PREFIX + study, variant=variant)
    if len(rows) != 1:
        return None
    ((run_id, location, name),) = rows
    artifacts = mlruns / "artifacts" / study / run_id / "artifacts"
    return ModelRun(run_id, name, artifacts) if location == artifacts.as_uri() else None


def champions_history(mlruns: Path, study: str) -> list[Move] | None:
    if not (model_run(mlruns, study, None) and (rows := _select(mlruns, TAGS_AND_CHAMPION, name=PREFIX + study))):
        return None
    return moves_in({key: value for key, value, _ in rows}, champion=str(rows[0][2]))


def _select(mlruns: Path, query: str, **values: str | None) -> list[Any]:
    if not is_own_store(mlruns):
        return []
    try:
        with closing(sqlite3.connect(f"{(mlruns / DATABASE).as_uri()}?mode=ro", uri=True)) as connection:
            (revision,) = connection.execute("SELECT max(version_num) FROM alembic_version").fetchone()
            return connection.execute(query, values).fetchall() if is_known_revision(revision) else []
    except (sqlite3.Error, UnicodeError):
        return []
