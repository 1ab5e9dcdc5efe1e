import pandas as pd
import pytest

from lungsig.spreadsheet import write_csv


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    table = pd.DataFrame({"=x": [-1.5, None], "note": ["@cmd", None]}, pd.Index(["=SUM(A1)", "007"], name="patient"))
    write_csv(table, tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines == ['"patient","\'=x","note"', '"\'=SUM(A1)",-1.5,"\'@cmd"', '"007",,']
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]


@pytest.mark.parametrize("dtype", ["category", "string[python]", "string[pyarrow]"])
def test_text_stays_text_however_pandas_holds_it(tmp_path, dtype):
    write_csv(pd.DataFrame({"site": ["=1+1", "Oslo"]}, dtype=dtype), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines() == ['"site"', '"\'=1+1"', '"Oslo"']
