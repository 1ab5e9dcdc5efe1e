"""Which of validation's findings stop a run, and which are worth saying."""

from collections.abc import Collection, Mapping, Sequence

from lungsig.cache import Cache, key_of
from lungsig.workspace.checking import Check
from lungsig.workspace.paths import Workspace

MOST_NOTES = 4


def judged(checks: Sequence[Check], used: Mapping[str, Collection[str]]) -> list[Check]:
    """Make a warning of each failure in a clinical column that no study of that cohort reads."""
    return [
        check | {"status": "warning", "message": f"{check['message']} Only a study that uses it will stop."}
        if check["status"] == "failed" and check["column"] in _our_columns().difference(used[check["cohort"]])
        else check
        for check in checks
    ]


def judged_by_params(checks: Sequence[Check], workspace: Workspace) -> list[Check]:
    """Judge without a run: by the columns that studies usually read, and those that the studies in params.yaml do."""
    if all(check["status"] != "failed" for check in checks):
        return list(checks)
    from lungsig.cohort.endpoints import OUTCOME_COLUMNS

    # Nearly every study reads these, so they are judged even before one is set up.
    used = {check["cohort"]: [*OUTCOME_COLUMNS, "age", "sex", "stage"] for check in checks}
    if judged(checks, used) != list(checks):
        # Planning imports every learner, so it waits until it could matter.
        from lungsig.workspace.params import plan_studies, read_params

        names = [name for name, entry in read_params(workspace).studies.items() if entry and entry.get("train")]
        for study in plan_studies(workspace, names, {}) if names else []:
            for cohort in used.keys() & study.settings.cohorts:
                used[cohort] += study.task.columns
    return judged(checks, used)


def new_notes(checks: Sequence[Check], cache: Cache) -> list[str]:
    """Return the first few warnings that matter and that no earlier run has shown."""
    notes = []
    for check in checks:
        if check["status"] == "warning" and not check["minor"]:
            key = key_of("said", check["message"])
            if cache.get(key) is None:
                cache.put(key, b"said")
                notes.append(check["message"])
    if len(notes) > MOST_NOTES + 1:
        return [*notes[:MOST_NOTES], f"`lungsig validate` shows {len(notes) - MOST_NOTES} more warnings."]
    return notes


def _our_columns() -> set[str]:
    """A check on any other column is the user's own, and stops a run if they say so."""
    # These import pandas, which only a failure has to wait for.
    from lungsig.cohort.endpoints import OUTCOME_COLUMNS
    from lungsig.scoring.spellings import LEVELS

    return {*OUTCOME_COLUMNS, *LEVELS, "age"}
