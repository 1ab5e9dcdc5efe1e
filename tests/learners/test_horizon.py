import numpy as np
import pandas as pd
import pytest

from lungsig.cohort.arrays import outcome_array
from lungsig.learners.cox import Cox
from lungsig.learners.horizon import RiskAtHorizon


def test_risks_by_the_horizon_are_those_of_the_true_hazards():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"clinical:age": rng.normal(65, 10, 3000)})
    hazard = 0.1 * np.exp(0.07 * (X["clinical:age"] - 65))
    years = rng.exponential(1 / hazard)
    y = outcome_array(event=years > 0, years=years, label=years <= 5, weight=np.ones(3000))
    risk = RiskAtHorizon(Cox()).fit(X, y).predict_proba(X)[:, 1]
    np.testing.assert_allclose(risk, 1 - np.exp(-5 * hazard), atol=0.04)
    assert risk.mean() == pytest.approx(y["label"].mean())
