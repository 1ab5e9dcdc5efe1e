import numpy as np
import pytest
import xgboost

from lungsig.learners.flat_trees import LinkedNodes, from_linked, from_xgboost


def test_linked_nodes_may_come_in_any_order():
    nodes = LinkedNodes(
        feature=np.array([0, 1, 0, 0, 0]),
        threshold=np.array([0.0, 5.0, 0.0, 1.0, 0.0]),
        left=np.array([-1, 4, -1, 2, -1]),
        right=np.array([-1, 0, -1, 1, -1]),
        value=np.array([30.0, 0.0, 10.0, 0.0, 20.0]),
    )
    tree = from_linked(np.array([3]), nodes)
    assert tree(np.array([[1.0, 9.0], [2.0, 5.0], [2.0, 6.0]])).tolist() == [10.0, 20.0, 30.0]


@pytest.mark.parametrize("objective", ["binary:logistic", "reg:squarederror", "survival:cox"])
@pytest.mark.parametrize("settings", [{"tree_method": "hist"}, {"tree_method": "exact", "gamma": 0.5}])
def test_xgboost_margins_are_kept_even_for_values_on_a_threshold(objective, settings):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 4)).round(1)
    target = X[:, 0] + rng.normal(size=120)
    label = target > 0.5 if objective == "binary:logistic" else np.exp(target)
    booster = xgboost.train({"objective": objective, "nthread": 1, **settings}, xgboost.DMatrix(X, label), 8)
    expected = booster.predict(xgboost.DMatrix(X), output_margin=True)
    np.testing.assert_allclose(from_xgboost(booster)(X), expected, atol=1e-5)
