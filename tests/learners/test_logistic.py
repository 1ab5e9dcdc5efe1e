import numpy as np
import statsmodels.api as sm
from references.class_cases import labelled

from lungsig.cohort.arrays import outcome_array, read_features, read_labels
from lungsig.learners.logistic import LogisticLasso, LogisticModel, fit_with_penalty


def test_coefficients_match_statsmodels():
    X, y = labelled()
    weight = 1 + np.arange(len(y)) % 4
    log_odds = LogisticModel().fit(X, outcome_array(label=y, weight=weight)).freeze().log_odds
    expected = sm.GLM(y, sm.add_constant(X), sm.families.Binomial(), var_weights=weight).fit().params
    np.testing.assert_allclose([log_odds.intercept, *log_odds.weights], expected, atol=1e-4)


def test_separated_classes_get_finite_coefficients():
    model = LogisticModel().fit([[0], [1], [2], [3]], [0, 0, 1, 1])
    np.testing.assert_allclose(model.predict_proba([[0], [3]])[:, 1], [0, 1], atol=1e-3)


def test_the_lasso_meets_the_conditions_for_its_optimum():
    X, y = labelled(150, genes=400)
    features = read_features(X)
    form = fit_with_penalty(features, read_labels(y, 150), 0.04, features.clinical)
    gradient = (y - 1 / (1 + np.exp(-form(features.values)))) @ features.values / 150
    used = (form.weights != 0) & ~features.clinical
    assert used.sum() > 10
    np.testing.assert_allclose(gradient[used], 0.04 * np.sign(form.weights[used]), atol=1e-4)
    np.testing.assert_allclose(gradient[features.clinical], 0, atol=1e-3)
    assert np.abs(gradient).max() < 0.04 + 1e-4


def test_the_lasso_finds_the_planted_genes_among_many():
    used = LogisticLasso(random_state=0).fit(*labelled(300, genes=500)).features_used_
    assert {"clinical:age", "g0", "g1"} <= set(used)
    assert len(used) < 40
