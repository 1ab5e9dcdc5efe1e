import numpy as np
import pytest
from references.class_cases import WEKA, labelled, weka_case
from scipy.special import expit
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from xgboost import XGBClassifier

from lungsig.cohort.arrays import outcome_array
from lungsig.learners.standard import BoostedTrees, LinearSVM, NaiveBayes, RadialSVM


def test_naive_bayes_matches_scikit_learn():
    X, y = labelled()
    weight = 1 + np.arange(len(y)) % 4
    ours = NaiveBayes().fit(X, outcome_array(label=y, weight=weight))
    expected = GaussianNB(var_smoothing=0).fit(X, y, weight).predict_proba(X)
    np.testing.assert_allclose(ours.predict_proba(X), expected, atol=1e-10)


@pytest.mark.parametrize("name", WEKA)
def test_the_linear_svm_classifies_as_smo_does(name):
    X, y, expected = weka_case(name)
    assert LinearSVM().fit(X, y).predict(X).tolist() == expected["smo"]


def test_the_radial_svm_keeps_scikit_learns_decision_value():
    X, y = labelled()
    standardised = (X - X.mean()) / X.std()
    expected = expit(SVC().fit(standardised, y).decision_function(standardised))
    np.testing.assert_allclose(RadialSVM().fit(X, y).predict_proba(X)[:, 1], expected, atol=1e-3)


def test_boosted_trees_match_xgboosts_default_classifier_and_its_split_counts():
    X, y = labelled()
    ours, theirs = BoostedTrees().fit(X, y), XGBClassifier(n_jobs=1, importance_type="weight").fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-5)
    splits = theirs.feature_importances_
    np.testing.assert_allclose(ours.feature_importances_, 100 * splits / splits.max(), rtol=1e-5)
