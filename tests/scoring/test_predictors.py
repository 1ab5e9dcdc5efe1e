from pathlib import Path

import numpy as np
import pytest
from references.class_cases import labelled
from scipy.special import logsumexp

from lungsig.cohort.arrays import outcome_array
from lungsig.learners.benefit_trees import BenefitBoosting, BenefitForest
from lungsig.learners.calibrated import Calibrated
from lungsig.learners.hybrid import Hybrid
from lungsig.learners.logistic import LogisticModel
from lungsig.learners.pnn import NetworkScore
from lungsig.learners.random_forest import RandomForest
from lungsig.learners.standard import Average, BoostedTrees, NaiveBayes, RadialSVM
from lungsig.registry.check_patients import check_patients
from lungsig.scoring import distances, predictors, storage
from lungsig.scoring.predict import predict

LEARNERS = {
    "linear": LogisticModel(),
    "forest": RandomForest(20, 0),
    "boosted": Calibrated(BoostedTrees(10)),
    "svm": RadialSVM(),
    "average": Average((NaiveBayes(), RandomForest(5, 0))),
    "hybrid": Hybrid(NetworkScore(population=5, generations=0, random_state=0), LogisticModel()),
    "two-arm forest": BenefitForest(trees=20, largest=2, random_state=0),
    "two-arm boosting": BenefitBoosting(10),
}


@pytest.fixture(scope="module", params=LEARNERS)
def fitted(request):
    X, label = labelled(120, genes=6)
    rng = np.random.default_rng(0)
    y = outcome_array(
        event=label == 1, years=rng.exponential(3, 120), label=label, weight=np.ones(120), treated=rng.random(120) < 0.5
    )
    return LEARNERS[request.param].fit(X, y).freeze(), X.to_numpy(np.float64)


def test_occluding_is_predicting_with_each_feature_replaced(fitted):
    predictor, features = fitted
    typical = features.mean(axis=0)
    replaced = [predictor(np.where(np.arange(len(typical)) == j, typical, features)) for j in range(-1, len(typical))]
    np.testing.assert_allclose(
        predictor.with_each_typical(features, typical), np.stack(replaced, axis=1), rtol=1e-9, atol=1e-12
    )


def test_a_feature_at_its_typical_value_changes_nothing_at_all(fitted):
    predictor, features = fitted
    assert (predictor.with_each_typical(features[:1], features[0]) == predictor(features[:1])[:, None]).all()


def test_a_patient_is_occluded_the_same_in_any_batch(fitted, monkeypatch):
    predictor, features = fitted
    monkeypatch.setattr(predictors, "WALKERS_AT_ONCE", 500)
    together = predictor.with_each_typical(features, features.mean(axis=0))
    assert (predictor.with_each_typical(features[7:8], features.mean(axis=0)) == together[7:8]).all()


def test_the_result_that_comes_with_the_replacements_is_the_plain_one_to_the_last_bit(fitted):
    predictor, features = fitted
    assert (predictor.with_each_typical(features, features.mean(axis=0))[:, 0] == predictor(features)).all()


@pytest.mark.parametrize("name", ["benefit-forest", "benefit-boosted", "stage-ifs-svm", "hybrid-pnn-cox"])
def test_a_prediction_with_its_drivers_walks_the_trees_or_kernel_once(name, monkeypatch):
    model = storage.load(Path(__file__).parents[1] / "references" / "model-format-1" / name)
    patients, passes = check_patients(model), []
    for kind, method in ((predictors.Trees, "_starts"), (distances.Distances, "_exponents")):

        def counted(self, argument, original=getattr(kind, method)):  # noqa: B008
            passes.append(self)
            return original(self, argument)

        monkeypatch.setattr(kind, method, counted)
    model.predictor(np.tile(model.typical, (len(patients), 1)))
    once = len(passes)
    assert any(predict(model, patients, "1")["drivers"])
    assert len(passes) == 2 * once > 0


def squared_distances(features, points, widths):
    return np.square((features[:, None] - points) / widths).sum(axis=2)


@pytest.mark.parametrize("width", [3.0, 0.3, 0.01])
def test_a_density_ratio_is_that_of_each_population_by_itself(width):
    rng = np.random.default_rng(0)
    points, features, widths = rng.normal(70, 1, (40, 2)), rng.normal(70, 3, (30, 2)).round(), np.full(2, width)
    populations = np.stack([rng.integers(0, 20, (5, 20)), rng.integers(20, 40, (5, 20))], axis=1)
    good, bad = logsumexp(-squared_distances(features, points, widths)[:, populations], axis=3).mean(axis=1).T
    found = distances.DensityRatio(points, widths, populations)(features)
    np.testing.assert_allclose(found, np.arcsinh(bad - good), rtol=1e-9)


def test_a_kernel_sum_is_the_plain_one_in_any_blocks_and_with_a_wild_value(monkeypatch):
    monkeypatch.setattr(distances, "VALUES_AT_ONCE", 100)
    rng = np.random.default_rng(0)
    points, features, widths = rng.normal(70, 1, (40, 5)), rng.normal(70, 1, (9, 5)), rng.uniform(1, 3, 5)
    features[-1, 0], weights, typical = 3e30, rng.normal(size=40), points.mean(axis=0)
    cases = [np.where(np.arange(5) == place, typical, features) for place in range(-1, 5)]
    plain = np.column_stack([np.exp(-squared_distances(case, points, widths)) @ weights + 1 for case in cases])
    found = distances.KernelSum(points, widths, predictors.Linear(weights, 1.0)).with_each_typical(features, typical)
    np.testing.assert_allclose(found[:-1], plain[:-1], rtol=1e-9)
    np.testing.assert_allclose(found[-1], plain[-1], atol=0.1)
