import pandas as pd
import pytest
from matplotlib.figure import Figure

from lungsig.report import class_plots


@pytest.fixture
def axes():
    return Figure().subplots()


def test_a_confusion_matrix_has_actual_rows_and_predicted_columns(axes):
    cells = {"actual": ["low", "low", "high", "high"], "predicted": ["low", "high"] * 2, "patients": [5, 6, 7, 8]}
    class_plots.draw_confusion(axes, pd.DataFrame(cells))
    assert {text.get_text(): text.get_position() for text in axes.texts}["6"] == (1, 0)
    assert [label.get_text() for label in axes.get_yticklabels()] == ["low", "high"]


def test_a_deep_tree_is_cut_off_with_a_mark(axes):
    parents = [-1, 0, 0, 2, 2, 4, 4, 6, 6]
    table = pd.DataFrame({"node": range(9), "parent": parents, "rule": list("abcdefghi"), "patients": 10, "risk": 0.5})
    class_plots.draw_tree(axes, table)
    texts = sorted(text.get_text() for text in axes.texts)
    assert [text[0] for text in texts] == list("abcdefg")
    assert texts[-2:] == ["f\n50% of 10", "g\n50% of 10 …"]
