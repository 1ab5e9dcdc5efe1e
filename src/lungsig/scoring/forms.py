"""The forms that a learner freezes to."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from .frozen import Frozen


class Form(Frozen, ABC):
    """A function of a patient's features. A row's result never depends on the other rows, to the last bit."""

    @abstractmethod
    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Map features of shape (patients, features) to shape (patients,) or (patients, outputs)."""


@dataclass(frozen=True, eq=False)
class Linear(Form):
    weights: np.ndarray
    intercept: float = 0.0

    def __call__(self, features: np.ndarray) -> np.ndarray:
        # Not a matrix product: BLAS rounds a row differently according to its place in the batch.
        return np.multiply(features, self.weights, order="C").sum(axis=1) + self.intercept


@dataclass(frozen=True, eq=False)
class Trees(Form):
    """The mean of the leaves that a patient reaches, one per tree, with all trees' nodes in flat arrays.

    A patient goes to node `child` if their `feature` is at most `threshold`, and otherwise to `child + 1`.
    A leaf has `feature` -1, and its `child` is a row of `leaves`, of shape (leaves,) or (leaves, outputs).
    """

    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    child: np.ndarray
    leaves: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        visits_per_block = 2**20
        blocks = 1 + len(features) * len(self.roots) // visits_per_block
        return np.concatenate([self._average(block) for block in np.array_split(features, blocks)])

    def _average(self, features: np.ndarray) -> np.ndarray:
        nodes = np.repeat(self.roots[:, None], len(features), axis=1)
        tree, patient = np.nonzero(self.feature[nodes] >= 0)
        while len(tree):
            at = nodes[tree, patient]
            nodes[tree, patient] = at = self.child[at] + (features[patient, self.feature[at]] > self.threshold[at])
            inner = self.feature[at] >= 0
            tree, patient = tree[inner], patient[inner]
        total = np.zeros((len(features), *self.leaves.shape[1:]))
        for reached in self.child[nodes]:
            total += self.leaves[reached]
        return total / len(self.roots)
