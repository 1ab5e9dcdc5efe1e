"""The stage paper's selection: a Wilcoxon ranking, then the best of its prefixes."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from lungsig.cohort.arrays import Features, Labels, read_labels
from lungsig.learners.classifier import Classifier
from lungsig.learners.inner_folds import validation_split
from lungsig.selectors.base import GeneSelector
from lungsig.stats.two_sample import wilcoxon_z


def rank_genes(features: Features, labels: Labels) -> tuple[np.ndarray, pd.DataFrame]:
    """Give the columns of the genes that vary, best first, and their tests. Ties keep the columns' order."""
    z = wilcoxon_z(features.values, labels)
    order = np.argsort(-np.abs(z), kind="stable")
    order = order[~features.clinical[order] & (z[order] != 0)]
    table = {"z": z[order], "p": 2 * norm.sf(np.abs(z[order]))}
    return order, pd.DataFrame(table, pd.Index(features.names[order], name="gene"))


class WilcoxonRanking(GeneSelector):
    """Keep the `top` genes by the rank-sum test, which leaves out the validation patients of `y`.

    Later steps can then choose a panel size and a threshold on patients that no gene was picked for.

    Parameters
    ----------
    top : int
        How many genes to keep.

    Attributes
    ----------
    table_ : DataFrame indexed by `gene`
        `z` and `p` of the genes kept, best first.

    Examples
    --------
    >>> from lungsig.cohort.examples import class_example
    >>> X, y = class_example()
    >>> WilcoxonRanking(top=2).fit(X, y).get_feature_names_out().tolist()
    ['clinical:age', 'g0', 'g1']
    """

    def __init__(self, top: int = 500):
        self.top = top

    def _select(self, features: Features, y: Any) -> np.ndarray:
        fitting, _ = validation_split(read_labels(y, len(features.values)))
        order, table = rank_genes(features, fitting)
        self.table_ = table.head(self.top)
        return np.isin(np.arange(len(features.names)), order[: self.top])


class IncrementalSelection(GeneSelector):
    """Keep as many of the best-ranked genes as give `learner` its highest AUC on the validation fifth.

    Parameters
    ----------
    learner : Classifier
        The classifier that judges each number of genes.
    sizes : int
        How many panel sizes to try, spaced evenly on a log scale. Neighbouring sizes differ by far less
        than the validation AUC's noise, so trying them all buys little.

    Attributes
    ----------
    table_ : DataFrame
        The validation `auc` of each `size`. The smallest of the best sizes wins.

    Examples
    --------
    >>> from lungsig.cohort.examples import class_example
    >>> from lungsig.learners import NaiveBayes
    >>> X, y = class_example()
    >>> selector = IncrementalSelection(NaiveBayes(), sizes=3).fit(X, y)
    >>> selector.table_["size"].tolist()
    [5, 10, 20]
    """

    def __init__(self, learner: Classifier, sizes: int = 10):
        self.learner = learner
        self.sizes = sizes

    def _select(self, features: Features, y: Any) -> np.ndarray:
        fitting, validation = validation_split(read_labels(y, len(features.values)))
        order, _ = rank_genes(features, fitting)
        sizes = spaced_sizes(len(order), self.sizes)
        masks = [np.isin(np.arange(len(features.names)), order[:size]) for size in sizes]
        aucs = []
        for mask in masks:
            panel = features.columns(mask | features.clinical)
            probability = clone(self.learner).learn(panel, fitting)(panel.values[validation.rows])
            aucs.append(roc_auc_score(validation.label, probability, sample_weight=validation.weight))
        self.table_ = pd.DataFrame({"size": sizes, "auc": aucs})
        return masks[np.argmax(aucs)]


def spaced_sizes(genes: int, count: int) -> np.ndarray:
    """Spread up to `count` sizes from five genes to all of them."""
    return np.unique(np.geomspace(genes, min(5, genes), count).round().astype(int) if genes else 0)
