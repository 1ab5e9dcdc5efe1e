"""Score a table of new patients, as `lungsig predict`, the inbox and a notebook all do."""

from concurrent.futures import ThreadPoolExecutor

import pandas as pd

from lungsig.scoring.model import Model
from lungsig.scoring.predict import BLOCK, predict


def on_platform(patients: pd.DataFrame, platform: str | None) -> pd.DataFrame:
    """Give the patients one column `platform`: the one named for all of them, or else any that they have."""
    table = patients.copy(deep=False)
    theirs = [name for name in table.columns[table.dtypes == "object"] if name.strip().casefold() == "platform"]
    if platform is not None:
        table["platform"] = platform
    elif theirs:
        table["platform"] = table[theirs[0]]
    return table


def score_table(model: Model, version: str, patients: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each of `patients`."""
    if len(patients) <= BLOCK:
        return pd.DataFrame(predict(model, patients, version), patients.index, copy=False)
    # Not at the top: importing joblib takes longer than scoring one block.
    from joblib import cpu_count

    with ThreadPoolExecutor(cpu_count()) as pool:
        return pd.DataFrame(predict(model, patients, version, pool.map), patients.index, copy=False)


def reasons_not_scored(model: Model, answers: pd.DataFrame) -> pd.Series:
    """Say why each patient got no prediction: a problem, or the warning of one whom the model isn't for."""
    unanswered = answers[list(model.output.served)].isna().all(axis=1)
    return answers["problem"].where(answers["problem"].notna(), answers["warning"].where(unanswered))
