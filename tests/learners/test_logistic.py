import numpy as np
import statsmodels.api as sm
from references.class_cases import labelled

from lungsig.cohort.arrays import outcome_array
from lungsig.learners.logistic import LogisticModel


def test_coefficients_match_statsmodels():
    X, y = labelled()
    weight = 1 + np.arange(len(y)) % 4
    log_odds = LogisticModel().fit(X, outcome_array(label=y, weight=weight)).freeze().log_odds
    expected = sm.GLM(y, sm.add_constant(X), sm.families.Binomial(), var_weights=weight).fit().params
    np.testing.assert_allclose([log_odds.intercept, *log_odds.weights], expected, atol=1e-4)


def test_separated_classes_get_finite_coefficients():
    model = LogisticModel().fit([[0], [1], [2], [3]], [0, 0, 1, 1])
    np.testing.assert_allclose(model.predict_proba([[0], [3]])[:, 1], [0, 1], atol=1e-3)
