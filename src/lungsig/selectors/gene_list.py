"""A gene list that was fixed beforehand."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from lungsig.cohort.arrays import Features
from lungsig.selectors.base import GeneSelector


class GeneList(GeneSelector):
    """Keep those of `genes` that `X` has."""

    def __init__(self, genes: Sequence[str] = ()) -> None:
        self.genes = genes

    def _select(self, features: Features, y: Any) -> np.ndarray:
        return pd.Index(features.names).isin(self.genes)
