import os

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


@pytest.mark.parametrize("name", ["read-only/out.csv", "absent/out.csv", "file/out.csv", "folder"])
def test_a_file_that_cannot_be_written_is_called_by_its_own_name(tmp_path, name):
    (tmp_path / "read-only").mkdir(0o500)
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    if name.startswith("read-only") and os.access(tmp_path / "read-only", os.W_OK):
        pytest.skip("This user may write anywhere")
    with pytest.raises(OSError) as refusal:
        write_csv(pd.DataFrame({"risk": [1.0]}), tmp_path / name)
    assert refusal.value.filename == str(tmp_path / name)
    assert "partial" not in str(refusal.value)
    assert not list(tmp_path.rglob("*.partial"))
