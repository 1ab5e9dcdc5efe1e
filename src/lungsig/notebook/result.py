"""What `run_study` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from lungsig.engine.leaderboard import leaderboard_notes, leaderboard_rows, leaderboard_table, participants
from lungsig.engine.model_folder import UNREGISTERED
from lungsig.engine.prediction import on_platform
from lungsig.engine.record import Recipe, StudyRecord, VariantRecord, Verdict
from lungsig.engine.wording import verdict_now
from lungsig.errors import InputError
from lungsig.intake.frames import TableOrPath
from lungsig.notebook.exported import reader, score_some
from lungsig.scoring.model import Model

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A finished study, from `run_study` or `Workspace.result`.

    A variant is one of the models that the study compared. Wherever a method takes one by name, the default is the
    champion: the model that the study chose to serve. Print a result to see its leaderboard and verdict.

    Attributes
    ----------
    record : StudyRecord
        Everything that the study found.
    """

    record: StudyRecord

    @property
    def verdict(self) -> Verdict:
        """What the study concluded. Its `text` says so in words, and its `champion` names the chosen variant."""
        return self.record.verdict

    def leaderboard(self) -> pd.DataFrame:
        """Give a row per variant, protocol, cohort and metric, as `lungsig leaderboard --json` does."""
        return pd.DataFrame(leaderboard_rows(self.record))

    def out_of_fold(self, variant: str | None = None) -> pd.DataFrame:
        """Give each training patient's held-out prediction in each repeat, beside their outcome."""
        return self._variant(variant).tables["out_of_fold"].copy()

    def signature(self, variant: str | None = None) -> pd.DataFrame:
        """Give a model's genes, with their weights and the share of folds that chose each."""
        return self._variant(variant).tables["genes"].copy()

    def model(self, variant: str | None = None) -> Model:
        """Return the model that was fitted on all training patients."""
        found = self._variant(variant)
        if found.model is None:
            raise InputError(f"{found.name} wasn't stored: only linear models and trees are exported.")
        return found.model

    def predict(
        self,
        clinical: TableOrPath,
        expression: TableOrPath | None = None,
        annotation: TableOrPath | None = None,
        *,
        variant: str | None = None,
        platform: str | None = None,
        columns: Mapping[str, str] = {},
        recode: Mapping[str, Mapping[Any, Any]] = {},
        log10: bool = False,
    ) -> pd.DataFrame:
        """Score new patients, with the inputs and columns of `lungsig predict`.

        Parameters
        ----------
        clinical : DataFrame or path
            A table with a row per patient. It needs no outcomes.
        expression : DataFrame or path, optional
            Values as they were measured. Leave it out if `clinical` has a column for each gene.
        annotation : DataFrame or path, optional
            A table of each probe's gene symbol.
        variant : str, optional
            The model to use, in place of the champion.
        platform : str, optional
            The cohort of the study that was measured as these patients were.
        columns : dict
            Your column for any of lungsig's fields, such as `{"stage": "pStage"}`.
        recode : dict
            What a field's values mean, such as `{"sex": {1: "male", 2: "female"}}`.
        log10 : bool
            Whether the expression values are logarithms to base 10.

        Returns
        -------
        DataFrame
            A row per patient. For one who can't be scored, `problem` or `warning` says why.

        Raises
        ------
        InputError
            If every patient has a problem.
        """
        model = self.model(variant)
        read = reader(clinical, expression, annotation, columns, recode, log10)
        patients = read(
            genes=model.genes, clinical_columns=model.clinical_columns, readings=model.readings_for(platform)
        )
        return score_some(model, UNREGISTERED, on_platform(patients, platform))

    def export(self, folder: str | Path, variant: str | None = None) -> Path:
        """Write a model to a new or an empty folder, as `lungsig export` does. `lungsig.load_model` opens it."""
        from lungsig.handover.export import export_model

        found, folder = self._variant(variant), Path(folder).expanduser()
        recipe = replace(found.recipe or Recipe(found.name, self.record.settings), variant=found.name)
        export_model(folder, self.record, recipe, self.model(variant))
        return folder

    def plots(self, variant: str | None = None, cut_off: str | float = "median") -> dict[str, "Figure"]:
        """Draw the leaderboard and a variant's own figures, such as `cox_forest`, with panels for each cohort.

        `cut_off` splits the gene score: at the training patients' "median" or "tertiles", or at a number.
        """
        from lungsig.report.held_out import read_cut_off
        from lungsig.report.run_plots import variant_figures

        return variant_figures(self.record, self._variant(variant), read_cut_off(cut_off))

    def tables(self, variant: str | None = None, cut_off: str | float = "median") -> dict[str, pd.DataFrame]:
        """Give a variant's tables for a paper, such as `cox`, and the numbers of its figures under their names."""
        from lungsig.report.exhibits import exhibits_of
        from lungsig.report.held_out import read_cut_off

        record, found = self.record, self._variant(variant)
        exhibits = exhibits_of(record, found, read_cut_off(cut_off))
        tables = exhibits.tables | {name: figure.data for name, figure in exhibits.figures.items()}
        marks = {
            "of": found.name,
            "trained_on": record.cohort,
            "outcome": record.outcome,
            "simulated": record.simulated,
        }
        return {name: table.assign(**marks) for name, table in tables.items()}

    def __repr__(self) -> str:
        lines = [self._title, *participants(self.record), "", self._table.to_string(index=False), ""]
        return "\n".join([*lines, *leaderboard_notes(self.record), f"Verdict: {verdict_now(self.record)}"])

    def _repr_html_(self) -> str:
        notes = "".join(
            f"<li>{escape(note)}</li>" for note in participants(self.record) + leaderboard_notes(self.record)
        )
        verdict = escape(verdict_now(self.record))
        return f"<h3>{escape(self._title)}</h3><p>{verdict}</p>{self._table.to_html(index=False)}<ul>{notes}</ul>"

    @property
    def _title(self) -> str:
        return f"{self.record.study} on {self.record.cohort}{' (SIMULATED DATA)' if self.record.simulated else ''}"

    @property
    def _table(self) -> pd.DataFrame:
        headings, rows = leaderboard_table(self.record)
        return pd.DataFrame(rows, columns=headings).astype(str)

    def _variant(self, name: str | None) -> VariantRecord:
        if not (name := name or self.record.serving or self.verdict.champion):
            raise InputError("None of this run's models is champion. Name a variant.")
        if name not in self.record.variants:
            raise InputError(f"The study has no variant {name!r}. It has {', '.join(self.record.variants)}.")
        if not (variant := self.record.variants[name]).finished:
            raise InputError(f"{name} has no result ({variant.status}: {variant.reason}).")
        return variant
