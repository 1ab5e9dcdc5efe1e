"""The kinds of study that there are."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lungsig.engine.study import Study

STUDIES = {
    "prognosis": "lungsig.papers.prognosis:PrognosisStudy",
    "stage": "lungsig.papers.stage:StageStudy",
    "recurrence": "lungsig.papers.recurrence:RecurrenceStudy",
    "hybrid": "lungsig.papers.hybrid:HybridStudy",
    "benefit": "lungsig.papers.benefit:BenefitStudy",
}


class _Kinds(Mapping[str, "type[Study]"]):
    """Imports a paper, and with it its learners, only when it is asked for."""

    def __getitem__(self, kind: str) -> "type[Study]":
        return resolve_name(STUDIES[kind])

    def __contains__(self, kind: object) -> bool:
        return kind in STUDIES

    def __iter__(self) -> Iterator[str]:
        return iter(STUDIES)

    def __len__(self) -> int:
        return len(STUDIES)


KINDS = _Kinds()
