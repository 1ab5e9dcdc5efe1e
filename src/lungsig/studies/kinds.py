"""The kinds of study that there are."""

from lungsig.studies.benefit import BenefitStudy
from lungsig.studies.hybrid import HybridStudy
from lungsig.studies.prognosis import PrognosisStudy
from lungsig.studies.recurrence import RecurrenceStudy
from lungsig.studies.stage import StageStudy
from lungsig.studies.study import Study

STUDIES: list[type[Study]] = [PrognosisStudy, StageStudy, RecurrenceStudy, HybridStudy, BenefitStudy]
KINDS = {study.kind: study for study in STUDIES}
