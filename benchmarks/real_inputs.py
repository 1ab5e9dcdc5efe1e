"""A real cohort as the prognosis study's estimators get it."""

from functools import cache

import numpy as np
import pandas as pd
from harness import real_cohort

from lungsig.cohort.arrays import outcome_array
from lungsig.engine.enrolment import enrol
from lungsig.papers.prognosis import PrognosisSettings, PrognosisStudy
from lungsig.preprocess.inputs import Inputs


@cache
def real_inputs(name: str, covariates: bool = False) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the genes' standard scores, perhaps after the clinical terms, and `y` with `event` and `time`."""
    study = PrognosisStudy("prognosis", PrognosisSettings(train=[name]))
    patients = enrol(study, {name: real_cohort(name)}).training
    y = study.task.outcome(patients)
    inputs = Inputs(study.settings.covariates) if covariates else Inputs()
    return inputs.fit_transform(patients), outcome_array(event=y["event"], time=y["years"])
