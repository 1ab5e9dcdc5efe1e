"""Many patients going down many trees at once. A walker is one patient in one tree."""

from typing import NamedTuple

import numpy as np

# Setting aside the walkers that have arrived costs about as much as a step.
STEPS_AT_ONCE = 4


class Turns(NamedTuple):
    """The nodes where a feature's typical value first leaves a walker's path, in the order of the walkers."""

    walkers: np.ndarray
    features: np.ndarray
    nodes: np.ndarray


class Walk:
    """The nodes of `Trees`, with each leaf leading to itself, so that a step need not ask who has arrived.

    `values` are the patients' features, row after row, and `rows` say where each walker's begin.
    To replace features, the first row must be the typical patient's.
    """

    def __init__(self, feature: np.ndarray, threshold: np.ndarray, child: np.ndarray) -> None:
        self.is_inner, self.leaf = feature >= 0, child
        self.feature = np.maximum(feature, 0, dtype=np.intp)
        self.threshold = np.where(self.is_inner, threshold, np.inf)
        self.left = np.where(self.is_inner, child, np.arange(len(child)))

    def leaves_reached(
        self, values: np.ndarray, nodes: np.ndarray, rows: np.ndarray, replaced: np.ndarray | None = None
    ) -> np.ndarray:
        """Go down from `nodes`, each walker with the typical value of its `replaced` feature."""
        ends, walkers = nodes.copy(), np.arange(len(nodes))
        while len(going := np.flatnonzero(self.is_inner.take(nodes))):
            walkers, nodes, rows = walkers.take(going), nodes.take(going), rows.take(going)
            replaced = None if replaced is None else replaced.take(going)
            for _ in range(STEPS_AT_ONCE):
                feature = self.feature.take(nodes)
                row = rows if replaced is None else np.where(feature == replaced, 0, rows)
                nodes = self.left.take(nodes) + (values.take(row + feature) > self.threshold.take(nodes))
            ends[walkers] = nodes
        return self.leaf.take(ends)

    def leaves_and_turns(self, values: np.ndarray, nodes: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, Turns]:
        ends, walkers = nodes.copy(), np.arange(len(nodes))
        turners, turned_at = [walkers[:0]], [nodes[:0]]
        while len(going := np.flatnonzero(self.is_inner.take(nodes))):
            walkers, nodes, rows = walkers.take(going), nodes.take(going), rows.take(going)
            for _ in range(STEPS_AT_ONCE):
                feature, threshold = self.feature.take(nodes), self.threshold.take(nodes)
                right = values.take(rows + feature) > threshold
                turning = np.flatnonzero(right != (values.take(feature) > threshold))
                turners.append(walkers.take(turning))
                turned_at.append(nodes.take(turning))
                nodes = self.left.take(nodes) + right
            ends[walkers] = nodes
        return self.leaf.take(ends), self._first_turns(np.concatenate(turners), np.concatenate(turned_at))

    def _first_turns(self, walkers: np.ndarray, nodes: np.ndarray) -> Turns:
        """Keep the earliest turn of each walker and feature."""
        features = self.feature.take(nodes)
        pairs = walkers * (features.max(initial=0) + 1) + features
        # With each position in the low bits, a plain sort does a stable argsort's work in a tenth of its time.
        bits = len(pairs).bit_length()
        ordered = np.sort(pairs << bits | np.arange(len(pairs)))
        first = ordered[np.diff(ordered >> bits, prepend=-1) > 0] & (2**bits - 1)
        return Turns(walkers.take(first), features.take(first), nodes.take(first))
