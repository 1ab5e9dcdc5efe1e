"""The one style of every figure, and the grid that its panels are drawn on."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from math import ceil
from threading import RLock
from typing import Any, NamedTuple

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lungsig.report.colours import COLOURS
from lungsig.report.saving import saved
from lungsig.report.studio import Files, current_studio
from lungsig.report.svg import PART, Parts

PAGE_INCHES = 11.2
# What a screen of 390 pixels shows at full size, and the least that axes are squeezed to for it.
PHONE_INCHES, LEAST_WIDTH = 3.8, 1.0
FORMATS = {"svg": 120, "png": 200}
LONGEST_LABEL = 30
# In a figure's title, a panel's title and an axis's label.
TITLE_LETTERS_PER_INCH, LETTERS_PER_INCH, LABEL_LETTERS_PER_INCH = 10.5, 13, 15
STYLE: Any = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    # Otherwise every tick is measured, to keep the title clear of it.
    "axes.titley": 1.0,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "lungsig",
    # A name with dollar signs is no formula.
    "text.parse_math": False,
    # Fitting letters to the pixels is slow, and shows only on a coarse screen.
    "text.hinting": "no_hinting",
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
}
# matplotlib's settings are the whole process's.
_STYLING = RLock()
# A length in inches, which may depend on the table.
Inches = float | Callable[[pd.DataFrame], float]


class Plot(NamedTuple):
    """How to draw a table: a function of `(axes, table)`, and the axes' size and margins in inches.

    `label_drop` is how far the horizontal axis's label hangs below it. On a phone the axes take the width that their
    margins leave, and `narrow` has any other fields that differ there.
    """

    draw: Callable[..., None]
    width: float = 2.8
    height: Inches = 2.6
    left: float = 0.7
    right: float = 0.2
    top: Inches = 0.35
    bottom: float = 0.55
    label_drop: float = 0.3
    narrow: Mapping[str, Any] = {}

    def with_options(self, **options: Any) -> "Plot":
        return self._replace(draw=partial(self.draw, **options))

    def for_phone(self) -> "Plot":
        plot = self._replace(**self.narrow)
        return plot._replace(width=max(LEAST_WIDTH, PHONE_INCHES - plot.left - plot.right))


class Panel(NamedTuple):
    plot: Plot
    table: pd.DataFrame
    title: str = ""

    @property
    def height(self) -> float:
        """That of the axes alone."""
        return self._inches(self.plot.height)

    @property
    def size(self) -> tuple[float, float]:
        """That of the axes with their margins."""
        plot = self.plot
        return plot.left + plot.width + plot.right, self._inches(plot.top) + self.height + plot.bottom

    def settled(self) -> "Panel":
        """Work out the lengths that depend on the table, since their functions can't go to another process."""
        return self._replace(plot=self.plot._replace(height=self.height, top=self._inches(self.plot.top), narrow={}))

    def _inches(self, length: Inches) -> float:
        return length(self.table) if callable(length) else length


class Picture(NamedTuple):
    """One panel as SVG, with a `narrow` version if it is too wide for a phone."""

    title: str
    inches: float
    svg: bytes
    narrow: bytes | None


def is_narrow(axes: Axes) -> bool:
    """Tell a plot's function whether it is drawing for a phone."""
    return isinstance(axes.figure, NotebookFigure) and axes.figure.narrow


def _fits_a_phone(inches: float) -> bool:
    return round(inches, 2) <= PHONE_INCHES


