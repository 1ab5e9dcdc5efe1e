"""The plots that each MLflow run gets, drawn from the tables logged beside them."""

import json
import logging
from pathlib import Path

from lungsig.report.canvas import Panel, render
from lungsig.report.comparisons import leaderboard_panels
from lungsig.report.logged import read_tables
from lungsig.report.plots import OF_THE_PATIENTS, PLOTS

log = logging.getLogger(__name__)


def draw_run_plots(folder: Path, title: str) -> None:
    """Draw `plots.png`: a study's leaderboard, or whichever tables in `folder` have a plot."""
    try:
        if (folder / "results.json").exists():
            panels = leaderboard_panels(json.loads((folder / "results.json").read_bytes()))
        else:
            tables = read_tables(folder, [name for name in PLOTS if name not in OF_THE_PATIENTS])
            panels = [Panel(PLOTS[name], table) for name, table in tables.items() if len(table)]
        if panels:
            # A long title may be cut off before its mark.
            simulated = "(simulated)" in title
            (folder / "plots.png").write_bytes(render(panels, simulated, {"png": 100}, title)["png"])
    except Exception as error:
        # The run is being logged, and is worth more than its picture.
        log.debug("A plot failed", exc_info=error)
        log.warning("There is no plot for %s (%s: %s).", title, type(error).__name__, error)
