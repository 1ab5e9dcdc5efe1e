"""`lungsig.evaluate`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from lungsig.cohort.cohort import Cohort
from lungsig.engine.leaderboard import leaderboard_rows, participants
from lungsig.engine.lineup import sources_of
from lungsig.engine.record import Recipe, StudyRecord, Verdict
from lungsig.engine.review import review_scores
from lungsig.engine.review_enrolment import SETTINGS, Review, ReviewSettings
from lungsig.engine.review_sources import Finder, Trained, What
from lungsig.engine.review_text import EVALUATION, review_notes, review_tables, reviewed
from lungsig.errors import InputError, some
from lungsig.notebook.result import Result
from lungsig.notebook.studies import Cohorts, cohort_names
from lungsig.papers.kinds import KINDS
from lungsig.scoring.model import Model
from lungsig.signatures.signature import Signature
from lungsig.tasks.horizon import HorizonTask
from lungsig.tasks.settings import checked_name, parse_settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Evaluated:
    """What `evaluate` found. Print it to see its tables and verdict.

    Attributes
    ----------
    record : StudyRecord
        Everything that it found, with a variant for each score and one for the clinical model.
    """

    record: StudyRecord

    @property
    def verdict(self) -> Verdict:
        """Its `text` says what was found of each score."""
        return self.record.verdict

    def leaderboard(self) -> pd.DataFrame:
        """Give a row per score, cohort and metric, as `lungsig evaluate --json` does."""
        return pd.DataFrame(leaderboard_rows(self.record))

    def tables(self) -> dict[str, pd.DataFrame]:
        """Give the tables that the command prints, by their titles."""
        return review_tables(self.record)

    def scores(self) -> pd.DataFrame:
        """Give each patient's score and group, beside their outcome."""
        tables = [
            evaluation.tables["predictions"].assign(variant=variant.name)
            for variant in reviewed(self.record)
            for evaluation in variant.evaluations
            if "predictions" in evaluation.tables
        ]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

    def plots(self, name: str | None = None) -> dict[str, "Figure"]:
        """Draw a score's forest plots and curves: by default, the first one's."""
        from lungsig.report.review_plots import review_figures

        variants = {variant.name: variant for variant in reviewed(self.record)}
        if name is not None and name not in variants:
            raise InputError(f"{name!r} wasn't evaluated. Name one of {', '.join(variants)}.")
        return review_figures(self.record, variants[name or next(iter(variants))])

    def __repr__(self) -> str:
        tables = [f"{title}\n{table.to_string(index=False)}\n" for title, table in self.tables().items()]
        lines = [self._title, *participants(self.record), "", *tables, *review_notes(self.record)]
        return "\n".join([*lines, f"Verdict: {self.record.verdict.text}"])

    def _repr_html_(self) -> str:
        tables = "".join(f"<h4>{title}</h4>{table.to_html(index=False)}" for title, table in self.tables().items())
        notes = "".join(f"<li>{escape(note)}</li>" for note in participants(self.record) + review_notes(self.record))
        return f"<h3>{escape(self._title)}</h3><p>{escape(self.record.verdict.text)}</p>{tables}<ul>{notes}</ul>"

    @property
    def _title(self) -> str:
        return f"{self.record.study} on {self.record.cohort}{' (SIMULATED DATA)' if self.record.simulated else ''}"


Given = str | Path | Signature | Model | Result


def evaluate(
    what: Given | Sequence[Given],
    on: Cohorts,
    *,
    cutoff: float | Mapping[str, float] | None = None,
    discovered_in: str | Cohort | Sequence[str | Cohort] = (),
    name: str = EVALUATION,
    **settings: Any,
) -> Evaluated:
    """Test signatures, models or scores as they are, without a workspace.

    Parameters
    ----------
    what : str, path, Signature, Model, Result, or a list of them
        A name in the library, a signature's file, a model's folder, "column:NAME" for a score that the cohorts
        have, or a result of `run_study`, which stands for its champion.
    on : Cohort or list of Cohort
        The cohorts to test on.
    cutoff : float or dict, optional
        The score above which the risk is high, for a formula or a column. Give several by their scores' names.
    discovered_in : str, Cohort, or a list of them
        Where a file's or a column's score came from. Given a cohort, its patients are found under other ids too.
    name : str
        What `Workspace.log` keeps the result under.
    **settings
        `where`, `endpoint`, `horizon`, `covariates`, `seed`, `folds`, `repeats` or `random_sets`.

    Returns
    -------
    Evaluated
    """
    if unknown := [key for key in settings if key not in SETTINGS]:
        raise InputError(f"evaluate has no setting {some(unknown)}. It has {', '.join(SETTINGS)}.")
    cohorts: dict[str, Cohort] = {}
    if not (tested := cohort_names(on, "on", cohorts)):
        raise InputError("`on` needs at least one cohort. Make one with lungsig.read_cohort.")
    sources = [
        source if isinstance(source, str) else cohort_names(source, "discovered_in", cohorts)[0]
        for source in ([discovered_in] if isinstance(discovered_in, str | Cohort) else discovered_in)
    ]
    parsed = parse_settings(ReviewSettings, settings | {"external": tested}, "evaluate")
    cutoffs = {} if cutoff is None else cutoff if isinstance(cutoff, Mapping) else {"": cutoff}
    whats = [_as_what(given) for given in (what if isinstance(what, list | tuple) else [what])]
    scores = Finder(parsed, [cohorts[cohort] for cohort in tested]).find_all(whats, cutoffs, sources)
    return Evaluated(review_scores(Review(checked_name(name, "evaluate"), parsed), scores, cohorts))


def _as_what(given: Any) -> What:
    if isinstance(given, Result):
        record = given.record
        model, champion = given.model(), record.serving or record.verdict.champion
        about = f"The champion of {record.study}: {champion}, trained on {record.cohort}."
        at_horizon = issubclass(KINDS[record.kind].task_type, HorizonTask)
        recipe = record.variants[str(champion)].recipe or Recipe(str(champion), record.settings)
        return Trained(record.study, about, model, record.settings, sources_of(KINDS[record.kind], recipe), at_horizon)
    if isinstance(given, Model):
        return Trained("model", f"A model trained on {', '.join(given.trained_on)}.", given)
    if not isinstance(given, str | Path | Signature):
        raise InputError(
            f"Can't evaluate a {type(given).__name__}. Give a name, a path, a Signature, a model or a study's result."
        )
    return given
