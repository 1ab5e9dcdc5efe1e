"""The hybrid paper's model: the network's score, fed to an ordinary regression."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from lungsig.learners.classifier import ProbabilityModel
from lungsig.learners.pnn import NetworkScore
from lungsig.scoring.composed import Columns, Stack
from lungsig.scoring.predictors import Linear, Predictor


def as_variables(terms: pd.DataFrame) -> tuple[pd.DataFrame, tuple[str, ...], Predictor]:
    """Add up each ordered category's steps, such as `grade>=poor`, which gives the paper's scale of three.

    Returns the variables, the names of those that are no indicator such as `sex=male`, and the predictor that
    makes them from the terms.
    """
    fields = np.array([term.partition(">=")[0] for term in terms.columns], object)
    names = pd.unique(fields)
    predictor = Stack(tuple(Linear((fields == name).astype(float)) for name in names), Columns(np.arange(len(names))))
    variables = pd.DataFrame(predictor(terms.to_numpy(np.float64)) if len(names) else terms, columns=names)
    return variables, tuple(name for name in names if "=" not in name), predictor


class Hybrid(ProbabilityModel):
    """Combine the numbers and ordered categories of a DataFrame into z, and fit `learner` on z and the rest.

    Parameters
    ----------
    network : NetworkScore
        Its `columns` are replaced by those whose names have no `=`, or have `>=`.
    learner : Classifier or RiskAtHorizon
        The model that takes z and the other columns.

    Attributes
    ----------
    table_ : DataFrame
        The kernel width, `sigma`, of each `variable` in z.

    Examples
    --------
    >>> from lungsig.cohort.examples import class_example
    >>> from lungsig.learners import LogisticModel, NetworkScore
    >>> X, y = class_example()
    >>> model = Hybrid(NetworkScore(random_state=0), LogisticModel()).fit(X[["clinical:age", "g0"]], y)
    >>> model.table_["variable"].tolist()
    ['clinical:age', 'g0']
    """

    def __init__(self, network: NetworkScore, learner: BaseEstimator):
        self.network = network
        self.learner = learner

    def fit(self, X: Any, y: Any) -> Self:
        values, names, _ = self._read_training(X)
        variables, graded, self.predictor_ = as_variables(pd.DataFrame(values, columns=names.astype(str)))
        network = clone(self.network).set_params(columns=graded)
        scored = network.fit_transform(variables, y)
        learner = clone(self.learner).fit(scored, y)
        used = Columns(scored.columns.get_indexer(learner.features_used_))
        for step in network.freeze(), used, learner.freeze():
            self.predictor_ = Stack((self.predictor_,), step)
        self.classes_ = learner.classes_
        self.threshold_ = learner.threshold_
        self.table_ = pd.DataFrame({"variable": graded, "sigma": network.sigmas_})
        return self

    def freeze(self) -> Predictor:
        check_is_fitted(self)
        return self.predictor_
