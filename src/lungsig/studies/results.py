"""What running a study gives."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from lungsig.cohort.origins import comes_from
from lungsig.cohort.patients import Patients
from lungsig.evaluation.estimates import Evaluation
from lungsig.evaluation.judge import Judge
from lungsig.scoring.model import Model
from lungsig.studies.enrolment import Enrolment
from lungsig.studies.fitting import Failure
from lungsig.studies.study import Variant


@dataclass(eq=False)
class VariantResult:
    """One variant's results. `reason` says why it failed or was skipped.

    Attributes
    ----------
    model : fitted on all training patients, and calibrated for each external cohort that it can score.
    out_of_fold : the nested predictions, a table per repeat.
    evaluations : the nested or contaminated one first.
    """

    variant: Variant
    status: Literal["finished", "failed", "skipped"] = "finished"
    reason: str = ""
    model: Model | None = None
    out_of_fold: list[pd.DataFrame] = field(default_factory=list)
    evaluations: list[Evaluation] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.variant.name

    def add(self, evaluation: Evaluation, patients: Patients) -> None:
        """Keep an evaluation, relabelled if this is a fixed list that was discovered in those patients."""
        contaminated = any(comes_from(patients, name) for name in self.variant.discovered_in)
        self.evaluations.append(replace(evaluation, protocol="contaminated") if contaminated else evaluation)

    @contextmanager
    def failing_alone(self) -> Iterator[None]:
        """Record an error as this variant's failure, so that the others go on."""
        try:
            yield
        except Exception as error:
            self.status, self.reason, self.model, self.evaluations = "failed", Failure.of(error).reason, None, []

    def nested_value(self, metric: str) -> float:
        """Return a nested figure, or minus infinity if there is none, as for a contaminated list."""
        if self.status != "finished" or self.evaluations[0].protocol != "nested":
            return -np.inf
        value = self.evaluations[0].metrics[metric].value
        return -np.inf if value is None else value


@dataclass(frozen=True, eq=False)
class StudyResult:
    """`folds` has each training patient's test fold, of shape (repeats, patients)."""

    enrolment: Enrolment
    judge: Judge
    folds: np.ndarray
    variants: dict[str, VariantResult]

    @property
    def finished(self) -> list[VariantResult]:
        return [own for own in self.variants.values() if own.status == "finished"]

    def ranked(self, role: str) -> list[VariantResult]:
        """Return the variants of a role that have a nested figure, best first."""
        metric = self.judge.metric
        own = [result for result in self.variants.values() if result.variant.role == role]
        scored = [result for result in own if np.isfinite(result.nested_value(metric))]
        return sorted(scored, key=lambda result: -result.nested_value(metric))
