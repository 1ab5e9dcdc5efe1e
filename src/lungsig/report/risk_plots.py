"""Plots of how well predicted risks match what happened."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, MaxNLocator
from matplotlib.transforms import offset_copy

from lungsig.engine.wording import metric_name
from lungsig.report.canvas import short
from lungsig.report.colours import COLOURS, GREY, LINES, MARKERS

# Each group's place among the colours and lines. Any other is the group that should fare worst, and comes first.
GROUP_STYLES = {"low": 1, "favourable": 1, "followed": 1, "middle": 2}
# In points: from the axis to the numbers at risk, and between their rows.
AT_RISK_TOP, AT_RISK_ROW = 41, 11
# As shares of the patients, on the vertical axis.
NOTE_ROW, CENSORING_TICK = 0.07, 0.013
SLIVERS = 200
# The axis ends when no group has this many left, or one long survivor would take up most of it.
FEWEST_DRAWN = 5


def draw_kaplan_meier(
    axes: Axes, table: pd.DataFrame, notes: Sequence[str] = (), legend_title: str | None = None
) -> None:
    """Draw the curves with their bands and censoring marks, and beneath them how many patients are still followed.

    A table that counts `competing` events is drawn as cumulative incidence.
    """
    if rising := "competing" in table:
        table = table.assign(survival=1 - table["survival"], low=1 - table["high"], high=1 - table["low"])
    end = table["years"][table["at_risk"] >= min(FEWEST_DRAWN, table["at_risk"].max() // 2)].max() or 1
    ticks = np.array(MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(0, end))
    ticks = ticks[ticks <= end]
    groups = sorted(table.groupby("group"), key=lambda group: -GROUP_STYLES.get(str(group[0]), 3))
    _below(axes, 0, -0.06 * end, "Number at risk", ha="left")
    for row, (group, curve) in enumerate(groups, 1):
        style, label = GROUP_STYLES.get(str(group), 0), str(group).replace("_", " ")
        colour, steps = COLOURS[style], _visible_steps(curve, end)
        years = steps["years"].to_numpy()
        axes.step(years, steps["survival"].to_numpy(), where="post", color=colour, ls=LINES[style], lw=1.2, label=label)
        axes.fill_between(years, steps["low"], steps["high"], step="post", color=colour, alpha=0.12, lw=0)
        _mark_censoring(axes, _last_in_each_sliver(curve[censored(curve) > 0], end, SLIVERS // 2), colour)
        for tick, count in zip(ticks, at_risk(curve, ticks), strict=True):
            _below(axes, row, tick, str(count), color=colour, ha="center")
        _below(axes, row, -0.08 * end, label, color=colour, ha="right")
    # The notes stand above the curves, where none can cross them.
    top = 1.02 + NOTE_ROW * len(notes)
    axes.xaxis.set_major_locator(FixedLocator(ticks.tolist()))
    axes.yaxis.set_major_locator(FixedLocator([0, 0.25, 0.5, 0.75, 1]))
    axes.set(xlim=(-0.06 * end, 1.04 * end), xlabel="Years")
    axes.set(ylim=(0, top), ylabel="Cumulative incidence" if rising else "Probability of no event")
    axes.spines["left"].set_bounds(0, 1)
    if notes:
        axes.text(0, 1, "\n".join(notes), transform=axes.transAxes, va="top", size=7.5)
    place: dict = {"loc": "upper left" if rising else "lower left", "bbox_to_anchor": (0, 0, 1, 1 / top)}
    axes.legend(**place, borderaxespad=0.2, title=legend_title, title_fontsize=8)


def _mark_censoring(axes: Axes, rows: pd.DataFrame, colour: str) -> None:
    """Draw the ticks as one broken line, since a marker for each would double the file."""
    heights = rows["survival"].to_numpy()[:, None] + [-CENSORING_TICK, CENSORING_TICK, np.nan]
    axes.plot(rows["years"].to_numpy().repeat(3), heights.ravel(), color=colour, linewidth=0.6)


def _below(axes: Axes, row: int, years: float, text: str, ha: str, color: str = "black") -> None:
    drop = AT_RISK_TOP + AT_RISK_ROW * row
    place = offset_copy(axes.get_xaxis_transform(), axes.get_figure(root=True), y=-drop, units="points")
    axes.text(years, 0, text, transform=place, size=7.5, va="center", ha=ha, color=color)


def censored(curve: pd.DataFrame) -> pd.Series:
    """Count the patients whose follow-up ends at each time without any event."""
    leaving = curve["at_risk"] - curve["at_risk"].shift(-1, fill_value=0)
    return leaving - curve.filter(["events", "competing"]).sum(axis=1)


def _visible_steps(curve: pd.DataFrame, end: float) -> pd.DataFrame:
    return pd.concat([curve.head(1), _last_in_each_sliver(curve[curve["events"] > 0], end), curve.tail(1)])


def _last_in_each_sliver(rows: pd.DataFrame, end: float, slivers: int = SLIVERS) -> pd.DataFrame:
    """Thin out a curve's rows, so that a figure's size doesn't grow with its patients."""
    return rows[~(rows["years"] * slivers // end).duplicated(keep="last")]


def at_risk(curve: pd.DataFrame, years: np.ndarray) -> np.ndarray:
    return np.append(curve["at_risk"], 0)[curve["years"].searchsorted(years)]


def draw_calibration(axes: Axes, table: pd.DataFrame) -> None:
    by = f" by {table['years'].iloc[0]:g} years" if "years" in table else ""
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    cohorts = table.groupby("cohort", sort=False) if "cohort" in table else [("", table)]
    for (cohort, points), colour, marker in zip(cohorts, cycle(COLOURS[1:]), cycle(MARKERS)):
        axes.vlines(points["predicted"], points["low"], points["high"], color=colour)
        axes.plot(points["predicted"], points["observed"], marker=marker, color=colour, label=short(cohort, 20))
    if len(cohorts) > 1:
        axes.legend(loc="upper left")
    axes.set(xlabel=f"Predicted risk{by}", ylabel=f"Observed risk{by}", xlim=(0, 1), ylim=(0, 1.02))


def draw_decision_curve(axes: Axes, table: pd.DataFrame, names: Sequence[str] = ("model", "baseline")) -> None:
    """`names` label the columns `model` and, if there is one, `baseline`."""
    thresholds, top = table["threshold"], max(0.05, table["everyone"].max())
    axes.axhline(0, color="black", linewidth=0.8, label="act on nobody")
    axes.plot(thresholds, table["everyone"], color=GREY, linestyle=":", label="act on everyone")
    for column, name, colour, line in zip(table.filter(["model", "baseline"]), names, COLOURS, LINES, strict=False):
        axes.plot(thresholds, table[column], color=colour, linestyle=line, label=short(name, 24))
    axes.set(xlabel="Risk at which one would act", ylabel="Net benefit per patient")
    axes.set(xlim=(0, thresholds.max()), ylim=(-0.15 * top, 1.25 * top))
    axes.legend(loc="upper right")


def draw_random_sets(axes: Axes, table: pd.DataFrame) -> None:
    """`table` has the random sets' figure first, and the signature's as `own`."""
    metric = table.columns[0]
    counts, edges = np.histogram(table[metric].dropna(), 25)
    axes.stairs(counts, edges, fill=True, color=COLOURS[5], label="random gene sets")
    axes.vlines(table["own"].iloc[0], 0, counts.max(), color=COLOURS[0], linewidth=2, label="this signature")
    axes.set(xlabel=metric_name(metric), ylabel="Gene sets", ylim=(0, 1.3 * max(1, counts.max())))
    axes.legend(loc="upper left", ncols=2)
