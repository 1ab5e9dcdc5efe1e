"""The linear ranking support vector machine for survival, after Pölsterl, Navab and Katouzian (2015)."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from scipy.optimize import minimize

from lungsig.kernels.cox_likelihood import RiskSets
from lungsig.kernels.ranking_loss import squared_hinge
from lungsig.learners.offset import Grid, LinearOffsetLearner, Training


class SurvivalSVM(LinearOffsetLearner):
    """A weighted sum of genes that puts pairs of patients in order of their events, by a margin.

    The loss is that of scikit-survival's `FastSurvivalSVM`, over pairs within strata. A margin is no log hazard, so
    the clinical model enters as one more column, which isn't penalised.

    Parameters
    ----------
    penalty : float or sequence of float
        The ridge penalties to choose from: `0.5 * penalty * weight**2` for each standardised gene, beside half the
        mean of the pairs' squared hinge losses.
    inner_folds : int
        The folds in which it is tuned and its slope is cross-fitted. docs/estimators.md has the scheme.
    random_state : int, optional
        The seed of its random draws.

    Attributes
    ----------
    features_used_ : array
        The clinical terms, then the genes in the score.
    feature_importances_ : array of shape (features used,)
        Their weights, per unit.
    clinical_coef_ : array of shape (clinical terms,)
        The log hazard ratio of each clinical term.
    slope_ : float
        The log hazard ratio per standard deviation of the score in new patients. If it is 0, no genes are used.
    cross_fitted_risk_ : array of shape (patients,)
        The training patients' predictions, each from a score learnt without them. The baseline hazard rests on these.
    best_params_ : dict
        The settings that the inner folds chose.
    tuning_ : DataFrame
        Each setting, with the `z` of its cross-fitted score beside the clinical terms.

    Examples
    --------
    >>> from lungsig.cohort.examples import survival_example
    >>> X, y = survival_example()
    >>> model = SurvivalSVM(random_state=0).fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.7
    True
    """

    _tuned: ClassVar = {"penalty": float}

    def __init__(
        self,
        penalty: float | Sequence[float] = (0.1, 1.0, 10.0, 100.0),
        *,
        inner_folds: int = 5,
        random_state: Any = None,
    ) -> None:
        self.penalty = penalty
        self.inner_folds = inner_folds
        self.random_state = random_state

    def _weights(self, training: Training, scores: np.ndarray, grid: Grid) -> np.ndarray:
        clinical = training.offset / (training.offset.std() or 1)
        columns = np.column_stack([clinical, scores])
        weights, path = np.zeros(columns.shape[1]), []
        for penalty in reversed(grid["penalty"]):
            penalties = np.append(0, np.full(scores.shape[1], penalty))
            arguments = columns, training.sets, penalties
            weights = minimize(_objective, weights, arguments, "L-BFGS-B", jac=True, options={"ftol": 1e-8}).x
            path.append(weights[1:])
        return np.array(path[::-1])


def _objective(
    weights: np.ndarray, columns: np.ndarray, sets: RiskSets, penalties: np.ndarray
) -> tuple[float, np.ndarray]:
    loss, gradient = squared_hinge(columns @ weights, sets)
    return loss + penalties @ weights**2 / 2, gradient @ columns + penalties * weights
