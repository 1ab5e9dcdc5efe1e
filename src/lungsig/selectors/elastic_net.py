"""Keep the genes of a lasso or elastic-net Cox model."""

from typing import Any

import numpy as np
import pandas as pd

from lungsig.cohort.arrays import Features, read_survival
from lungsig.errors import InputError
from lungsig.learners.cox_validation import training_masks
from lungsig.learners.penalised_cox import PenalisedCox, coef_table
from lungsig.selectors.base import GeneSelector
from lungsig.stats.cox_net import CoxNet

L1_RATIO = 0.5


class LassoSeeds(GeneSelector):
    """Keep the genes that have a weight in `PenalisedCox`. There are none if they add nothing to the clinical terms.

    Its folds don't repeat an earlier screen, so after one it keeps genes freely. The learner's folds repeat both.

    Parameters
    ----------
    l1_ratio : float
        1 is the lasso. Towards 0, the elastic net keeps more of each group of correlated genes.
    inner_folds : int
        The folds that choose the penalty.
    random_state : int, optional
        The seed of its random draws.

    Attributes
    ----------
    table_, path_ : DataFrames
        Those of `PenalisedCox`.

    Examples
    --------
    >>> from lungsig.cohort.examples import survival_example
    >>> X, y = survival_example()
    >>> LassoSeeds(random_state=0).fit(X, y).table_.index[:2].tolist()
    ['g0', 'g1']
    """

    def __init__(self, l1_ratio: float = 1.0, inner_folds: int = 5, random_state: int | None = None) -> None:
        self.l1_ratio = l1_ratio
        self.inner_folds = inner_folds
        self.random_state = random_state

    def _select(self, features: Features, y: Any) -> np.ndarray:
        if not 0 < self.l1_ratio <= 1:
            raise InputError(f"l1_ratio must be above 0, which keeps every gene, and at most 1; got {self.l1_ratio}.")
        model = PenalisedCox(self.l1_ratio, inner_folds=self.inner_folds, random_state=self.random_state)
        model.fit(pd.DataFrame(features.values, columns=features.names, copy=False), y)
        self.table_, self.path_ = model.table_, model.path_
        return pd.Index(features.names).isin(model.features_used_)


class ElasticNetScreen(GeneSelector):
    """Fit the genes beside the clinical terms and any treatment in `y`, at the penalty of least deviance.

    This is the benefit paper's step. Unlike `LassoSeeds`, it keeps genes however little they gain.

    Parameters
    ----------
    folds : int or None
        The folds that choose the penalty. None leaves out one patient at a time.
    random_state : int, optional
        The seed of its random draws.

    Attributes
    ----------
    path_ : DataFrame
        Each `penalty` tried, on glmnet's scale, with its cross-validated `deviance` per patient.
    table_ : DataFrame indexed by `gene`
        The `coef` of each gene kept, at the `penalty` chosen.

    Examples
    --------
    >>> from lungsig.cohort.examples import survival_example
    >>> X, y = survival_example()
    >>> selector = ElasticNetScreen(random_state=0).fit(X, y)
    >>> selector.table_.index[:2].tolist()
    ['g0', 'g1']
    """

    def __init__(self, folds: int | None = 10, random_state: int | None = None) -> None:
        self.folds = folds
        self.random_state = random_state

    def _select(self, features: Features, y: Any) -> np.ndarray:
        if self.folds is not None and self.folds < 2:
            raise InputError(f"folds must be at least 2, or None; got {self.folds}.")
        values, names, clinical = features
        survival = read_survival(y, len(values))
        terms = values[:, clinical]
        if "treated" in y.dtype.names:
            terms = np.column_stack([terms, y["treated"]])
        net = CoxNet(terms, values[:, ~clinical], survival, L1_RATIO)
        penalty, self.path_ = net.tune(training_masks(survival, self.folds or len(values), self.random_state))
        coef = np.zeros(len(names))
        coef[~clinical] = net.fit(penalty).genes
        self.table_ = coef_table(names, coef, penalty)
        return coef != 0
