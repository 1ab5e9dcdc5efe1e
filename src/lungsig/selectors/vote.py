"""The recurrence paper's vote of seven rankers."""

from typing import Any

import numpy as np
import pandas as pd

from lungsig.cohort.arrays import Features, read_labels
from lungsig.learners.inner_folds import stratified_folds
from lungsig.selectors.base import GeneSelector
from lungsig.selectors.rankers import seven_rankers


def count_votes(scores: pd.DataFrame, majority_rate: float, top: int) -> pd.Series:
    """A ranker chooses a gene that beats knowing nothing and that fewer than `top` genes outscore."""
    nothing = np.where(scores.columns == "one_rule", majority_rate, 0.0)
    scores = scores.round(12)  # so that rounding errors break no tie
    return ((scores > nothing + 1e-9) & (scores.rank(method="min", ascending=False) <= top)).sum(axis=1)


class RankerVote(GeneSelector):
    """Keep the genes that at least `votes` of the seven rankers choose, which may be none.

    Parameters
    ----------
    votes : int
        How many of the seven rankers must choose a gene.
    top : int
        The most genes that one ranker chooses, but for ties.
    random_state : int, optional
        Deals the folds of the OneR ranker and, from more than 1,100 patients, draws the 1,100 whom ReliefF examines.

    Attributes
    ----------
    table_ : DataFrame indexed by `gene`
        Each ranker's score and the `votes` of the genes kept, best first.

    Examples
    --------
    >>> from lungsig.cohort.examples import class_example
    >>> X, y = class_example()
    >>> RankerVote(top=2, random_state=0).fit(X, y).get_feature_names_out().tolist()
    ['clinical:age', 'g0', 'g1']
    """

    def __init__(self, votes: int = 5, top: int = 200, random_state: int | None = None):
        self.votes = votes
        self.top = top
        self.random_state = random_state

    def _select(self, features: Features, y: Any) -> np.ndarray:
        labels = read_labels(y, len(features.values))
        genes = features.columns(~features.clinical)
        folds = stratified_folds(labels.label, 10, self.random_state)
        scores = seven_rankers(genes.values, labels, folds, self.random_state)
        scores.index = pd.Index(genes.names, name="gene")
        scores["votes"] = count_votes(scores, max(labels.prevalence, 1 - labels.prevalence), self.top)
        support = np.zeros(len(features.names), bool)
        chosen = scores["votes"] >= self.votes
        support[~features.clinical] = chosen
        self.table_ = scores[chosen].sort_values(["votes", "information_gain"], ascending=False)
        return support
