"""One study's part of the report."""

from typing import Any, NamedTuple

import pandas as pd

from lungsig.report import gene_sections, patient_sections, result_sections
from lungsig.report.gene_sections import Knowledge
from lungsig.report.logged import Logged
from lungsig.report.manuscript import manuscript
from lungsig.report.sheet import Sheet
from lungsig.report.summary import summary
from lungsig.report.templating import fill


class Chapter(NamedTuple):
    summary: dict[str, Any]
    html: str
    files: dict[str, bytes | pd.DataFrame]


def write_chapter(logged: Logged, knowledge: Knowledge) -> Chapter:
    sheet, overview = Sheet(logged.results["simulated"]), summary(logged)
    patient_sections.patients(sheet, logged)
    result_sections.results(sheet, logged)
    gene_sections.signature(sheet, logged)
    gene_sections.biology(sheet, logged, knowledge)
    result_sections.paper(sheet, logged)
    patient_sections.data(sheet, logged)
    manuscript(sheet, logged)
    result_sections.everything(sheet, logged)
    sections = {title: blocks for title, blocks in sheet.sections.items() if blocks}
    return Chapter(overview, fill("chapter", summary=overview, sections=sections), sheet.files)
