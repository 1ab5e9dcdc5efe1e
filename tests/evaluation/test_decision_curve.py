import numpy as np
import pytest

from lungsig.evaluation.decision_curve import decision_curve


def test_false_alarms_cost_the_odds_of_the_threshold():
    risk, happened = np.array([0.9, 0.5, 0.1, 0.1, 0.7]), np.array([True, False, True, False, False])
    curve = decision_curve({"model": risk}, happened, weights=np.array([1, 2, 1, 1, 0])).set_index("threshold")
    assert curve.loc[0.2, "model"] == pytest.approx(1 / 5 - 2 / 5 * 0.25)
    assert curve.loc[0.2, "everyone"] == pytest.approx(2 / 5 - 3 / 5 * 0.25)
