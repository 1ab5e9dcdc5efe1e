"""Quinlan's C4.5 with the defaults of WEKA's J48, for numeric columns and two classes."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

from lungsig.cohort.arrays import CLINICAL_PREFIX, Features, Labels
from lungsig.kernels.entropy import c45_cuts
from lungsig.learners.classifier import Classifier
from lungsig.learners.flat_trees import LinkedNodes, from_linked, split_weights
from lungsig.scoring.forms import Form

LEAF_SIZE = 2
CONFIDENCE = 0.25
_Z = NormalDist().inv_cdf(1 - CONFIDENCE)


@dataclass(frozen=True)
class Node:
    """The weight of each class that reaches a node and, unless it is a leaf, how it splits."""

    good: float
    bad: float
    feature: int = -1
    threshold: float = 0.0
    children: tuple["Node", ...] = ()  # at most `threshold`, then above it

    @property
    def risk(self) -> float:
        return self.bad / (self.good + self.bad)

    def leaves(self) -> list["Node"]:
        return [leaf for child in self.children for leaf in child.leaves()] or [self]

    def errors(self) -> float:
        return sum(min(leaf.good, leaf.bad) for leaf in self.leaves())

    def feared_errors(self) -> float:
        return sum(_upper_limit(leaf.good + leaf.bad, min(leaf.good, leaf.bad)) for leaf in self.leaves())


def _upper_limit(n: float, errors: float) -> float:
    """Give C4.5's upper confidence limit of a leaf's errors: exact at none, Wilson's from one on."""
    if n == 0:
        return 0.0
    if errors < 1:
        return (1 - errors) * n * (1 - CONFIDENCE ** (1 / n)) + errors * _wilson(n, 1.0)
    return _wilson(n, errors)


def _wilson(n: float, errors: float) -> float:
    if errors + 0.5 >= n:
        return max(n, errors)
    rate = (errors + 0.5) / n
    spread = _Z * (rate * (1 - rate) / n + _Z**2 / (4 * n**2)) ** 0.5
    return n * (rate + _Z**2 / (2 * n) + spread) / (1 + _Z**2 / n)


class _Grower:
    """Each method takes `weights` of shape (2, patients): by class, and 0 for patients outside the node."""

    def __init__(self, values: np.ndarray):
        self.columns = np.ascontiguousarray(values.T, np.float64)
        self.orders = np.argsort(self.columns, axis=1)

    def sides(self, feature: int, threshold: float, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        left = weights * (self.columns[feature] <= threshold)
        return left, weights - left

    def grow(self, weights: np.ndarray) -> Node:
        leaf = Node(*weights.sum(axis=1).tolist())
        if not leaf.errors():
            return leaf
        least = min(max((leaf.good + leaf.bad) / 20, LEAF_SIZE), 25)
        gain, ratio, midpoint = c45_cuts(self.columns, self.orders, weights[0], weights[1], float(least))
        useful = gain > 1e-6
        if not useful.any():
            return leaf
        # Gain ratio alone favours lopsided cuts, so only columns with at least the mean gain compete.
        feature = int(np.argmax(np.round(ratio, 9) * (useful & (gain >= gain[useful].mean() - 1e-3))))
        column = self.columns[feature]
        threshold = float(column[column <= midpoint[feature] + 1e-6].max())
        children = tuple(self.grow(side) for side in self.sides(feature, threshold, weights))
        node = Node(leaf.good, leaf.bad, feature, threshold, children)
        return node if node.errors() < leaf.errors() - 1e-3 else leaf

    def refill(self, node: Node, weights: np.ndarray) -> Node:
        """Send other patients down a branch."""
        sides = self.sides(node.feature, node.threshold, weights) if node.children else ()
        children = tuple(map(self.refill, node.children, sides))
        good, bad = weights.sum(axis=1).tolist()
        return Node(good, bad, node.feature, node.threshold, children)

    def prune(self, node: Node, weights: np.ndarray) -> Node:
        """From the leaves up, replace a node by a leaf or by its larger branch if that is no worse."""
        if not node.children:
            return node
        children = tuple(map(self.prune, node.children, self.sides(node.feature, node.threshold, weights)))
        node, leaf = (Node(node.good, node.bad, node.feature, node.threshold, children), Node(node.good, node.bad))
        raised = self.refill(max(reversed(children), key=lambda child: child.good + child.bad), weights)
        if leaf.feared_errors() <= min(node.feared_errors(), raised.feared_errors()) + 0.1:
            return leaf
        return self.prune(raised, weights) if raised.feared_errors() <= node.feared_errors() + 0.1 else node


def _rules(column: str, threshold: float) -> tuple[str, str]:
    """Word a split's two sides. A category's term, such as `sex=male`, is true or false."""
    term = column.removeprefix(CLINICAL_PREFIX)
    if ">=" in term:
        return term.replace(">=", " < "), term.replace(">=", " ≥ ")
    if "=" in term:
        return term.replace("=", " is not ", 1), term.replace("=", " is ", 1)
    return f"{term} ≤ {threshold:.4g}", f"{term} > {threshold:.4g}"


class C45Tree(Classifier):
    """A decision tree split by gain ratio, with two patients a leaf or more, pruned at confidence 0.25.

    Attributes
    ----------
    root_ : Node
    table_ : DataFrame
        A row for each `node`, parents first: its `parent`, the `rule` that leads to it, and its `patients`
        and their `risk`, both weighted.
    """

    @property
    def table_(self) -> pd.DataFrame:
        reached = [(self.root_, -1, "everyone")]
        for number, (node, _, _) in enumerate(reached):
            if node.children:
                rules = _rules(str(self.names_[node.feature]), node.threshold)
                reached += zip(node.children, (number, number), rules, strict=True)
        rows = [(parent, rule, node.good + node.bad, node.risk) for node, parent, rule in reached]
        return pd.DataFrame(rows, columns=["parent", "rule", "patients", "risk"]).rename_axis("node")

    def _learn(self, features: Features, labels: Labels) -> Form:
        grower, weights = _Grower(features.values[labels.rows]), labels.by_class
        self.root_, self.names_ = grower.prune(grower.grow(weights), weights), features.names
        nodes, rows = [self.root_], []
        for node in nodes:
            left = len(nodes) if node.children else -1
            rows.append((node.feature, node.threshold, left, left + 1, node.risk))
            nodes += node.children
        tree = from_linked(np.zeros(1, int), LinkedNodes(*map(np.array, zip(*rows, strict=True))))
        self.feature_importances_ = split_weights(tree, len(features.names))
        return tree
