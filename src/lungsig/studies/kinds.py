"""The kinds of study that there are."""

from lungsig.studies.prognosis import PrognosisStudy
from lungsig.studies.recurrence import RecurrenceStudy
from lungsig.studies.stage import StageStudy
from lungsig.studies.study import Study

STUDIES: list[type[Study]] = [
    PrognosisStudy,
    StageStudy,
    RecurrenceStudy,
]
KINDS = {study.kind: study for study in STUDIES}
