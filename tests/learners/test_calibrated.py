import numpy as np
import pytest
from references.class_cases import labelled

from lungsig.cohort.arrays import read_labels
from lungsig.learners.calibrated import Calibrated, platt_scaling, threshold_for
from lungsig.learners.standard import BoostedTrees, LinearSVM
from lungsig.scoring.composed import Logistic


@pytest.mark.parametrize(("sensitivity", "expected"), [(0.24, 0.9), (0.26, 0.7), (0.51, 0.2), (1.0, 0.2)])
def test_the_threshold_is_the_highest_expected_to_reach_the_sensitivity(sensitivity, expected):
    labels = read_labels([1, 1, 1, 0], 4)
    assert threshold_for(sensitivity, np.array([0.9, 0.7, 0.2, 0.8]), labels) == expected


def test_a_backwards_score_flattens_to_the_prevalence_and_keeps_its_order():
    score, labels = np.array([4.0, 3.0, 2.0, 1.0]), read_labels([0, 0, 0, 1], 4)
    probability = Logistic(platt_scaling(score, labels, 0.25))(score[:, None])
    np.testing.assert_allclose(probability, 0.25, atol=1e-3)
    assert (np.diff(probability) < 0).all()


@pytest.mark.parametrize("cross_fit", [True, False])
@pytest.mark.parametrize("learner", [BoostedTrees(20), LinearSVM()], ids=["overconfident", "no probabilities"])
def test_new_patients_get_the_sensitivity_and_the_risk_that_were_promised(learner, cross_fit):
    X, y = labelled(5000, effect=0.8)
    model = Calibrated(learner, 0.8, cross_fit).fit(X[:2000], y[:2000])
    X, y = X[2000:], y[2000:]
    assert model.predict(X)[y].mean() == pytest.approx(0.8, abs=0.07)
    probability = model.predict_proba(X)[:, 1]
    high = probability > np.median(probability)
    assert probability[high].mean() == pytest.approx(y[high].mean(), abs=0.05)
