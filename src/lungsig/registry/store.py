"""The MLflow store: SQLite under `mlruns/`, or whatever `MLFLOW_TRACKING_URI` names."""

import json
import os
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository
from pandas.errors import EmptyDataError, ParserError

from lungsig.errors import InputError
from lungsig.registry.database import ARTIFACTS, PREFIX, ready_database
from lungsig.registry.remote import is_own_store, named_store

PAGE = 1000
ABSENT = "RESOURCE_DOES_NOT_EXIST"
# What reading a file that was cut short or overwritten raises.
UNREADABLE = (json.JSONDecodeError, UnicodeDecodeError, BadZipFile, zlib.error, EOFError, EmptyDataError, ParserError)


class DamagedRunError(InputError):
    """A run is in MLflow's database, but a file of it is missing or broken."""


def every(search: Callable[..., Any], *arguments: Any, **options: Any) -> list[Any]:
    """Return all that one of MLflow's searches finds, however many pages that takes."""
    found, token = [], None
    while True:
        page = search(*arguments, **options, max_results=PAGE, page_token=token)
        found += page
        if not (token := page.token):
            return found


class Store:
    """A study has an experiment and a registered model, both named `lungsig-<study>`."""

    def __init__(self, mlruns: Path) -> None:
        self.is_local = is_own_store(mlruns)
        self.artifacts = mlruns / "artifacts"
        with suppress(OSError):  # A read-only workspace does without it.
            mlruns.mkdir(exist_ok=True)
        self.uri = f"sqlite:///{ready_database(mlruns)}" if self.is_local else named_store()
        self.client = MlflowClient(self.uri, self.uri)
        self._folders: dict[str, str] = {}

    def pages(self) -> Any:
        """Return MLflow's own pages and API on this store, as an ASGI application."""
        os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
        from mlflow.server import ARTIFACT_ROOT_ENV_VAR, BACKEND_STORE_URI_ENV_VAR

        os.environ.update({BACKEND_STORE_URI_ENV_VAR: self.uri, ARTIFACT_ROOT_ENV_VAR: self.artifacts.as_uri()})
        from mlflow.server.fastapi_app import create_fastapi_app

        return create_fastapi_app()

    def experiment(self, study: str) -> str:
        if found := self.client.get_experiment_by_name(PREFIX + study):
            if found.lifecycle_stage == "deleted":
                self.client.restore_experiment(found.experiment_id)
            return found.experiment_id
        location = None if self.uri.startswith("http") else (self.artifacts / study).as_uri()
        return self.client.create_experiment(PREFIX + study, location)

    def studies(self) -> list[str]:
        found = every(
            self.client.search_experiments, filter_string=f"name LIKE '{PREFIX}%'", order_by=["creation_time"]
        )
        return [experiment.name.removeprefix(PREFIX) for experiment in found]

    def study_runs(self, study: str, limit: int | None = None) -> list[Run]:
        """Return a study's finished parent runs, the latest first."""
        experiment = self.client.get_experiment_by_name(PREFIX + study)
        finished = "tags.level = 'study' AND attributes.status = 'FINISHED'"
        if not experiment:
            return []
        if limit:
            return self.client.search_runs([experiment.experiment_id], finished, max_results=limit)
        return every(self.client.search_runs, [experiment.experiment_id], finished)

    def end_abandoned_runs(self, workspace: str) -> None:
        """Mark as killed the runs of studies that a workspace left open. The caller must hold its lock."""
        unfinished = "attributes.status = 'RUNNING' AND tags.workspace "
        # A store of its own has only its runs, even those begun before it was moved.
        unfinished += "LIKE '%'" if self.is_local else f"= '{workspace}'"
        if experiments := [self.experiment(study) for study in self.studies()]:
            for run in every(self.client.search_runs, experiments, unfinished):
                self.client.set_terminated(run.info.run_id, "KILLED")

    def latest_run(self, study: str) -> Run:
        if not (runs := self.study_runs(study, limit=1)):
            raise InputError(f"There are no results for a study {study!r} yet. Make some with `lungsig run`.")
        return runs[0]

    def variant_runs(self, parent: Run) -> dict[str, Run]:
        children = f"tags.mlflow.parentRunId = '{parent.info.run_id}' AND tags.level = 'variant'"
        found = every(self.client.search_runs, [parent.info.experiment_id], children, order_by=["start_time"])
        for run in found:
            self._note_folder(run)
        return {run.data.tags["variant"]: run for run in found}

    def variant_run(self, study: str, variant: str) -> Run:
        """Return a variant's finished run in the study's latest run."""
        runs = self.variant_runs(self.latest_run(study))
        finished = [name for name, run in runs.items() if run.info.status == "FINISHED"]
        if variant not in finished:
            raise InputError(f"The latest run of {study} has no model {variant!r}. It has {', '.join(finished)}.")
        return runs[variant]

    def files_of(self, run_id: str) -> ArtifactRepository:
        """The client remembers a run's folder by its id alone, which a copy of the workspace shares."""
        if run_id not in self._folders:
            self._note_folder(self.client.get_run(run_id))
        return get_artifact_repository(self._folders[run_id], tracking_uri=self.uri)

    @contextmanager
    def downloaded(self, run_id: str, artifact: str) -> Iterator[Path]:
        """Give a copy of a run's file or folder. If it is missing, or the block can't read it, name the damage."""
        with tempfile.TemporaryDirectory() as folder:
            try:
                self.files_of(run_id).download_artifacts(artifact, folder)
            except MlflowException as error:
                # A server's 404 comes back as text alone.
                if error.error_code == ABSENT or "404 Client Error" in error.message:
                    raise self._damage(run_id, f"{artifact} is missing") from error
                raise
            with self._naming_damage(run_id, Path(folder), artifact) as path:
                yield path

    def readable(self, run_id: str, artifact: str) -> AbstractContextManager[Path]:
        """Do as `downloaded` for a block that only reads, and so needs no copy of what is on this machine."""
        files = self.files_of(run_id)
        if isinstance(files, LocalArtifactRepository):
            return self._naming_damage(run_id, Path(files.artifact_dir), artifact)
        return self.downloaded(run_id, artifact)

    def read_json(self, run_id: str, artifact: str) -> Any:
        with self.readable(run_id, artifact) as path:
            return json.loads(path.read_bytes())

    @contextmanager
    def _naming_damage(self, run_id: str, folder: Path, artifact: str) -> Iterator[Path]:
        if artifact and not (folder / artifact).exists():
            raise self._damage(run_id, f"{artifact} is missing")
        if not any(folder.glob("*")):
            raise self._damage(run_id, "all its files are missing")
        try:
            yield folder / artifact
        except FileNotFoundError as error:
            if not str(error.filename).startswith(str(folder)):
                raise
            raise self._damage(run_id, f"{Path(error.filename).relative_to(folder)} is missing") from error
        except UNREADABLE as error:
            raise self._damage(run_id, f"{artifact or 'a table'} can't be read") from error

    def _note_folder(self, run: Run) -> None:
        """A run's folder never changes, and asking for it again would fetch every metric with it."""
        _, is_ours, within = run.info.artifact_uri.rpartition(ARTIFACTS)
        # The database of a read-only copy still names the original's folder.
        folder = f"{self.artifacts.as_uri()}/{within}" if self.is_local and is_ours else run.info.artifact_uri
        self._folders[run.info.run_id] = folder

    def _damage(self, run_id: str, what: str) -> DamagedRunError:
        run = self.client.get_run(run_id)
        study = run.data.tags.get("study", "STUDY")
        place = self.artifacts / study / run_id if self.is_local else run.info.artifact_uri
        again = "evaluate" if run.data.tags.get("kind") == "evaluation" else f"run {study}"
        return DamagedRunError(
            f"A stored run of {study} is damaged: {what} in {place}. "
            f"Restore that folder from a backup, or make the results anew with `lungsig {again}`."
        )
