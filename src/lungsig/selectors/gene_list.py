"""A gene list that was fixed beforehand."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from lungsig.cohort.arrays import Features
from lungsig.selectors.base import GeneSelector


class GeneList(GeneSelector):
    """Keep those of `genes` that `X` has.

    Parameters
    ----------
    genes : sequence of str
        The names of the columns to keep.

    Attributes
    ----------
    support_ : bool array of shape (columns,)
        Whether each column is kept.

    Examples
    --------
    >>> from lungsig.cohort.examples import survival_example
    >>> X, y = survival_example()
    >>> GeneList(["g3", "DKK1"]).fit_transform(X).columns.tolist()
    ['clinical:age', 'g3']
    """

    def __init__(self, genes: Sequence[str] = ()) -> None:
        self.genes = genes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags

    def _select(self, features: Features, y: Any) -> np.ndarray:
        return pd.Index(features.names).isin(self.genes)
