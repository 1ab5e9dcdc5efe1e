"""What the studies with two outcomes share."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from lungsig.cohort.arrays import outcome_array
from lungsig.cohort.patients import Patients
from lungsig.evaluation.classification import ClassificationJudge
from lungsig.preprocess.inputs import Inputs
from lungsig.scoring.classification import Classification
from lungsig.scoring.forms import Form
from lungsig.studies.study import Settings, Study, Variant


def unweighted(label: np.ndarray, **others: np.ndarray) -> np.ndarray:
    """Build `y` as the papers have it: everyone counts once, and pooled cohorts are one stratum."""
    return outcome_array(**others, label=label, weight=np.ones(len(label)), stratum=np.zeros(len(label), int))


class ClassifyingStudy(Study[Settings]):
    """A study whose `outcome` has `label`, `weight` and `stratum`, and whose learners give a probability."""

    labels: ClassVar[tuple[str, str]]  # the good outcome, then the bad

    def answer(self, learner: Any, form: Form, features: np.ndarray, training: Patients) -> Classification:
        return Classification(self.labels, learner.threshold_)

    def judge(self, patients: Patients) -> ClassificationJudge:
        return self.judge_against(self.outcome(patients), patients)

    def judge_against(self, y: np.ndarray, patients: Patients) -> ClassificationJudge:
        return ClassificationJudge(patients, y, self.covariate_terms(patients), self.labels)

    def predictions(self, probability: np.ndarray, threshold: float = 0.5) -> pd.DataFrame:
        return pd.DataFrame(Classification(self.labels, threshold).decide(probability))

    def pipeline(self, *, genes: bool = True, **steps: BaseEstimator) -> Pipeline:
        return Pipeline([("inputs", Inputs(self.settings.covariates, genes=genes)), *steps.items()])

    def panel(self, learner: BaseEstimator) -> Variant:
        pipeline = Pipeline([("inputs", Inputs(self.settings.covariates, unit="log2")), ("panel", learner)])
        return Variant(
            "panel", "Genes chosen for what they add to the covariates, as one cross-fitted score.", pipeline
        )
