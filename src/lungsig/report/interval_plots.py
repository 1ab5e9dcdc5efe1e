"""Plots of estimates with their intervals, a row each."""

from collections.abc import Iterable
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from lungsig.engine.wording import metric_name, p_value, ratio_text
from lungsig.report.canvas import is_narrow, short
from lungsig.report.colours import COLOURS, GREY, MARKERS

PROTOCOLS = {
    "nested": COLOURS[1],
    "left-out": COLOURS[1],
    "external": COLOURS[2],
    "contaminated": COLOURS[3],
    "published": COLOURS[0],
}
CHANCE = {
    "c_index": 0.5,
    "auc": 0.5,
    "hazard_ratio_per_sd": 1,
    "adjusted_hazard_ratio": 1,
    "adjusted_benefit_ratio": 1,
    "calibration_slope": 1,
    "calibration_ratio": 1,
}
# A forest of hazard ratios reaches from 1/16 to 16 at most.
WIDEST_LOG2 = 4
# On a phone a row's words stand above its mark, by this share of a row.
ABOVE = 0.43
# In points, between the axis and a row's name.
LABEL_GAP = 3.5


def label_rows(axes: Axes, labels: Iterable[object], longest: int = 30) -> None:
    """Name the rows 0, 1, ... from the top down."""
    names = [short(label, longest) for label in labels]
    # As plain text, since a tick takes five times as long to make and draw.
    beside = offset_copy(axes.get_yaxis_transform(), axes.get_figure(root=True), x=-LABEL_GAP, units="points")
    for row, name in enumerate(names):
        axes.text(0, row, name, transform=beside, size=8, ha="right", va="center_baseline")
    axes.set(yticks=[], ylim=(len(names) - 0.5, -0.5))


def label_above_rows(axes: Axes, labels: Iterable[object], figures: Iterable[str] = (), longest: int = 30) -> None:
    """As `label_rows`, for a phone: over each row stand its name at the left and its figures at the right."""
    names = [short(label, longest) for label in labels]
    # The white ground keeps the line of no effect out of the words.
    ground = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
    words: dict = {"transform": axes.get_yaxis_transform(), "va": "center", "bbox": ground}
    for row, name in enumerate(names):
        axes.text(0, row - ABOVE, name, size=8, **words)
    for row, text in enumerate(figures):
        axes.text(1, row - ABOVE, text, size=7.5, ha="right", **words)
    borders = np.arange(1, len(names)) - 0.68
    axes.hlines(borders, 0, 1, transform=axes.get_yaxis_transform(), color="#e4e4e4", linewidth=0.6, zorder=0)
    axes.set(yticks=[], ylim=(len(names) - 0.68, -0.68))
    axes.spines["left"].set_visible(False)


def draw_leaderboard(axes: Axes, table: pd.DataFrame) -> None:
    """`table` has one metric, with a row for each variant, protocol and cohort, in the order to show."""
    variants = table["variant"].unique()
    table = table.dropna(subset="value")
    among = table.groupby("variant")["value"]
    height = pd.Index(variants).get_indexer(table["variant"]) + 0.8 * (
        (among.cumcount() + 0.5) / among.transform("size") - 0.5
    )
    shapes = dict(zip(table["cohort"].unique(), cycle(MARKERS)))
    for (protocol, cohort), rows in table.groupby(["protocol", "cohort"], sort=False):
        colour, honest = PROTOCOLS[protocol], protocol in ("nested", "left-out", "external")
        axes.hlines(height[rows.index], rows["low"], rows["high"], color=colour, linewidth=1.2)
        marks: dict = {"marker": shapes[cohort], "color": colour, "markerfacecolor": colour if honest else "white"}
        axes.plot(rows["value"], height[rows.index], linestyle="", label=short(f"{protocol}, {cohort}", 36), **marks)
    for row in range(0, len(variants), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f2f2f2", linewidth=0, zorder=0)
    label_rows(axes, variants, 24)
    _scale(axes, table["metric"].iloc[0])
    spacing: dict = {"borderaxespad": 0, "columnspacing": 0.5, "handletextpad": 0}
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=1 if is_narrow(axes) else 2, **spacing)


