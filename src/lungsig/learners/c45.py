"""Quinlan's C4.5 with the defaults of WEKA's J48, for numeric columns and two classes."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
import pandas as pd

from lungsig.cohort.arrays import CLINICAL_PREFIX, Features, Labels
from lungsig.kernels.entropy import c45_cuts
from lungsig.learners.classifier import Classifier
from lungsig.learners.flat_trees import LinkedNodes, from_linked, split_weights
from lungsig.scoring.predictors import Predictor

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

    @cached_property
    def errors(self) -> float:
        return sum(child.errors for child in self.children) if self.children else min(self.good, self.bad)

    @cached_property
    def feared_errors(self) -> float:
        if self.children:
            return sum(child.feared_errors for child in self.children)
        return _upper_limit(self.good + self.bad, self.errors)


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
    """`rows` are a node's patients, and `orders` the same sorted by each column."""

    def __init__(self, values: np.ndarray, by_class: np.ndarray):
        self.columns = np.ascontiguousarray(values.T, np.float64)
        self.by_class = by_class
        self.orders = np.argsort(self.columns, axis=1)
        self.sorted = np.take_along_axis(self.columns, self.orders, axis=1)

    def tree(self) -> Node:
        return self.prune(self.grow(self.orders), self.orders[0])

    def leaf(self, rows: np.ndarray) -> Node:
        return Node(*self.by_class.take(rows, axis=1).sum(axis=1).tolist())

    def sides(self, feature: int, threshold: float, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        left = self.columns[feature].take(rows) <= threshold
        return rows.compress(left), rows.compress(~left)

    def grow(self, orders: np.ndarray) -> Node:
        leaf = self.leaf(orders[0])
        if not leaf.errors:
            return leaf
        least = min(max((leaf.good + leaf.bad) / 20, LEAF_SIZE), 25)
        gain, ratio, midpoint = c45_cuts(self.columns, orders, self.by_class[0], self.by_class[1], float(least))
        useful = gain > 1e-6
        if not useful.any():
            return leaf
        # Gain ratio alone favours lopsided cuts, so only columns with at least the mean gain compete.
        competing = useful & (gain >= gain[useful].mean() - 1e-3)
        feature = int(np.argmax(np.where(competing, np.round(ratio, 9), 0)))
        column = self.sorted[feature]
        threshold = float(column[column.searchsorted(midpoint[feature] + 1e-6, "right") - 1])
        sides = self.sides(feature, threshold, orders.ravel())
        children = tuple(self.grow(side.reshape(len(orders), -1)) for side in sides)
        node = Node(leaf.good, leaf.bad, feature, threshold, children)
        return node if node.errors < leaf.errors - 1e-3 else leaf

    def refill(self, node: Node, rows: np.ndarray) -> Node:
        """Send other patients down a branch."""
        if not node.children:
            return self.leaf(rows)
        left, right = map(self.refill, node.children, self.sides(node.feature, node.threshold, rows))
        return Node(left.good + right.good, left.bad + right.bad, node.feature, node.threshold, (left, right))

    def prune(self, node: Node, rows: np.ndarray) -> Node:
        """From the leaves up, replace a node by a leaf or by its larger branch if that is no worse."""
        if not node.children:
            return node
        children = tuple(map(self.prune, node.children, self.sides(node.feature, node.threshold, rows)))
        leaf = Node(node.good, node.bad)
        node = Node(node.good, node.bad, node.feature, node.threshold, children)
        raised = self.refill(max(reversed(children), key=lambda child: round(child.good + child.bad, 9)), rows)
        if leaf.feared_errors <= min(node.feared_errors, raised.feared_errors) + 0.1:
            return leaf
        return self.prune(raised, rows) if raised.feared_errors <= node.feared_errors + 0.1 else node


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
        The pruned tree.
    table_ : DataFrame
        A row for each `node`, parents first: its `parent`, the `rule` that leads to it, and its `patients`
        and their `risk`, both weighted.
    feature_importances_ : array of shape (columns,)
        The number of splits on each column, with 100 for the most.

    Examples
    --------
    >>> from lungsig.cohort.examples import class_example
    >>> X, y = class_example()
    >>> model = C45Tree().fit(X, y)
    >>> model.table_["rule"][:3].tolist()
    ['everyone', 'g0 ≤ 0.1274', 'g0 > 0.1274']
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

    def _learn(self, features: Features, labels: Labels) -> Predictor:
        self.root_ = _Grower(features.values[labels.rows], labels.by_class).tree()
        self.names_ = features.names
        nodes, rows = [self.root_], []
        for node in nodes:
            left = len(nodes) if node.children else -1
            rows.append((node.feature, node.threshold, left, left + 1, node.risk))
            nodes += node.children
        tree = from_linked(np.zeros(1, int), LinkedNodes(*map(np.array, zip(*rows, strict=True))))
        self.feature_importances_ = split_weights(tree, len(features.names))
        return tree