def columns_for(panels: Sequence[Panel]) -> int:
    """Spread panels evenly over the fewest rows that fit the page."""
    most = max(1, int(PAGE_INCHES // max(panel.size[0] for panel in panels)))
    return ceil(len(panels) / ceil(len(panels) / most))


def short(label: object, longest: int = LONGEST_LABEL) -> str:
    text = str(label)
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def render(
    panels: Sequence[Panel], simulated: bool, formats: dict[str, int], title: str = "", columns: int = 0
) -> Files:
    """Draw panels in rows, of `columns` or as many as fit, and return the file of each format at its dots per inch."""
    with _styled():
        return saved(_figure(panels, simulated, title, columns), formats)


def order_files(
    panels: Sequence[Panel], simulated: bool, formats: dict[str, int], title: str = ""
) -> Callable[[], Files]:
    """Have the studio `render`, and return a function that waits for it."""
    return current_studio().order(partial(render, [panel.settled() for panel in panels], simulated, formats, title))


def order_for_report(
    panels: Sequence[Panel], simulated: bool, title: str, columns: int
) -> Callable[[], tuple[Files, list[Picture]]]:
    """Order the whole figure's files, and a picture of each panel, so that a page can stack them."""
    settled = [panel.settled() for panel in panels]
    whole = current_studio().order(partial(_with_pictures, settled, simulated, title, columns))
    for_phone = {
        number: order_files([panel._replace(plot=panel.plot.for_phone())], simulated, {"svg": FORMATS["svg"]})
        for number, panel in enumerate(panels)
        if not _fits_a_phone(panel.size[0])
    }

    def collect() -> tuple[Files, list[Picture]]:
        files, narrow = whole(), {number: drawn()["svg"] for number, drawn in for_phone.items()}
        pictures = [
            Picture(panel.title, panel.size[0], files[f"panel {number}"], narrow.get(number))
            for number, panel in enumerate(panels)
        ]
        return {name: files[name] for name in FORMATS}, pictures

    return collect


def _with_pictures(panels: Sequence[Panel], simulated: bool, title: str, columns: int) -> Files:
    """Render a figure, and cut each panel out of its SVG."""
    files = render(panels, simulated, FORMATS, title, columns)
    parts, margin = Parts(files["svg"]), _heading_inches(simulated, lines=0)
    mark = {"simulated": (0.0, 0.0)} if simulated else {}
    corners = _lay_out(panels, simulated, title, columns).corners
    for number, (panel, (left, top)) in enumerate(zip(panels, corners, strict=True)):
        width, height = panel.size
        files[f"panel {number}"] = parts.picture(width, margin + height, {str(number): (-left, margin - top), **mark})
    return files


class NotebookFigure(Figure):
    """Shows itself in a notebook, as a plain figure does only once pyplot has been imported."""

    # Whether each of its panels fits a phone.
    narrow = False

    def _repr_png_(self) -> bytes:
        self.savefig(file := io.BytesIO(), format="png", dpi=110)
        return file.getvalue()


def draw_figure(panels: Sequence[Panel], simulated: bool, title: str, columns: int = 0) -> Figure:
    with _styled():
        return _figure(panels, simulated, title, columns)


@contextmanager
def _styled() -> Iterator[None]:
    with _STYLING, mpl.rc_context(), warnings.catch_warnings():
        # A user's matplotlibrc may ask for LaTeX, which would run their labels.
        mpl.rcdefaults()
        mpl.rcParams.update(STYLE)
        # An SVG keeps text as text, so a browser shows the letters that this font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


class Layout(NamedTuple):
    """In inches. `corners` has how far each panel is from the left and from the top."""

    width: float
    height: float
    corners: list[tuple[float, float]]
    title: str


def _lay_out(panels: Sequence[Panel], simulated: bool, title: str, columns: int) -> Layout:
    """Place panels by their own margins, which takes half the time of a layout engine."""
    cell_width = max(panel.size[0] for panel in panels)
    columns = columns or columns_for(panels)
    title_lines = textwrap.wrap(title, int(TITLE_LETTERS_PER_INCH * columns * cell_width), max_lines=4)
    top, corners = _heading_inches(simulated, len(title_lines)), []
    for first in range(0, len(panels), columns):
        row = panels[first : first + columns]
        corners += [(column * cell_width, top) for column in range(len(row))]
        top += max(panel.size[1] for panel in row)
    return Layout(columns * cell_width, top, corners, "\n".join(title_lines))


def _heading_inches(simulated: bool, lines: int) -> float:
    return 0.18 * lines + 0.2 * simulated + 0.07


def _figure(panels: Sequence[Panel], simulated: bool, title: str, columns: int) -> Figure:
    width, height, corners, title = _lay_out(panels, simulated, title, columns)
    figure = NotebookFigure((width, height))
    figure.narrow = all(_fits_a_phone(panel.size[0]) for panel in panels)
    for number, (panel, (left, top)) in enumerate(zip(panels, corners, strict=True)):
        plot, bottom = panel.plot, height - top - panel.size[1]
        box = ((left + plot.left) / width, (bottom + plot.bottom) / height, plot.width / width, panel.height / height)
        _draw_panel(figure.add_axes(box, gid=f"{PART}{number}"), panel)
    corner: dict = {"x": 0.1 / width, "va": "top", "weight": "bold"}
    if simulated:
        mark: dict = {"s": "SIMULATED DATA", "color": COLOURS[0], "size": 8, "gid": f"{PART}simulated"}
        figure.text(y=1 - 0.05 / height, **mark, **corner)
    if title:
        figure.text(y=1 - _heading_inches(simulated, lines=0) / height, s=title, size=10, gid=f"{PART}title", **corner)
    return figure


def _draw_panel(axes: Axes, panel: Panel) -> None:
    plot = panel.plot
    plot.draw(axes, panel.table)
    longest = int(LETTERS_PER_INCH * (plot.width + plot.right))
    lines = panel.title.split("\n") if "\n" in panel.title else textwrap.wrap(panel.title, longest, max_lines=2)
    axes.set_title("\n".join(short(line, longest) for line in lines))
    room = plot.width + 2 * min(plot.left, plot.right)
    axes.set_xlabel(textwrap.fill(axes.get_xlabel(), int(LABEL_LETTERS_PER_INCH * room)))
    # Fixed places for the axis labels spare measuring every tick.
    axes.xaxis.set_label_coords(0.5, -plot.label_drop / panel.height)
    axes.yaxis.set_label_coords((0.25 - plot.left) / plot.width, 0.5)
