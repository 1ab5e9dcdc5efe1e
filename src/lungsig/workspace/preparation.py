"""What comes before any flow starts, so that a mistake is refused at once."""

from collections.abc import Mapping, Sequence
from typing import Any

from lungsig.studies.study import Study
from lungsig.studies.training import chosen_variants
from lungsig.workspace.cohorts import ensure_data, open_cohorts
from lungsig.workspace.params import plan_studies
from lungsig.workspace.paths import Workspace
from lungsig.workspace.versions import verified_hash


def prepare(
    workspace: Workspace, studies: Sequence[str], flags: Mapping[str, Any]
) -> tuple[str, list[Study]]:
    """Return the verified hash of the data, and the studies to run."""
    ensure_data(workspace)
    dvc_hash = verified_hash(workspace)
    planned = plan_studies(workspace, studies, flags)
    for study in planned:
        open_cohorts(workspace, study.settings.cohorts)
        chosen_variants(study)
    return dvc_hash, planned
