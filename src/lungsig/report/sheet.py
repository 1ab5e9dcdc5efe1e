"""Collect a study's sections, each figure and table with its title, its caption and its files."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

import pandas as pd
import yaml

from lungsig.report.canvas import FORMATS, Panel, Picture, columns_for, order_for_report
from lungsig.report.cells import cells_of, column_heading
from lungsig.report.studio import Files


@dataclass
class Block:
    """A `figure`, `table`, `paragraph`, list of `notes` or `steps`, or `fold` of further blocks.

    A `printed fold` is open on paper.
    """

    kind: str
    content: Any
    title: str = ""
    caption: str = ""
    links: list[str] = field(default_factory=list)


@dataclass
class Drawing:
    """A figure on the page. `heading` is the one that its files have."""

    heading: str
    pictures: list[Picture]
    columns: int


@cache
def _captions() -> dict[str, list[str]]:
    return yaml.safe_load(files("lungsig.report").joinpath("captions.yaml").read_bytes())


class Sheet:
    """`files` holds what is for the manuscript, by its path: bytes, or a table to write as CSV."""

    def __init__(self, simulated: bool, trained_on: str) -> None:
        self.simulated, self.trained_on = simulated, trained_on
        self.sections: dict[str, list[Block]] = {}
        self.files: dict[str, bytes | pd.DataFrame] = {}
        self._blocks: list[Block] = []
        self._ordered: list[tuple[str, Drawing, Callable[[], tuple[Files, list[Picture]]]]] = []

    def of_another_run(self, simulated: bool, trained_on: str) -> "Sheet":
        """Return a sheet that adds to this one's sections and files, under another run's marks."""
        sheet = copy(self)
        sheet.simulated, sheet.trained_on = simulated, trained_on
        return sheet

    def section(self, title: str) -> None:
        self._blocks = self.sections[title] = []

    def fold(self, title: str, printed: bool = False) -> None:
        """Put what follows, up to the next fold or section, behind a heading that opens."""
        self._blocks = []
        next(reversed(self.sections.values())).append(Block("printed fold" if printed else "fold", self._blocks, title))

    def say(self, text: str, title: str = "") -> None:
        self._blocks.append(Block("paragraph", text, title))

    def listing(self, lines: Sequence[str], kind: str = "notes", title: str = "") -> None:
        if lines:
            self._blocks.append(Block(kind, lines, title))

    def figure(
        self,
        name: str,
        panels: Sequence[Panel],
        of: str = "",
        note: str = "",
        file: str = "",
        data: pd.DataFrame | None = None,
        warning: str = "",
        outcome: str = "",
        columns: int = 0,
    ) -> None:
        """Order a figure of `panels` under the caption of `name`. `of` ends the title, and `note` opens the caption.

        What it is `of`, any `warning` and the `outcome` are written in the figure, so that they go with the file.
        """
        if not (panels := [panel for panel in panels if len(panel.table)]):
            return
        heading = f"{warning or of}, trained on {self.trained_on}" if warning or of else f"Study of {self.trained_on}"
        if not self.trained_on:
            heading = warning or of
        heading, columns = with_outcome(heading, outcome), columns or columns_for(panels)
        stem, drawing = f"figures/{file or name}", Drawing(heading, [], columns)
        self._ordered.append((stem, drawing, order_for_report(panels, self.simulated, heading, columns)))
        links = [f"{stem}.{form}" for form in FORMATS]
        if data is not None:
            links.append(self._export(file or name, data, of))
        self._add("figure", drawing, name, of, note, links)

    def collect_figures(self) -> None:
        """Wait for the figures, which are drawn meanwhile, and put them in their sections and among the files."""
        for stem, drawing, collect in self._ordered:
            drawn, drawing.pictures = collect()
            self.files |= {f"{stem}.{form}": content for form, content in drawn.items()}

    def table(
        self,
        name: str,
        table: pd.DataFrame,
        of: str = "",
        note: str = "",
        file: str = "",
        data: pd.DataFrame | None = None,
        rows: int = 60,
        digits: int = 3,
    ) -> None:
        """Show the first `rows`. The CSV file has them all, or else `data`."""
        if table.empty:
            return
        cells = cells_of(table, rows, digits)
        self._add("table", cells, name, of, note, [self._export(file or name, table if data is None else data, of)])

    def _export(self, file: str, table: pd.DataFrame, of: str) -> str:
        """Keep a table for the manuscript, with columns that say what it is of wherever it goes."""
        if of:
            table = table.assign(of=of, trained_on=self.trained_on) if self.trained_on else table.assign(of=of)
        self.files[path := f"tables/{file}.csv"] = table.assign(simulated=True) if self.simulated else table
        return path

    def _add(self, kind: str, content: Any, name: str, of: str, note: str, links: list[str]) -> None:
        title, caption = _captions().get(name, [column_heading(name), ""])
        title += f": {of}" if of else ""
        self._blocks.append(Block(kind, content, title, f"{note} {caption}".strip(), links))


def with_outcome(heading: str, outcome: str) -> str:
    return f"{heading}. Outcome: {outcome}" if outcome else heading
