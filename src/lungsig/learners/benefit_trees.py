"""Tree ensembles that take the treatment as one more feature, and predict with it set each way."""

from dataclasses import replace
from math import ceil

import numpy as np
import pandas as pd
import xgboost

from lungsig.cohort.arrays import Features, Survival, outcome_array
from lungsig.learners.cox_validation import training_masks
from lungsig.learners.flat_trees import from_xgboost
from lungsig.learners.interactions import TwoArmLearner
from lungsig.learners.survival_forest import SurvivalForest
from lungsig.scoring.arms import EachArm
from lungsig.scoring.benefit import outlook

TREE_COUNTS = 10
TOP = 20
BOOSTING = {
    "objective": "survival:cox",
    "max_depth": 3,
    "eta": 0.05,
    "subsample": 0.7,
    "min_child_weight": 3,
    "max_bin": 32,
    "nthread": 1,
}
PATIENCE = 30


class BenefitForest(TwoArmLearner):
    """A survival forest of bootstrap samples. Its node size, cuts and trees are tuned in turn, by out-of-bag error.

    Parameters
    ----------
    years : tuple of float
        Where survival curves are read. They include 1, 3, 5 and the horizon.
    horizon : float
        The years up to which mean survival is counted.
    trees : int
        The most trees. Each tenth of it is tried, and one tenth is used to tune the rest.
    largest : int
        Node sizes and numbers of cuts are tried from 1 to this.
    random_state : int, optional
        The seed of its random draws.

    Attributes
    ----------
    forest_ : SurvivalForest
        The tuned forest, with the treatment as its last column.
    tables_ : dict of DataFrames
        `forest_tuning` has the out-of-bag `error` at each `value` of each `setting`. `forest_importance` has
        the top 20 of the variables and the treatment, by the rise in that error when one is permuted.

    Examples
    --------
    >>> from lungsig.cohort.examples import trial_example
    >>> X, y = trial_example()
    >>> model = BenefitForest(trees=100, largest=2, random_state=0).fit(X, y)
    >>> helped = model.predict(X) < 0
    >>> print(X["g2"][helped].mean() > X["g2"][~helped].mean())
    True
    """

    def __init__(
        self,
        years: tuple[float, ...] = (1.0, 2.0, 3.0, 4.0, 5.0),
        horizon: float = 5.0,
        trees: int = 1000,
        largest: int = 10,
        random_state: int | None = None,
    ) -> None:
        self.years = years
        self.horizon = horizon
        self.trees = trees
        self.largest = largest
        self.random_state = random_state

    def _fit(self, features: Features, survival: Survival, treated: np.ndarray) -> EachArm:
        values = np.column_stack([features.values, treated])
        y = outcome_array(event=survival.event, time=survival.time, stratum=survival.strata)
        tenth = ceil(self.trees / TREE_COUNTS)
        errors = {}
        forest = SurvivalForest(tenth, cuts=self.largest, bootstrap=True, random_state=self.random_state)
        for setting in ("node_size", "cuts"):
            tried = range(1, self.largest + 1)
            errors[setting] = pd.Series({x: forest.set_params(**{setting: x}).fit(values, y).oob_error_ for x in tried})
            forest.set_params(**{setting: _best(errors[setting])})
        by_trees = forest.set_params(n_estimators=self.trees).fit(values, y).oob_errors_
        errors["trees"] = by_trees[~(np.ceil(by_trees.index / tenth)).duplicated(keep="last")]
        forest.set_params(n_estimators=_best(errors["trees"]), importance=True).fit(values, y)

        rises = np.asarray(forest.feature_importances_)
        self.feature_importances_ = rises[:-1]
        tuning = pd.concat(errors, names=["setting", "value"]).to_frame("error")
        tuning["chosen"] = [value == _best(errors[setting]) for setting, value in tuning.index]
        importance = pd.DataFrame({"importance": rises}, pd.Index([*features.names, "chemo"], name="variable"))
        self.tables_ = {"forest_tuning": tuning, "forest_importance": importance.nlargest(TOP, "importance")}

        # An outlook is linear in the curve, so leaves can hold it in place of the whole curve.
        predictor = forest.freeze(self.years)
        leaves = outlook(predictor.leaves[:, 0], predictor.leaves[:, 1:], np.array(self.years), self.horizon)
        self.forest_ = forest
        return EachArm(replace(predictor, leaves=leaves))

    def _keep_baseline(self, values: np.ndarray, survival: Survival, treated: np.ndarray) -> None:
        """The forest's leaves hold their own curves."""

    def _survival(self, values: np.ndarray, treated: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self.forest_.predict_survival_function(np.column_stack([values, treated]), times)


def _best(errors: pd.Series) -> int:
    """Return the value with the lowest error, and the largest of equals."""
    return int(errors.fillna(1)[::-1].idxmin())


class BenefitBoosting(TwoArmLearner):
    """xgboost's Cox model. The number of rounds, at most `rounds`, is the best on a held-out fifth.

    Parameters
    ----------
    rounds : int
        The most trees.
    random_state : int
        The seed of its random draws.

    Attributes
    ----------
    feature_importances_ : array of shape (columns,)
        The total gain of the splits on each column.

    Examples
    --------
    >>> from lungsig.cohort.examples import trial_example
    >>> X, y = trial_example()
    >>> model = BenefitBoosting().fit(X, y)
    >>> helped = model.predict(X) < 0
    >>> print(X["g2"][helped].mean() > X["g2"][~helped].mean())
    True
    """

    def __init__(self, rounds: int = 500, random_state: int = 0) -> None:
        self.rounds = rounds
        self.random_state = random_state

    def _fit(self, features: Features, survival: Survival, treated: np.ndarray) -> EachArm:
        values = np.column_stack([features.values, treated])
        signed = np.where(survival.event, survival.time, -survival.time)  # as xgboost marks the censored
        inside = training_masks(survival, 5, self.random_state)[0]
        parameters = BOOSTING | {"seed": self.random_state}
        fitted, held, whole = (
            xgboost.DMatrix(values[rows], signed[rows], nthread=1) for rows in (inside, ~inside, slice(None))
        )
        trial = xgboost.train(
            parameters, fitted, self.rounds, evals=[(held, "held")], early_stopping_rounds=PATIENCE, verbose_eval=False
        )
        booster = xgboost.train(parameters, whole, trial.best_iteration + 1)
        gains = booster.get_score(importance_type="total_gain")
        self.feature_importances_ = np.array([gains.get(f"f{column}", 0.0) for column in range(len(features.names))])
        return EachArm(from_xgboost(booster))
