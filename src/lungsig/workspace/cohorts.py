"""The cohorts of a workspace: adding, opening and accepting them, under DVC."""

import logging
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from lungsig.errors import InputError, some
from lungsig.names import check_cohort_name
from lungsig.workspace import versions
from lungsig.workspace.paths import Workspace
from lungsig.workspace.reference import with_gene_index

if TYPE_CHECKING:  # Naming cohorts doesn't wait for pandas.
    from lungsig.cohort.cohort import Cohort

log = logging.getLogger(__name__)


def check_new_name(workspace: Workspace, name: str, replace: bool) -> None:
    check_cohort_name(name)
    # A cohort that a killed command left half added doesn't hold its name.
    for present in set(present_cohorts(workspace)) - workspace.journal.added():
        if present.lower() == name.lower() and not (replace and present == name):
            raise InputError(f"There is a cohort {present} already. Choose another name, or pass --replace.")


def store(workspace: Workspace, cohorts: Sequence["Cohort"], replace: bool = False) -> str:
    """Add cohorts as a new data version, and return its hash. A failure changes nothing."""
    from lungsig.workspace.cohort_files import write_cohort

    with workspace.locked():
        recorded = {}
        if has_data(workspace):
            versions.verified_hash(workspace)
            recorded = versions.recorded_cohorts(workspace)
        for cohort in cohorts:
            check_new_name(workspace, cohort.name, replace)
        recorded |= {cohort.name: summary(cohort) for cohort in cohorts}
        with workspace.journal.change({cohort.name: partial(write_cohort, cohort) for cohort in cohorts}):
            return versions.record(workspace, recorded)


def accept(workspace: Workspace) -> str:
    """Record `data/` as it now is, and return its hash."""
    with workspace.locked():
        if not workspace.data.is_dir():
            raise InputError(f"There is no {workspace.data} to accept. Add a cohort with `lungsig add`.")
        cohorts = open_cohorts(workspace, present_cohorts(workspace))
        with workspace.journal.change({}):
            return versions.record(workspace, {name: summary(cohort) for name, cohort in cohorts.items()})


def present_cohorts(workspace: Workspace) -> list[str]:
    return sorted(path.parent.name for path in workspace.data.glob("*/cohort.json"))


def has_data(workspace: Workspace) -> bool:
    """Tell whether there is data, here or on record. Simulated cohorts can be made again, so they don't count."""
    recorded = versions.recorded_cohorts(workspace).values()
    return any(workspace.data.glob("*/*")) or not all(cohort["simulated"] for cohort in recorded)


def ensure_data(workspace: Workspace) -> None:
    """Make the demo cohorts if the workspace has none."""
    if not has_data(workspace):
        add_demo_cohorts(workspace)


def add_demo_cohorts(workspace: Workspace) -> None:
    from lungsig.cohort.simulate import demo_cohorts

    if cohorts := [cohort for cohort in demo_cohorts() if cohort.name not in present_cohorts(workspace)]:
        store(workspace, cohorts)
        log.info("Made the simulated demo cohorts %s.", ", ".join(cohort.name for cohort in cohorts))


def known_cohorts(workspace: Workspace, names: Iterable[str]) -> list[str]:
    """Return each name once, having checked that the workspace has such a cohort."""
    present, names = present_cohorts(workspace), list(dict.fromkeys(names))
    if unknown := [name for name in names if name not in present]:
        raise InputError(
            f"There is no cohort {some(unknown)}. The workspace has: {', '.join(present) or 'none'}. "
            "Add one with `lungsig add`."
        )
    return names


def open_cohorts(workspace: Workspace, names: Iterable[str]) -> dict[str, "Cohort"]:
    from lungsig.workspace.cohort_files import read_stored_cohort

    names = known_cohorts(workspace, names)
    return {name: with_gene_index(workspace, read_stored_cohort(workspace.data / name)) for name in names}


def summary(cohort: "Cohort") -> versions.Summary:
    events = cohort.clinical.get("os_event", cohort.clinical.get("rfs_event"))
    return {
        "patients": len(cohort.clinical),
        "genes": 0 if cohort.expression is None else cohort.expression.shape[1],
        "events": None if events is None else int((events == 1).sum()),
        "scale": cohort.scale,
        "simulated": cohort.simulated,
        "digest": cohort.digest,
    }
