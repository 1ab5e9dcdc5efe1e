import numpy as np
import pytest
import statsmodels.api as sm
from references.class_cases import labelled
from sklearn.metrics import roc_auc_score

from lungsig.cohort.arrays import read_labels
from lungsig.learners.logistic_panel import LogisticPanel, logistic_score_test


def test_score_tests_match_statsmodels():
    X, y = labelled()
    terms, genes = X.to_numpy()[:, :1], X.to_numpy()[:, 1:]
    null = sm.GLM(y, sm.add_constant(terms), sm.families.Binomial()).fit()
    expected = [np.ravel(null.score_test(exog_extra=gene[:, None])[0])[0] for gene in genes.T]
    z = logistic_score_test(genes, read_labels(y, len(y)), terms)
    np.testing.assert_allclose(z**2, expected, rtol=1e-3)
    assert z[0] > 0 > z[1]


def test_a_gene_that_repeats_a_term_or_is_constant_adds_nothing():
    X, y = labelled()
    age = X.to_numpy()[:, :1]
    assert logistic_score_test(np.hstack([age, 0 * age]), read_labels(y, len(y)), age).tolist() == [0, 0]


def test_new_patients_get_the_sensitivity_and_the_risk_that_were_promised():
    X, y = labelled(3000, genes=100)
    panel = LogisticPanel(10, sensitivity=0.7, random_state=0).fit(X[:600], y[:600])
    probability, y = panel.predict_proba(X[600:])[:, 1], y[600:]
    assert roc_auc_score(y, probability) > 0.85
    assert probability.mean() == pytest.approx(y.mean(), abs=0.04)
    assert (probability[y] >= panel.threshold_).mean() == pytest.approx(0.7, abs=0.06)
