"""One study's part of the report."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from lungsig.engine.review_text import EVALUATION
from lungsig.report import gene_sections, library_section, patient_sections, result_sections
from lungsig.report.canvas import Panel
from lungsig.report.exhibits import exhibits_of
from lungsig.report.gene_sections import Knowledge
from lungsig.report.manuscript import manuscript
from lungsig.report.paper_sections import for_the_paper
from lungsig.report.plots import FOREST
from lungsig.report.review_sections import review_sections, review_summary
from lungsig.report.sheet import Sheet
from lungsig.report.subject import Subject
from lungsig.report.summary import Summary, summary
from lungsig.report.templating import fill

FIRST_SCREEN = "The answer"


class Chapter(NamedTuple):
    """`card` is its part of the first screen."""

    answer: str
    card: str
    html: str
    files: dict[str, bytes | pd.DataFrame]


def write_chapter(subject: Subject, knowledge: Knowledge) -> Chapter:
    return begin_chapter(subject, knowledge)()


def begin_chapter(subject: Subject, knowledge: Knowledge) -> Callable[[], Chapter]:
    """Write the sections and order their figures. The function that is returned waits for those, and finishes."""
    if subject.record.kind == EVALUATION:
        return _with_answer(review_sections(subject), review_summary(subject))
    sheet = Sheet(subject.record.simulated, subject.record.cohort)
    patient_sections.patients(sheet, subject)
    result_sections.results(sheet, subject)
    exhibits = {}
    for presented in subject.presented:
        exhibits[presented.name] = exhibits_of(presented.record, presented.variant, subject.choices.cut_off)
        for_the_paper(sheet, presented, exhibits[presented.name])
    library_section.library(sheet, subject)
    gene_sections.signature(sheet, subject)
    gene_sections.biology(sheet, subject, knowledge)
    result_sections.paper(sheet, subject)
    patient_sections.data(sheet, subject)
    manuscript(sheet, subject, exhibits[subject.featured.name] if subject.featured else None)
    result_sections.everything(sheet, subject)
    return _with_answer(sheet, summary(subject))


def _with_answer(sheet: Sheet, summary: Summary) -> Callable[[], Chapter]:
    record = summary.subject.record
    sections = {title: blocks for title, blocks in sheet.sections.items() if blocks}
    sheet.section(FIRST_SCREEN)
    sheet.figure(
        "answer", [Panel(FOREST._replace(top=0.05), summary.gains)], of=record.verdict.winner or "", data=summary.gains
    )

    def finish() -> Chapter:
        sheet.collect_figures()
        card = fill("card", summary=summary, record=record, figures=sheet.sections[FIRST_SCREEN])
        html = fill("chapter", summary=summary, record=record, sections=sections)
        return Chapter(summary.answer, card, html, sheet.files)

    return finish
