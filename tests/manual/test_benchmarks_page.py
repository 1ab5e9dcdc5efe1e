import runpy
from pathlib import Path

import pytest

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/page.py"))


def test_the_page_is_what_the_saved_rows_give():
    assert SCRIPT["PAGE"].read_text("utf-8") == SCRIPT["page"](), "Run benchmarks/page.py."


@pytest.mark.parametrize(("seconds", "text"), [(0.0061, "6.1 ms"), (0.25, "0.25 s"), (2, "2.0 s"), (9.97, "10 s")])
def test_a_time_has_two_digits_and_its_unit(seconds, text):
    assert SCRIPT["duration"](seconds) == text
