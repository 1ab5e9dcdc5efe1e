"""What every gene selector shares."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from lungsig.cohort.arrays import Features, read_features


class GeneSelector(TransformerMixin, BaseEstimator, ABC, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Keep the genes that `_select` picks, and every clinical term.

    scikit-learn's `SelectorMixin` checks a DataFrame column by column, which on 20,000 genes takes longer
    than selecting them.

    Attributes
    ----------
    support_ : bool array of shape (columns,)
    table_ : DataFrame, optional
        What `_select` found out, indexed by `gene`, best first. A run logs it.
    """

    @abstractmethod
    def _select(self, features: Features, y: Any) -> np.ndarray:
        """Return the mask of the columns to keep. It may be all False."""

    def fit(self, X: Any, y: Any = None) -> Self:
        features = read_features(X)
        self.feature_names_in_, self.n_features_in_ = features.names, len(features.names)
        self.support_ = self._select(features, y) | features.clinical
        return self

    def transform(self, X: Any) -> Any:
        kept = self.get_feature_names_out()
        if isinstance(X, pd.DataFrame):
            return X[kept]
        return read_features(X, self.feature_names_in_).values[:, self.support_]

    def get_support(self, indices: bool = False) -> np.ndarray:
        check_is_fitted(self)
        return np.flatnonzero(self.support_) if indices else self.support_

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        support = self.get_support()
        return self.feature_names_in_[support]
