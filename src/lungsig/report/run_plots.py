"""The plots of one part of a record, for its MLflow run or a notebook."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from lungsig.engine.record import StudyRecord, VariantRecord
from lungsig.evaluation.estimates import Evaluation
from lungsig.report.canvas import Panel, draw_figure, order_files
from lungsig.report.comparisons import across_cohorts, cohort_panels, leaderboard_panels
from lungsig.report.exhibits import exhibits_of
from lungsig.report.grid import grid_panels
from lungsig.report.held_out import CutOff
from lungsig.report.plots import OF_THE_PATIENTS, PLOTS
from lungsig.report.sheet import with_outcome
from lungsig.report.studio import current_studio

if TYPE_CHECKING:
    from lungsig.registry.runs import Draw

log = logging.getLogger(__name__)


def draw_run_plots(record: StudyRecord, variant: VariantRecord | None, evaluation: Evaluation | None) -> bytes | None:
    """Draw a PNG of the leaderboard, or of whichever tables of a variant or of its evaluation have a plot."""
    return _order(record, variant, evaluation)()


def run_plots_ahead(record: StudyRecord) -> "Draw":
    """Order all of a record's plots, so that they are drawn while it is logged, and return its `draw_run_plots`."""
    # No sooner, or they would take a core from the folds. The report follows, so they will be needed.
    current_studio().start_helpers()
    ordered = {
        _place(variant, evaluation): _order(record, variant, evaluation)
        for variant in record.variants.values()
        if variant.finished
        for evaluation in (None, *variant.evaluations)
    }
    ordered[_place(None, None)] = _order(record, None, None)
    return lambda _, variant, evaluation: ordered[_place(variant, evaluation)]()


def _place(variant: VariantRecord | None, evaluation: Evaluation | None) -> tuple[str, str, str]:
    name = variant.name if variant else ""
    return (name, evaluation.protocol, evaluation.cohort) if evaluation else (name, "", "")


def _order(
    record: StudyRecord, variant: VariantRecord | None, evaluation: Evaluation | None
) -> Callable[[], bytes | None]:
    title, files = f"{record.study} on {record.cohort}", None
    if variant:
        title = f"{variant.name}, {evaluation.label}" if evaluation else f"{variant.name}, fitted on {record.cohort}"
    with _dispensable(title):
        if source := evaluation or variant:
            drawn = [name for name in PLOTS if name not in OF_THE_PATIENTS and len(source.tables.get(name, ()))]
            panels = [Panel(PLOTS[name], source.tables[name]) for name in drawn]
        else:
            panels = grid_panels(record) or leaderboard_panels(record)
        files = order_files(panels, record.simulated, {"png": 100}, title) if panels else None

    def collect() -> bytes | None:
        with _dispensable(title):
            return files()["png"] if files else None
        return None

    return collect


@contextmanager
def _dispensable(title: str) -> Iterator[None]:
    """The run is being logged, and is worth more than its picture."""
    try:
        yield
    except Exception as error:
        log.debug("A plot failed", exc_info=error)
        log.warning("There is no plot for %s (%s: %s).", title, type(error).__name__, error)


def variant_figures(record: StudyRecord, variant: VariantRecord, cut_off: CutOff) -> dict[str, Figure]:
    """Draw the leaderboard, and each kind of plot that a variant has, by name."""
    figures = {"leaderboard": draw_figure(leaderboard_panels(record), record.simulated, f"Study of {record.cohort}")}
    if grid := grid_panels(record):
        figures["grid"] = draw_figure(grid, record.simulated, f"Study of {record.cohort}")
    sources = {"all training patients": variant.tables}
    sources |= {evaluation.label: evaluation.tables for evaluation in variant.held_out}
    panels = {
        name: [Panel(plot, tables[name], label) for label, tables in sources.items() if len(tables.get(name, ()))]
        for name, plot in PLOTS.items()
    }
    panels["cohorts"] = cohort_panels(across_cohorts(record, variant))
    title = f"{variant.name}, trained on {record.cohort}"
    figures |= {name: draw_figure(drawn, record.simulated, title) for name, drawn in panels.items() if drawn}
    for name, exhibit in exhibits_of(record, variant, cut_off).figures.items():
        heading = with_outcome(title, record.outcome)
        figures[name] = draw_figure(exhibit.panels, record.simulated, heading, exhibit.columns)
    return figures
