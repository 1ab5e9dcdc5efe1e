"""What counts as the event, and when it happened.

Any pair of columns `NAME_days` and `NAME_event` is the endpoint `NAME`. A death before the event either counts as one,
as in recurrence-free survival, or competes with it.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from lungsig.cohort.cohort import DAYS_PER_YEAR

EVENTS = {
    "os": "death",
    "rfs": "recurrence or death",
    "recurrence": "recurrence",
    "dss": "disease-specific death",
    "css": "cancer-specific death",
    "pfi": "progression",
    "pfs": "progression or death",
    "dfi": "new tumour",
    "dfs": "new tumour or death",
    "dmfs": "distant metastasis or death",
    "efs": "treatment failure or death",
}
COUNT_DEATH = ("os", "rfs", "pfs", "dfs", "dmfs", "efs")
# These start from a patient who is free of disease, as none in stage IV is.
FROM_REMISSION = ("rfs", "recurrence", "dfi", "dfs", "dmfs")
DEATH_COLUMNS = ["os_days", "os_event"]
OUTCOME_COLUMNS = {*DEATH_COLUMNS, "rfs_days", "rfs_event"}


def event_of(endpoint: str) -> str:
    return EVENTS.get(endpoint, endpoint.replace("_", " "))


def death_competes(endpoint: str) -> bool:
    return endpoint not in COUNT_DEATH


def columns_of(endpoint: str) -> list[str]:
    """Name the columns that a cohort must have for an endpoint: its time and its event first."""
    name = "rfs" if endpoint == "recurrence" else endpoint
    return [f"{name}_days", f"{name}_event", *(DEATH_COLUMNS if endpoint == "rfs" else [])]


def endpoints_among(columns: Iterable[str]) -> list[str]:
    """Name the endpoints that have both of their columns."""
    names = list(columns)
    stems = [name.removesuffix("_days") for name in names if name.endswith("_days")]
    return [stem for stem in stems if f"{stem}_event" in names]


def outcomes_among(columns: Iterable[str]) -> set[str]:
    """Name the columns of survival, of recurrence, and of each further endpoint among `columns`."""
    return OUTCOME_COLUMNS | {f"{name}_{part}" for name in endpoints_among(columns) for part in ("days", "event")}


def follow_up(clinical: pd.DataFrame, endpoint: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the event (0 or 1) and the years to it, to death or to censoring. Both are NaN where unknown."""
    days, event = (clinical[column].to_numpy(np.float64) for column in columns_of(endpoint)[:2])
    # Sources code a death before the event as censoring, which would make the dead look cured.
    if (died_first := _died_first(clinical, endpoint)).any():
        death_days = clinical["os_days"].to_numpy(np.float64)
        if death_competes(endpoint):
            days = np.where(died_first, np.fmax(days, death_days), days)
        else:
            days, event = np.where(died_first, death_days, days), np.where(died_first, 1.0, event)
    return event, days / DAYS_PER_YEAR


def competing_deaths(clinical: pd.DataFrame, endpoint: str) -> np.ndarray:
    """Mark the patients whom death kept from ever having the event."""
    return _died_first(clinical, endpoint) & death_competes(endpoint)


def _died_first(clinical: pd.DataFrame, endpoint: str) -> np.ndarray:
    if not set(DEATH_COLUMNS) <= set(clinical):
        return np.zeros(len(clinical), bool)
    return (clinical[columns_of(endpoint)[1]].to_numpy() == 0) & (clinical["os_event"].to_numpy() == 1)


def progression_stands_in(clinical: pd.DataFrame) -> bool:
    """Tell whether a cohort's `rfs` columns hold the time to progression, for want of one to recurrence."""
    if "rfs_days" not in clinical:
        return False
    days = clinical["rfs_days"]
    if any(days.equals(column) for _, column in clinical.filter(["pfi_days", "pfs_days"]).items()):
        return True
    return holds_tcga_interval(clinical)


def holds_tcga_interval(clinical: pd.DataFrame) -> bool:
    """Recognise TCGA's progression-free interval under the name `rfs`: its disease-free one leaves out stage IV."""
    if not {"rfs_days", "rfs_event", "stage"} <= set(clinical):
        return False
    advanced = clinical.index[(clinical["stage"] == "IV") & clinical["rfs_days"].notna()]
    return len(advanced) > 0 and all(str(patient).upper().startswith("TCGA") for patient in advanced)
