"""Breiman's random forest for two classes."""

import numpy as np

from lungsig.cohort.arrays import Features, Labels
from lungsig.kernels.gini_trees import grow_gini_trees, shared_ranks
from lungsig.learners.classifier import Classifier
from lungsig.learners.flat_trees import LinkedNodes, from_linked, split_weights
from lungsig.scoring.predictors import Predictor


class RandomForest(Classifier):
    """scikit-learn's default forest: Gini, the square root of the columns tried at a node, pure leaves.

    Patients are drawn in proportion to their weight. The searches fit thousands of small forests, on which
    scikit-learn's own spends most of its time in Python, holding the GIL.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    random_state : int, optional
        The seed of its random draws.

    Attributes
    ----------
    feature_importances_ : array of shape (columns,)
        The number of splits on each column, with 100 for the most.

    Examples
    --------
    >>> from lungsig.cohort.examples import class_example
    >>> X, y = class_example()
    >>> model = RandomForest(random_state=0).fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.6
    True
    """

    def __init__(self, n_estimators: int = 100, random_state: int | None = None):
        self.n_estimators = n_estimators
        self.random_state = random_state

    def _learn(self, features: Features, labels: Labels) -> Predictor:
        rng = np.random.default_rng(self.random_state)
        columns = np.ascontiguousarray(features.values[labels.rows].T, np.float64)
        orders = np.argsort(columns, axis=1)
        ordered = np.take_along_axis(columns, orders, axis=1)
        counts = rng.multinomial(len(labels.rows), labels.weight / labels.weight.sum(), self.n_estimators)
        feature, threshold, left, share = grow_gini_trees(
            shared_ranks(orders, ordered),
            ordered,
            labels.label,
            counts.astype(np.float64),
            int(np.sqrt(len(columns))),
            int(rng.integers(2**31)),
        )
        trees = from_linked(np.arange(self.n_estimators), LinkedNodes(feature, threshold, left, left + 1, share))
        self.feature_importances_ = split_weights(trees, len(columns))
        return trees
