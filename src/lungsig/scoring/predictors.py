"""The predictors that a learner freezes to."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .frozen import Frozen
from .tree_walk import Walk

# A walker is one patient in one tree. This many stay in the processor's cache.
WALKERS_AT_ONCE = 2**14


def in_blocks(function: Callable[[np.ndarray], np.ndarray], features: np.ndarray, rows: int) -> np.ndarray:
    """Apply `function` to about `rows` patients at a time, and to at least one."""
    blocks = np.array_split(features, max(1, len(features) // max(rows, 1)))
    return np.concatenate([function(block) for block in blocks])


class Predictor(Frozen, ABC):
    """A function of a patient's features. A row's result never depends on the other rows, to the last bit."""

    @abstractmethod
    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Map features of shape (patients, features) to shape (patients,) or (patients, outputs)."""

    @property
    def linear_part(self) -> "Linear | None":
        """The linear predictor that this one is a rising function of, if there is one."""
        return None

    def with_each_typical(self, features: np.ndarray, typical: np.ndarray) -> np.ndarray:
        """Give along the second axis the result as it is, then with each feature in turn at its `typical` value."""
        width = len(typical)
        replaced = np.eye(width + 1, width, -1, dtype=bool)

        def one_by_one(block: np.ndarray) -> np.ndarray:
            results = self(np.where(replaced, typical, block[:, None]).reshape(-1, width))
            return results.reshape(len(block), width + 1, *results.shape[1:])

        return in_blocks(one_by_one, features, 2**18 // (width + 1) ** 2)

    def remembering(self, results: np.ndarray) -> "Predictor":
        """Give a stand-in for use on the very features that gave `results`."""
        return _Remembered(results)


@dataclass(frozen=True, eq=False)
class _Remembered(Predictor):
    results: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return self.results


def _with_changes(results: np.ndarray, changes: np.ndarray) -> np.ndarray:
    return np.concatenate([results[:, None], results[:, None] + changes], axis=1)


@dataclass(frozen=True, eq=False)
class Linear(Predictor):
    weights: np.ndarray
    intercept: float = 0.0

    @property
    def linear_part(self) -> "Linear":
        return self

    def __call__(self, features: np.ndarray) -> np.ndarray:
        # Not a matrix product: BLAS rounds a row differently according to its place in the batch.
        return np.multiply(features, self.weights, order="C").sum(axis=1) + self.intercept

    def with_each_typical(self, features: np.ndarray, typical: np.ndarray) -> np.ndarray:
        return _with_changes(self(features), (typical - features) * self.weights)


@dataclass(frozen=True, eq=False)
class Trees(Predictor):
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
        total, values = np.zeros((len(features), *self.leaves.shape[1:])), features.ravel()
        for nodes, patients in self._starts(len(features)):
            self._add_leaves(self._walk.leaves_reached(values, nodes, patients * features.shape[1]), total)
        return total / len(self.roots)

    def with_each_typical(self, features: np.ndarray, typical: np.ndarray) -> np.ndarray:
        """A tree's leaf changes only from the first node on a patient's path where a typical value turns away."""
        outputs, values = self.leaves.reshape(len(self.leaves), -1), np.append(typical, features)
        total, changes = np.zeros((len(features), *self.leaves.shape[1:])), np.zeros((outputs.shape[1], features.size))
        for nodes, patients in self._starts(len(features)):
            rows = (1 + patients) * len(typical)
            reached, turns = self._walk.leaves_and_turns(values, nodes, rows)
            self._add_leaves(reached, total)
            diverted = self._walk.leaves_reached(values, turns.nodes, rows.take(turns.walkers), turns.features)
            gains = outputs.take(diverted, axis=0) - outputs.take(reached.take(turns.walkers), axis=0)
            cells = patients.take(turns.walkers) * len(typical) + turns.features
            for change, gain in zip(changes, gains.T, strict=True):
                np.add.at(change, cells, gain)
        trees = len(self.roots)
        return _with_changes(total / trees, changes.T.reshape(features.shape + self.leaves.shape[1:]) / trees)

    @cached_property
    def _walk(self) -> Walk:
        return Walk(self.feature, self.threshold, self.child)

    def _add_leaves(self, reached: np.ndarray, total: np.ndarray) -> None:
        # Tree by tree, so that a patient's sum is rounded alike in any batch.
        for of_one_tree in reached.reshape(-1, len(total)):
            total += self.leaves.take(of_one_tree, axis=0)

    def _starts(self, patients: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield, for a few trees at a time, each walker's root and patient."""
        if not patients:
            return
        step = max(1, WALKERS_AT_ONCE // patients)
        for first in range(0, len(self.roots), step):
            roots = self.roots[first : first + step].astype(np.intp)
            yield np.repeat(roots, patients), np.tile(np.arange(patients), len(roots))
