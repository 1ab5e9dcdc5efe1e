"""Make one of the workspace's models ready for the patients whom it is to score."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace

import pandas as pd

from lungsig.engine.prediction import on_platform
from lungsig.errors import InputError
from lungsig.scoring.model import Model
from lungsig.workspace.cohorts import open_cohorts, present_cohorts
from lungsig.workspace.paths import Workspace
from lungsig.workspace.versions import verified_hash

log = logging.getLogger(__name__)


def check_platform(workspace: Workspace, model: Model, platform: str | None) -> None:
    known = list(dict.fromkeys([*model.cohorts, *model.trained_on, *present_cohorts(workspace)]))
    if platform is not None and platform not in known:
        raise InputError(f"--platform {platform} names no cohort. Name one of {', '.join(known)}, or add it first.")


def read_for(
    workspace: Workspace, model: Model, platform: str | None, read: Callable[..., pd.DataFrame]
) -> tuple[Model, pd.DataFrame]:
    """Return the model, calibrated on the cohorts that the patients name, and what `read` gives for its genes.

    `read` takes the genes, and as `readings` how the model's cohorts were read.
    """
    model = calibrated(workspace, model, [platform] if platform else [])
    patients = on_platform(read(model.genes, readings=model.readings_for(platform)), platform)
    named = patients["platform"].dropna().unique() if "platform" in patients else []
    further = calibrated(workspace, model, [name for name in named if name != platform])
    if further.genes != model.genes:
        # A new version of a score reads other genes.
        patients = on_platform(read(further.genes, readings=further.readings_for(platform)), platform)
    return further, patients


def calibrated(workspace: Workspace, model: Model, named: Iterable[str]) -> Model:
    """Give the model a platform for each of the workspace's cohorts that is `named`, unless it has one."""
    if not (cohorts := [name for name in named if name not in model.cohorts and name in present_cohorts(workspace)]):
        return model
    from lungsig.engine.pooling import as_reference
    from lungsig.preprocess.transport import calibrate, platform_note

    verified_hash(workspace)
    for name, cohort in open_cohorts(workspace, cohorts).items():
        model = calibrate(model, as_reference(cohort))
        if cohort.reading:
            model = replace(model, readings={**model.readings, name: cohort.reading.for_genes(model.genes)})
        if note := platform_note(model, name):
            log.info("%s", note)
    return model