def draw_forest(axes: Axes, table: pd.DataFrame) -> None:
    """`table` has one metric, with a `label` for each row. A `pooled` row is a diamond."""
    metric, rows = table["metric"].iloc[0], np.arange(len(table))
    pooled = table.get("pooled", pd.Series(False, table.index)).to_numpy(bool)
    separate = ~(pooled | table.get("prediction", pd.Series(False, table.index)).to_numpy(bool))
    single = table[separate]
    axes.hlines(rows[separate], single["low"], single["high"], color=COLOURS[1])
    axes.plot(single["value"], rows[separate], "s", color=COLOURS[1])
    if "prediction" in table:
        ranges = table["prediction"].to_numpy(bool)
        axes.hlines(rows[ranges], table["low"][ranges], table["high"][ranges], color=COLOURS[0], linestyle=":")
    form = "+z.3f" if "gain" in metric else ".3f"
    figures = []
    for row, (value, low, high) in enumerate(table[["value", "low", "high"]].to_numpy()):
        if pooled[row]:
            axes.fill([low, value, high, value], row + np.array([0, 0.25, 0, -0.25]), color=COLOURS[0])
        figures.append(f"{value:{form}} ({low:{form}}, {high:{form}})" if np.isfinite(value) else "")
    if is_narrow(axes):
        label_above_rows(axes, table["label"], figures)
    else:
        label_rows(axes, table["label"])
        for row, text in enumerate(figures):
            axes.text(1.03, row, text, transform=axes.get_yaxis_transform(), va="center", size=7.5)
    _scale(axes, metric)


def draw_hazard_ratios(axes: Axes, table: pd.DataFrame) -> None:
    """Draw one Cox analysis, with a `term` for each row, on a log scale. An arrow marks an interval that runs off."""
    rows = np.arange(len(table))
    ratio, low, high = np.log2(table[["hazard_ratio", "low", "high"]].to_numpy(float)).T
    first = np.clip(np.floor(np.nanmin([-1, *low])), -WIDEST_LOG2, 0)
    last = np.clip(np.ceil(np.nanmax([1, *high])), 0, WIDEST_LOG2)
    axes.axvline(0, color=GREY, linestyle=":", linewidth=1)
    axes.hlines(rows, low, high, color=COLOURS[1], linewidth=1.2)
    axes.plot(ratio, rows, "s", color=COLOURS[1])
    for end, beyond, arrow in (first, low < first, "<"), (last, high > last, ">"):
        if beyond.any():
            axes.plot(np.full(beyond.sum(), end), rows[beyond], arrow, color=COLOURS[1], clip_on=False)
    _label_hazard_ratios(axes, table)
    ticks = np.arange(first, last + 1)
    ticks = ticks[ticks % 2 == 0] if len(ticks) > 6 else ticks
    axes.set_xticks(ticks, [f"{2**tick:.2g}" for tick in ticks])
    axes.set(xlim=(first, last), xlabel="Hazard ratio")


def _label_hazard_ratios(axes: Axes, table: pd.DataFrame) -> None:
    ratios = [ratio_text(*ends) for ends in table[["hazard_ratio", "low", "high"]].to_numpy(float)]
    p_values = [p_value(p) for p in table["p"]]
    if is_narrow(axes):
        tests = [p and f", p = {p}".replace("= <", "< ") for p in p_values]
        figures = [ratio + test for ratio, test in zip(ratios, tests, strict=True)]
        label_above_rows(axes, table["term"], figures, longest=29)
        return
    beside: dict = {"transform": axes.get_yaxis_transform(), "va": "center", "size": 8}
    for row, (term, ratio, p) in enumerate(zip(table["term"], ratios, p_values, strict=True)):
        axes.text(-1.05, row, short(term, 29), **beside)
        axes.text(1.08, row, ratio, **beside)
        axes.text(2.12, row, p, ha="right", **beside)
    heading: dict = {"transform": axes.transAxes, "va": "bottom", "size": 8, "weight": "bold"}
    axes.text(1.08, 1, "HR (95% CI)", **heading)
    axes.text(2.12, 1, "p", ha="right", **heading)
    axes.set(ylim=(len(table) - 0.5, -0.5), yticks=[])
    axes.spines["left"].set_visible(False)


def _scale(axes: Axes, metric: str) -> None:
    axes.axvline(CHANCE.get(metric, 0), color=GREY, linestyle=":", linewidth=1)
    axes.xaxis.set_major_locator(MaxNLocator(4 if is_narrow(axes) else 5, steps=[1, 2, 5, 10]))
    axes.set_xlabel(metric_name(metric))
