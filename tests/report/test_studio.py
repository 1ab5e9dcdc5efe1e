import io
import os
import time
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import psutil
import pytest
from PIL import Image

from lungsig.cache import Cache
from lungsig.report import canvas
from lungsig.report.canvas import Panel, order_files, order_for_report, render
from lungsig.report.plots import BARS, FOREST
from lungsig.report.studio import Studio, open_studio

PNG = {"png": 50}


def bars(*weights):
    return Panel(BARS, pd.DataFrame({"gene": [f"G{weight}" for weight in weights], "weight": weights}))


def texts(svg):
    return {element.text for element in ElementTree.fromstring(svg).iterfind(".//{*}text")}


@pytest.fixture
def helped():
    """A studio whose helper has started, and that helper."""
    before, studio = psutil.Process().children(), Studio(helpers=1)
    studio.start_helpers()
    (helper,) = set(psutil.Process().children()) - set(before)
    yield studio, helper
    studio.close()
    assert not helper.is_running()


def by_helper(studio, draw, folder):
    """Order `draw`, and collect nothing until the helper has gone on to the order after it."""
    collect, deadline = studio.order(draw), time.monotonic() + 120
    studio.order(partial(os.mkdir, folder))
    while not folder.exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return collect


def test_a_helper_draws_the_same_and_neither_its_errors_nor_its_death_lose_a_figure(helped, tmp_path):
    studio, helper = helped
    draw = partial(render, [bars(1, 2).settled()], True, PNG | {"svg": 72})
    assert by_helper(studio, os.getpid, tmp_path / "first")() == helper.pid
    assert by_helper(studio, draw, tmp_path / "second")() == draw()
    with pytest.raises(ZeroDivisionError):
        by_helper(studio, partial(divmod, 1, 0), tmp_path / "third")()
    helper.kill()
    assert [collect() for collect in [studio.order(draw), studio.order(draw)]] == [draw(), draw()]


def test_a_figure_is_drawn_again_only_if_something_in_it_has_changed(tmp_path, monkeypatch):
    drawn, figure = [], canvas._figure
    monkeypatch.setattr(canvas, "_figure", lambda *arguments: drawn.append(1) or figure(*arguments))
    with open_studio(Cache(tmp_path)):
        first = order_files([bars(1, 2)], False, PNG)()
        assert order_files([bars(1, 2)], False, PNG)() == first and len(drawn) == 1
        changes = [([bars(1, 3)], False, PNG), ([bars(1, 2)], True, PNG), ([bars(1, 2)], False, PNG, "A title")]
        assert all(order_files(*changed)() != first for changed in changes)


def test_a_panels_picture_has_its_own_words_and_all_that_they_refer_to():
    rows = [pd.DataFrame({"metric": "auc", "label": [name], "value": 0.7, "low": 0.6, "high": 0.8}) for name in "ab"]
    panels = [Panel(FOREST, table, title) for table, title in zip(rows, ['<g id="part-1">', "</defs>"], strict=True)]
    files, pictures = order_for_report(panels, True, "The whole", 2)()
    assert "The whole" in texts(files["svg"])
    for panel, picture in zip(panels, pictures, strict=True):
        assert texts(picture.svg) == texts(render([panel], True, {"svg": 72})["svg"])
        root = ElementTree.fromstring(picture.svg)
        used = {use.get("{http://www.w3.org/1999/xlink}href")[1:] for use in root.iterfind(".//{*}use")}
        assert used and used <= {element.get("id") for element in root.iter()}


@pytest.mark.parametrize("weights", [(1, 2, -3), (1e-9, 2e-9)])
def test_a_figure_is_saved_as_matplotlib_would_save_it(weights):
    files = render([bars(*weights)], True, {"png": 100, "svg": 100})
    with canvas._styled():
        figure = canvas.draw_figure([bars(*weights)], True, "")
        figure.savefig(png := io.BytesIO(), format="png", dpi=100)
        figure.savefig(svg := io.BytesIO(), format="svg")
    assert texts(files["svg"]) == texts(svg.getvalue())
    ours, theirs = (np.asarray(Image.open(file).convert("L"), int) for file in (io.BytesIO(files["png"]), png))
    assert (np.abs(ours[: len(theirs)] - theirs) > 128).mean() < 0.002
