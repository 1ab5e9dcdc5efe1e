"""A real cohort as the prognosis study's estimators get it."""

import numpy as np
from harness import real_cohort

from lungsig.cohort.arrays import outcome_array
from lungsig.engine.enrolment import enrol
from lungsig.papers.prognosis import PrognosisSettings, PrognosisStudy
from lungsig.preprocess.inputs import Inputs


def real_table(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the genes' standard scores, and `y` with `event` and `time`."""
    study = PrognosisStudy("prognosis", PrognosisSettings(train=[name]))
    patients = enrol(study, {name: real_cohort(name)}).training
    y = study.task.outcome(patients)
    return Inputs().fit_transform(patients).to_numpy(), outcome_array(event=y["event"], time=y["years"])
