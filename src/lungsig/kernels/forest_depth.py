"""Minimal depth: how near the root a forest first splits on each feature."""

from typing import NamedTuple

import numpy as np

from lungsig.kernels.forest_growth import Nodes


class MinimalDepth(NamedTuple):
    depth: np.ndarray  # (features,), the mean over trees
    trees: np.ndarray  # (features,), how many trees split on it
    threshold: float  # the mean depth of a feature that is picked by chance


def minimal_depth(nodes: Nodes, features: int) -> MinimalDepth:
    """Count the root as 0, and give a feature that a tree doesn't use that tree's depth.

    Trees that never split say nothing, and are left out. If all are such, every depth is 0.
    """
    splits = np.flatnonzero(nodes.feature >= 0)
    if not len(splits):
        return MinimalDepth(np.zeros(features), np.zeros(features, np.int64), 0.0)
    tree = np.unique(np.searchsorted(nodes.roots, splits, side="right"), return_inverse=True)[1]
    feature, depth = nodes.feature[splits], nodes.depth[splits]
    per_level = np.zeros((tree[-1] + 1, depth.max() + 1))
    np.add.at(per_level, (tree, depth), 1)
    tree_depth = np.count_nonzero(per_level, axis=1)

    first = np.unique(tree * features + feature, return_index=True)[1]
    saved = np.bincount(feature[first], (tree_depth[tree] - depth)[first], features)
    # A mean is the sum of the chances of exceeding each level: here, of missing every split down to it.
    missed = (1 - 1 / features) ** per_level.cumsum(axis=1)
    return MinimalDepth(
        depth=(tree_depth.sum() - saved) / len(per_level),
        trees=np.bincount(feature[first], minlength=features),
        threshold=float(missed[per_level > 0].sum() / len(per_level)),
    )
