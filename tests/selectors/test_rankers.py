import numpy as np
import pytest
from references.class_cases import weka_case
from scipy.stats import mannwhitneyu, norm

from lungsig.cohort.arrays import outcome_array, read_labels
from lungsig.selectors import rankers
from lungsig.selectors.rankers import RELIEF_INSTANCES, relief, seven_rankers
from lungsig.stats.two_sample import wilcoxon_z

# WEKA's other three evaluators ignore weights, in whole or in part.
WEIGHTED_IN_WEKA = ["information_gain", "gain_ratio", "chi_square", "filtered"]


@pytest.mark.parametrize("name", ["plain", "tied", "weighted"])
def test_scores_match_weka(name):
    X, y, expected = weka_case(name)
    scores = seven_rankers(X, read_labels(y, len(y)), np.array(expected["folds"]))
    scores["one_rule"] *= 100
    for ranker in WEIGHTED_IN_WEKA if name == "weighted" else expected["scores"]:
        np.testing.assert_allclose(scores[ranker], expected["scores"][ranker], atol=1e-7, err_msg=ranker)


def test_one_rule_counts_each_patient_by_their_weight():
    labels = read_labels(outcome_array(label=[0, 1] * 10, weight=[1, 3] * 10), 20)
    assert seven_rankers(np.ones((20, 1)), labels, np.arange(20) // 2)["one_rule"][0] == pytest.approx(0.75)


def test_relief_weighs_patients_and_their_neighbours():
    labels = read_labels(outcome_array(label=[0, 0, 1], weight=[1, 3, 4]), 3)
    misses, hits = 1 * 1.0 + 3 * 0.5 + 4 * (1.0 + 3 * 0.5) / 4, 1 * 0.5 + 3 * 0.5
    assert relief(np.array([[0.0], [1.0], [2.0]]), labels) == pytest.approx((misses - hits) / 8)


def test_relief_draws_its_instances_only_from_a_large_cohort(monkeypatch):
    random = np.random.default_rng(0)
    values = random.normal(size=(2 * RELIEF_INSTANCES, 6))
    label = values[:, 0] * values[:, 1] > 0
    few = values[:RELIEF_INSTANCES], read_labels(label[:RELIEF_INSTANCES], RELIEF_INSTANCES)
    np.testing.assert_array_equal(relief(*few, random_state=0), relief(*few, random_state=1))

    drawn = relief(values, read_labels(label, len(label)), random_state=0)
    monkeypatch.setattr(rankers, "RELIEF_INSTANCES", len(label))
    of_everyone = relief(values, read_labels(label, len(label)))
    assert 0 < np.abs(drawn - of_everyone).max() < 0.1 * of_everyone.max()


def test_wilcoxon_matches_scipy_with_ties():
    X, y, _ = weka_case("tied")
    X, late = np.delete(X, 5, axis=1), y["label"] == 1
    expected = mannwhitneyu(X[late], X[~late], use_continuity=False).pvalue
    np.testing.assert_allclose(2 * norm.sf(np.abs(wilcoxon_z(X, read_labels(y, len(y))))), expected)


def test_weighted_wilcoxon_keeps_its_error_rate():
    rng = np.random.default_rng(0)
    labels = read_labels(outcome_array(label=np.arange(100) < 30, weight=rng.exponential(size=100)), 100)
    assert wilcoxon_z(rng.normal(size=(100, 3000)), labels).std() == pytest.approx(1, abs=0.05)
