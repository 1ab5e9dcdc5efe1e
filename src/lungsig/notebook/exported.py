"""`lungsig.load_model`, and the prediction that it shares with a study's result."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from lungsig.engine.model_folder import CARD, ModelFolder, open_folder
from lungsig.engine.prediction import score_table
from lungsig.errors import InputError
from lungsig.intake.frames import TableOrPath, as_source
from lungsig.intake.new_patients import read_patients
from lungsig.notebook.cohorts import as_text
from lungsig.scoring.model import Model


@dataclass(frozen=True, eq=False, repr=False)
class ExportedModel:
    """A model that `load_model` read from its folder."""

    folder: ModelFolder

    @property
    def model(self) -> Model:
        return self.folder.model

    @property
    def card(self) -> str:
        """Its use, data, results and limits, in Markdown. Empty for a model that was downloaded from MLflow."""
        card = self.folder.path / CARD
        return card.read_text(encoding="utf-8") if card.exists() else ""

    def predict(
        self,
        clinical: TableOrPath,
        expression: TableOrPath | None = None,
        annotation: TableOrPath | None = None,
        *,
        platform: str | None = None,
        columns: Mapping[str, str] = {},
        recode: Mapping[str, Mapping[Any, Any]] = {},
        log10: bool = False,
    ) -> pd.DataFrame:
        """Score new patients, as `lungsig predict --model` does. It takes and gives what `Result.predict` does."""
        # Not at the top: that package sets the stack's environment variables, and every result imports this file.
        from lungsig.workspace.folder_prediction import read_for_folder

        read = reader(clinical, expression, annotation, columns, recode, log10)
        return score_some(self.model, self.folder.version, read_for_folder(self.folder, platform, read))

    def __repr__(self) -> str:
        mark = " (SIMULATED DATA)" if self.model.simulated else ""
        return f"{self.folder.name} on {', '.join(self.model.trained_on)}{mark}, from {self.folder.path}"


def load_model(path: str | Path) -> ExportedModel:
    """Open an exported model. Its checksums are verified, and none of its code is run.

    Parameters
    ----------
    path : str or Path
        A folder from `lungsig export` or `Result.export`, or a model that was downloaded from MLflow.

    Returns
    -------
    ExportedModel
        Its `predict` scores patients, and its `card` describes it.

    Raises
    ------
    InputError
        If a file of the folder is missing or has changed.
    """
    return ExportedModel(open_folder(Path(path).expanduser()))


def reader(
    clinical: TableOrPath,
    expression: TableOrPath | None,
    annotation: TableOrPath | None,
    columns: Mapping[str, str],
    recode: Mapping[str, Mapping[Any, Any]],
    log10: bool,
) -> Callable[..., pd.DataFrame]:
    """Fill in `read_patients` with a notebook's tables or paths."""
    return partial(
        read_patients,
        as_source(clinical, "clinical"),
        None if expression is None else as_source(expression, "expression"),
        None if annotation is None else as_source(annotation, "annotation"),
        columns,
        recode=as_text(recode),
        log10=log10,
    )


def score_some(model: Model, version: str, patients: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each of `patients`, unless every one has a problem."""
    answers = score_table(model, version, patients)
    if answers["problem"].notna().all():
        raise InputError(f"No patient could be scored. {answers['problem'].iloc[0]}")
    return answers
