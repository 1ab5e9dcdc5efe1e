"""Seed genes by their minimal depth in a survival forest."""

from typing import Any

import numpy as np
import pandas as pd

from lungsig.cohort.arrays import Features, read_survival
from lungsig.kernels.forest_depth import minimal_depth
from lungsig.kernels.forest_growth import grow_blocks, join, sort_sample
from lungsig.selectors.base import GeneSelector


class MinimalDepthSeeds(GeneSelector):
    """Keep the genes that a survival forest splits on at least as near the root as chance would.

    The forest is `SurvivalForest`'s, with its defaults, on the genes alone. With far more genes than a tree
    has nodes, a split or two is enough, and about a third of the genes pass even if none matters: this is a
    coarse screen, not a test.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    random_state : int or RandomState, optional
        The seed of its random draws.
    n_jobs : int
        Threads, or -1 for all. The result doesn't depend on it.

    Attributes
    ----------
    table_ : DataFrame indexed by `gene`, shallowest first
        `depth` is the mean minimal depth, `trees` the number of trees that split on the gene, and `kept`
        whether it passed.
    threshold_ : float
        The mean minimal depth of a gene that is picked by chance, in trees of the same shapes.

    Examples
    --------
    >>> from lungsig.cohort.examples import survival_example
    >>> X, y = survival_example()
    >>> selector = MinimalDepthSeeds(200, random_state=0).fit(X, y)
    >>> selector.table_.index[:2].tolist()
    ['g0', 'g1']
    """

    def __init__(self, n_estimators: int = 1000, random_state: Any = None, n_jobs: int | None = 1) -> None:
        self.n_estimators = n_estimators
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _select(self, features: Features, y: Any) -> np.ndarray:
        genes = ~features.clinical
        sample = sort_sample(features.values, read_survival(y, len(features.values)), np.flatnonzero(genes))
        blocks = grow_blocks(sample, lambda nodes, *_: nodes, self.n_estimators, self.random_state, self.n_jobs)
        depth, trees, self.threshold_ = minimal_depth(join(list(blocks)), len(sample.columns))
        table = pd.DataFrame({"depth": depth, "trees": trees}, pd.Index(features.names[genes], name="gene"))
        keep = np.zeros_like(genes)
        keep[genes] = (depth <= self.threshold_) & (trees > 0)
        self.table_ = table.assign(kept=keep[genes]).sort_values("depth", kind="stable")
        return keep
