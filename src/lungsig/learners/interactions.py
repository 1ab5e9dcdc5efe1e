"""Cox models in which chemotherapy's effect depends on the patient. `y` has a boolean field `treated`."""

from abc import abstractmethod
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from lungsig.cohort.arrays import Features, Survival, read_survival
from lungsig.errors import InputError
from lungsig.learners.base import Learner
from lungsig.learners.survival import Baseline, curves_or_functions, harrell_c
from lungsig.scoring.arms import Interactions
from lungsig.scoring.predictors import Predictor
from lungsig.stats.cox import CoxFit, fit_cox

# Expects a hazard ratio between 1/7 and 7, which matters only when an arm has hardly an event.
TREATMENT_PENALTY = 1.0


def read_treated(y: Any) -> np.ndarray:
    treated = _treated_field(y)
    if treated.all() or not treated.any():
        raise InputError("y has patients of one arm only. Give both treated and untreated patients.")
    return treated


def _treated_field(y: Any) -> np.ndarray:
    y = np.asarray(y)
    if "treated" not in (y.dtype.names or ()) or y.dtype["treated"] != np.bool_:
        raise InputError(f"y must have a boolean field `treated`, after the event and time; got dtype {y.dtype}.")
    return y["treated"]


def modified(centred: np.ndarray, treated: np.ndarray) -> np.ndarray:
    """Return Tian's modified covariates: centred columns, times +1/2 if treated and -1/2 if not."""
    return centred * (treated[:, None] - 0.5).astype(centred.dtype)


def with_interactions(centred: np.ndarray, treated: np.ndarray) -> np.ndarray:
    """Return the columns, then the treatment, then their products: the order of `Interactions`' weights."""
    return np.column_stack([centred, treated - 0.5, modified(centred, treated)])


def fit_interactions(centred: np.ndarray, survival: Survival, treated: np.ndarray, penalty: np.ndarray) -> CoxFit:
    """Fit `with_interactions`, with a ridge `penalty` on each product. A redundant term has a covariance of 0."""
    penalties = np.concatenate([np.zeros(len(penalty)), [TREATMENT_PENALTY], penalty])
    fit = fit_cox(with_interactions(centred, treated), survival, penalties)
    return fit._replace(covariance=np.nan_to_num(fit.covariance))


def square_root(covariance: np.ndarray) -> np.ndarray:
    """Return the rows whose `rows.T @ rows` is `covariance`."""
    variances, directions = np.linalg.eigh(covariance)
    return (directions * np.sqrt(np.maximum(variances, 0))).T[variances > 1e-12]


class TwoArmLearner(Learner):
    """Predicts a patient's risk under observation and under chemotherapy.

    Attributes
    ----------
    unique_times_ : array
        The training patients' distinct times, rising.
    """

    @abstractmethod
    def _fit(self, features: Features, survival: Survival, treated: np.ndarray) -> Predictor:
        """Return a predictor whose result has the arms as its second axis."""

    def fit(self, X: Any, y: Any) -> Self:
        features = self._read_training(X)
        survival = read_survival(y, len(features.values))
        if not survival.event.any():
            raise InputError("y has no events, so no effect can be estimated. Check how events are coded.")
        treated = read_treated(y)
        self.predictor_ = self._fit(features, survival, treated)
        if isinstance(self.predictor_, Interactions):
            self.feature_importances_ = self.predictor_.effect[1:]
        self.unique_times_ = np.unique(survival.time)
        self._keep_baseline(features.values, survival, treated)
        return self

    def freeze(self) -> Predictor:
        check_is_fitted(self)
        return self.predictor_

    def predict(self, X: Any) -> np.ndarray:
        """Return the risk under chemotherapy less the risk without it: the lower, the more it helps."""
        return np.diff(_risks(self._run_form(X)), axis=1)[:, 0]

    def predict_survival_function(
        self, X: Any, times: Any = None, *, treated: Any, return_array: bool = False
    ) -> np.ndarray:
        """Give survival as `SurvivalModel` does, in the arm `treated`: one boolean, or one for each patient."""
        values = self._read_new(X)
        treated = np.asarray(treated)
        if treated.dtype != bool or treated.shape not in ((), (len(values),)):
            raise InputError(f"treated must be True, False, or one of those for each of the {len(values)} patients.")
        curves_at = partial(self._survival, values, np.broadcast_to(treated, len(values)))
        return curves_or_functions(curves_at, self.unique_times_, times, return_array)

    def score(self, X: Any, y: Any) -> float:
        """Return Harrell's C of each patient's risk in the arm that they were in.

        This judges the model of survival. It doesn't tell whether treating by `predict` does any good.
        """
        values = self._read_new(X)
        read_survival(y, len(values))
        return harrell_c(self._risk_in_arm(values, _treated_field(y)), y)

    def _risk_in_arm(self, values: np.ndarray, treated: np.ndarray) -> np.ndarray:
        risks = _risks(self.predictor_(values[:, self.used_positions()].astype(np.float64)))
        return np.where(treated, risks[:, 1], risks[:, 0])

    def _keep_baseline(self, values: np.ndarray, survival: Survival, treated: np.ndarray) -> None:
        self._baseline = Baseline(self._risk_in_arm(values, treated), survival)

    def _survival(self, values: np.ndarray, treated: np.ndarray, times: np.ndarray) -> np.ndarray:
        return np.exp(-self._baseline.cumulative_hazard(self._risk_in_arm(values, treated), times))


