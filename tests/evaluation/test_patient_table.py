import numpy as np
import pandas as pd
import pytest
from lifelines import KaplanMeierFitter

from lungsig.evaluation.patient_table import follow_up_quartiles, patient_table


def test_categories_are_counted_in_their_own_order_with_the_gaps():
    clinical = pd.DataFrame({"stage": ["III", "III", "I", np.nan], "age": [50.0, 60, 70, 80]})
    table = patient_table(clinical, [], "os")
    assert table.query("variable == 'stage'")[["level", "patients"]].values.tolist() == [
        ["I", 1],
        ["III", 2],
        ["not recorded", 1],
    ]
    assert table.query("variable == 'age'")["median"].item() == 65


def test_a_covariate_that_tells_patients_apart_is_not_listed():
    table = patient_table(pd.DataFrame({"sample": [f"S{number}" for number in range(20)]}), ["sample"], "os")
    assert list(table["variable"]) == ["patients"]


def test_follow_up_is_the_reverse_kaplan_meier_median():
    rng = np.random.default_rng(0)
    years, event = rng.exponential(4, 101), rng.random(101) < 0.5
    expected = KaplanMeierFitter().fit(years, ~event).median_survival_time_
    assert follow_up_quartiles(years, event)["median"] == pytest.approx(expected)
    assert expected > np.median(years)
