"""What comes before any flow starts, so that a mistake is refused at once."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from lungsig.shelf import key_of
from lungsig.workspace.cohorts import ensure_data, open_cohorts
from lungsig.workspace.paths import Workspace
from lungsig.workspace.versions import recorded_cohorts, verified_hash


class Plan(NamedTuple):
    """One study of a run. `key` stands for its data, its settings, the gate's thresholds and the code."""

    study: str
    cohorts: list[str]
    key: str


def prepare(workspace: Workspace, studies: Sequence[str], flags: Mapping[str, Any]) -> tuple[str, list[Plan]]:
    """Return the verified hash of the data, and the studies to run."""
    ensure_data(workspace)
    dvc_hash = verified_hash(workspace)
    # Planning imports every learner, which a run with nothing to train can do without.
    asked = key_of("plans", workspace.params.read_bytes(), recorded_cohorts(workspace), list(studies), flags)
    plans = workspace.shelf.json(asked, lambda: _plans(workspace, studies, flags))
    return dvc_hash, [Plan(*plan) for plan in plans]


def _plans(workspace: Workspace, studies: Sequence[str], flags: Mapping[str, Any]) -> list[Plan]:
    from lungsig.studies.training import chosen_variants
    from lungsig.workspace.params import plan_studies, read_params

    plans, recorded, gate = [], recorded_cohorts(workspace), read_params(workspace).gate
    for study in plan_studies(workspace, studies, flags):
        settings = study.settings
        digests = [recorded[name]["digest"] for name in open_cohorts(workspace, settings.cohorts)]
        chosen_variants(study)
        # Covariates that were named are required, and the same ones by default are not.
        named = "covariates" in settings.model_fields_set
        plans.append(Plan(study.name, settings.cohorts, key_of(study.kind, settings, named, gate, digests)))
    return plans