def _risks(outputs: np.ndarray) -> np.ndarray:
    """Return shape (patients, 2). A predictor with several outputs for an arm has the risk first."""
    return outputs[:, :, 0] if outputs.ndim == 3 else outputs


class InteractionCox(TwoArmLearner):
    """A Cox model of a few columns, the treatment, and their products.

    Parameters
    ----------
    penalty : float
        The ridge penalty on a product, per standard deviation of its column. The default expects one
        standard deviation to change the log hazard ratio by about 0.2.

    Attributes
    ----------
    predictor_ : Interactions
        The fitted model, in the form that is stored and served.
    feature_importances_ : array of shape (features used,)
        How much a unit of each changes chemotherapy's log hazard ratio.

    Examples
    --------
    >>> from lungsig.cohort.examples import trial_example
    >>> X, y = trial_example()
    >>> model = InteractionCox().fit(X, y)
    >>> X.columns[model.feature_importances_.argmin()]
    'g2'
    >>> model.predict_survival_function(X, times=[1, 5], treated=True).shape
    (300, 2)
    """

    def __init__(self, penalty: float = 25.0) -> None:
        self.penalty = penalty

    def _fit(self, features: Features, survival: Survival, treated: np.ndarray) -> Interactions:
        values = features.values.astype(np.float64)
        width = len(features.names)
        centre = values.mean(axis=0)
        fit = fit_interactions(values - centre, survival, treated, self.penalty * values.var(axis=0))
        return Interactions(centre, fit.coef[:width], fit.coef[width:], square_root(fit.covariance[width:, width:]))


class ConstantEffect(TwoArmLearner):
    """A Cox model with one hazard ratio for all, which supplies the figures beside a fixed rule.

    Parameters
    ----------
    treats : bool or tuple of str
        Whom the rule treats: everybody, nobody or the stages listed.

    Attributes
    ----------
    predictor_ : Interactions
        The fitted model, in the form that is stored and served.

    Examples
    --------
    >>> from lungsig.cohort.examples import trial_example
    >>> X, y = trial_example()
    >>> model = ConstantEffect().fit(X, y)
    >>> model.predict(X[:3]).round(2).tolist()
    [0.2, 0.2, 0.2]
    """

    def __init__(self, treats: bool | tuple[str, ...] = False) -> None:
        self.treats = treats

    def _fit(self, features: Features, survival: Survival, treated: np.ndarray) -> Interactions:
        values = features.values.astype(np.float64)
        zeros = np.zeros(len(features.names))
        fit = fit_cox(np.column_stack([values, treated]), survival, np.append(zeros, TREATMENT_PENALTY))
        error = np.append(np.sqrt(fit.covariance[-1, -1]), zeros)
        return Interactions(values.mean(axis=0), fit.coef[:-1], np.append(fit.coef[-1], zeros), error[None])
