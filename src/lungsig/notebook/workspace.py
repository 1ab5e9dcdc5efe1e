"""`lungsig.Workspace`."""

from pathlib import Path

from lungsig.cohort.cohort import Cohort
from lungsig.engine.review_text import EVALUATION
from lungsig.errors import InputError
from lungsig.notebook.result import Result
from lungsig.notebook.reviews import Evaluated


class Workspace:
    """A workspace's cohorts and results. DVC and MLflow are imported only by the methods that need them.

    Parameters
    ----------
    path : str or Path
        A folder that `lungsig init` made.
    """

    def __init__(self, path: str | Path = ".") -> None:
        from lungsig.workspace import paths

        self._paths = paths.Workspace.open(path)

    def __repr__(self) -> str:
        return f"Workspace({str(self._paths.root)!r})"

    def cohorts(self) -> dict[str, Cohort]:
        """Open every cohort, by name."""
        from lungsig.workspace.cohorts import open_cohorts, present_cohorts

        return open_cohorts(self._paths, present_cohorts(self._paths))

    def cohort(self, name: str) -> Cohort:
        """Open one cohort."""
        from lungsig.workspace.cohorts import open_cohorts

        return open_cohorts(self._paths, [name])[name]

    def add(self, cohort: Cohort, replace: bool = False) -> None:
        """Record a cohort as a new data version, as `lungsig add` does. `replace` lets it take a used name."""
        from lungsig.workspace.cohorts import store

        store(self._paths, [cohort], replace)

    def studies(self) -> list[str]:
        """Name the studies that have a result."""
        from lungsig.registry.store import Store

        store = Store(self._paths.mlruns)
        return [study for study in store.studies() if store.study_runs(study, limit=1)]

    def result(self, study: str) -> Result | Evaluated:
        """Open the latest result of a study or of an evaluation, with its tables and models."""
        from lungsig.registry.results import latest_record, with_artifacts
        from lungsig.registry.store import Store

        store = Store(self._paths.mlruns)
        record = with_artifacts(store, latest_record(store, study))
        return Evaluated(record) if record.kind == EVALUATION else Result(record)

    def log(self, result: Result | Evaluated) -> str:
        """Log a result of `run_study` or `evaluate` as the latest of its name, report it, and return the run's id.

        The champion stays as it is, since this result's gate never met it. `lungsig promote --variant` changes it.
        """
        from lungsig.registry.runs import DataVersion, log_study
        from lungsig.registry.store import Store
        from lungsig.report.review_plots import draw_review_plots
        from lungsig.report.run_plots import draw_run_plots
        from lungsig.workspace.reporting import refresh_report
        from lungsig.workspace.reviewing import refuse_a_studys_name
        from lungsig.workspace.versions import recorded_cohorts, verified_hash

        record = result.record
        if record.run_id:
            raise InputError(f"This result is logged already, as run {record.run_id}.")
        with self._paths.locked():
            recorded = {(name, cohort["digest"]) for name, cohort in recorded_cohorts(self._paths).items()}
            dvc_hash = verified_hash(self._paths) if recorded.issuperset(record.digests.items()) else "none"
            data = DataVersion(dvc_hash, self._paths.identity)
            store, draw = Store(self._paths.mlruns), draw_run_plots
            if isinstance(result, Evaluated):
                refuse_a_studys_name(self._paths, store, record.study)
                draw = draw_review_plots
            run_id = log_study(store, record, data, draw)
            refresh_report(self._paths)
        return run_id
