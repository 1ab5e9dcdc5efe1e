import json
from pathlib import Path

import numpy as np
import pytest

from lungsig.kernels.forest_depth import minimal_depth
from lungsig.kernels.forest_growth import Nodes

# Gene 0, then genes 1 and 0; a tree that never splits; gene 2 alone.
NODES = Nodes(
    roots=np.array([0, 7, 8]),
    feature=np.array([0, 1, 0, -1, -1, -1, -1, -1, 2, -1, -1]),
    depth=np.array([0, 1, 1, 2, 2, 2, 2, 0, 0, 1, 1]),
    threshold=None,
    child=None,
)


def test_depth_is_that_of_the_first_split_or_else_of_the_tree():
    result = minimal_depth(NODES, 4)
    assert result.depth.tolist() == [(0 + 1) / 2, (1 + 1) / 2, (2 + 0) / 2, (2 + 1) / 2]
    assert result.trees.tolist() == [1, 1, 1, 0]


def test_the_threshold_is_the_mean_depth_of_a_gene_picked_by_chance():
    q = 3 / 4
    first_tree, last_tree = 1 * q * (1 - q**2) + 2 * q**3, 1 * q
    assert minimal_depth(NODES, 4).threshold == pytest.approx((first_tree + last_tree) / 2)


def test_on_randomforestsrcs_trees_depths_and_threshold_are_its_own():
    reference = json.loads((Path(__file__).parents[1] / "references" / "forest_depth.json").read_text())
    feature, depth, waiting = np.array(reference["feature"]), [], []
    for gene in feature:
        depth.append(waiting.pop() if waiting else 0)
        waiting += [depth[-1] + 1] * 2 * int(gene >= 0)
    depth = np.array(depth)
    by_level = np.lexsort((depth, np.cumsum(depth == 0)))
    result = minimal_depth(Nodes(np.flatnonzero(depth == 0), feature[by_level], None, None, depth[by_level]), 12)
    np.testing.assert_allclose(result.depth, reference["depth"])
    assert result.threshold == pytest.approx(reference["threshold"])
