import numpy as np
import pandas as pd
import pytest

from lungsig.cohort.where import matches
from lungsig.errors import InputError

CLINICAL = pd.DataFrame(
    {
        "stage": ["I", "I", "III", np.nan],
        "substage": ["IA", "IB", "IIIA", np.nan],
        "age": [50.0, 72.0, np.nan, 60.0],
        "site": ["MI", "HLM", "MI", "MI"],
    }
)


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("stage == 'I'", [0, 1]),
        ("stage == 'Stage 1a'", [0]),
        ("stage != 'I'", [2]),
        ("not stage == 'I'", [2]),
        ("stage >= 'II'", [2]),
        ("stage in ['I', 3] and age < 70", [0]),
        ("site not in ['mi'] or age <= 50", [0, 1]),
    ],
)
def test_conditions_compare_cleaned_values_and_skip_missing_ones(condition, rows):
    assert np.flatnonzero(matches(CLINICAL, condition)).tolist() == rows


@pytest.mark.parametrize(
    ("condition", "advice"),
    [
        ("stge == 'I'", "no column stge"),
        ("stage == 'V'", "not one of"),
        ("stage = 'I'", "For example"),
        ("stage == I", "quoted text"),
        ("age.sum() > 3", "For example"),
        ("age > print(1)", "For example"),
    ],
)
def test_anything_else_is_refused_and_never_run(condition, advice, capsys):
    with pytest.raises(InputError, match=advice):
        matches(CLINICAL, condition)
    assert not capsys.readouterr().out
