"""The plots that each MLflow run gets, drawn from the tables logged beside them."""

from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lungsig.report import class_plots
from lungsig.report.colours import COLOURS


def draw_kaplan_meier(axes: Axes, table: pd.DataFrame) -> None:
    worst_first = sorted(table.groupby("group"), key=lambda group: group[0] == "favourable")
    for (group, curve), colour in zip(worst_first, COLOURS, strict=False):
        label = f"{group} (n = {curve['at_risk'].iloc[0]})"
        axes.step(curve["years"], curve["survival"], where="post", color=colour, label=label)
        axes.fill_between(
            curve["years"], curve["low"], curve["high"], step="post", color=colour, alpha=0.15, lw=0
        )
    axes.set(xlabel="Years", ylabel="Share without the event", ylim=(0, 1.02), xlim=(0, None))
    axes.legend(frameon=False)


def draw_calibration(axes: Axes, table: pd.DataFrame) -> None:
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    axes.vlines(table["predicted"], table["low"], table["high"], color=COLOURS[1])
    axes.plot(table["predicted"], table["observed"], "o-", color=COLOURS[1])
    axes.set(xlabel="Predicted risk", ylabel="Observed risk", xlim=(0, 1), ylim=(0, 1))


PLOTS = {
    "kaplan_meier": draw_kaplan_meier,
    "calibration": draw_calibration,
    "roc": class_plots.draw_roc,
    "confusion": class_plots.draw_confusion,
    "posteriors": class_plots.draw_posteriors,
    "panel_sizes": class_plots.draw_panel_sizes,
    "tree": class_plots.draw_tree,
    "probability_by_grade": class_plots.draw_probability_by_grade,
}


def draw_run_plots(folder: Path, title: str) -> None:
    """Draw `plots.png` from whichever tables in `folder` have a plot."""
    present = [name for name in PLOTS if (folder / f"{name}.csv").exists()]
    if not present:
        return
    figure = Figure((4.5 * len(present), 4))
    figure.subplots_adjust(left=0.16 / len(present), right=0.97, bottom=0.13, top=0.9, wspace=0.25)
    figure.suptitle(title, parse_math=False)
    for name, axes in zip(present, figure.subplots(1, len(present), squeeze=False)[0], strict=True):
        PLOTS[name](axes, pd.read_csv(folder / f"{name}.csv"))
    figure.savefig(folder / "plots.png")
