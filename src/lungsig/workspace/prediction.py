"""Score a table of patients with one of the workspace's models."""

import logging
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
from joblib import cpu_count

from lungsig.errors import InputError
from lungsig.registry.champions import champion
from lungsig.registry.packaging import load_frozen
from lungsig.registry.store import Store
from lungsig.registry.wording import outcome_name
from lungsig.scoring.model import Model
from lungsig.scoring.predict import predict
from lungsig.workspace.cohorts import open_cohorts, present_cohorts
from lungsig.workspace.paths import Workspace
from lungsig.workspace.versions import verified_hash

log = logging.getLogger(__name__)


def open_model(workspace: Workspace, study: str, variant: str | None, platform: str | None) -> tuple[Model, str]:
    """Return the champion, or a variant of the latest run, and its version, calibrated for `platform`."""
    store = Store(workspace.mlruns)
    model, version = load_frozen(store, _run_id(store, study, variant))
    known = [own.name for own in model.platforms]
    if platform is None or platform in known:
        return model, version
    if platform not in present_cohorts(workspace):
        choices = ", ".join(dict.fromkeys(known + present_cohorts(workspace)))
        raise InputError(f"--platform {platform} names no cohort. Name one of {choices}, or add it first.")
    return calibrated(workspace, model, platform), version


def describe_model(workspace: Workspace, study: str, variant: str | None) -> dict[str, str]:
    """Name the model that `open_model` gives, and its outcome."""
    store = Store(workspace.mlruns)
    run = store.client.get_run(_run_id(store, study, variant)).data
    return {"study": study, "variant": run.tags["variant"], "outcome": outcome_name(run.tags["kind"], run.params)}


def _run_id(store: Store, study: str, variant: str | None) -> str:
    return store.variant_run(study, variant).info.run_id if variant else str(champion(store, study).run_id)


def calibrated(workspace: Workspace, model: Model, cohort: str) -> Model:
    """Calibrate a model on one of the workspace's cohorts, and report any genes that it must do without."""
    from lungsig.preprocess.calibration import calibrate, lacking_note
    from lungsig.studies.enrolment import as_reference

    verified_hash(workspace)
    model = calibrate(model, as_reference(open_cohorts(workspace, [cohort])[cohort]))
    if note := lacking_note(model, cohort):
        log.info("%s", note)
    return model


def score_table(model: Model, version: str, patients: pd.DataFrame, platform: str | None) -> pd.DataFrame:
    """Return a row for each of `patients`. A column of theirs named `platform` is not read."""
    table = patients.copy(deep=False)
    if platform is not None:
        table["platform"] = platform
    elif "platform" in table:
        del table["platform"]
    with ThreadPoolExecutor(cpu_count()) as pool:
        return pd.DataFrame(predict(model, table, version, pool.map), patients.index, copy=False)
