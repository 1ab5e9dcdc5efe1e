"""Bagged ridge Cox models with treatment interactions."""

import numpy as np
import pandas as pd

from lungsig.cohort.arrays import Features, Survival
from lungsig.errors import InputError
from lungsig.kernels.concordance import concordance
from lungsig.kernels.cox_batch import maximise, rough_whitener
from lungsig.kernels.cox_likelihood import RiskSets, columns_of, hazard_at, risk_sets
from lungsig.kernels.cox_newton import newton
from lungsig.learners.cox_validation import held_out_likelihoods, training_masks
from lungsig.learners.interactions import TREATMENT_PENALTY, TwoArmLearner, square_root, with_interactions
from lungsig.scoring.arms import Interactions

# On glmnet's scale, which is per patient.
PENALTIES = np.geomspace(10, 0.1, 5)
TUNING_FOLDS = 5
# Next to nothing, but a bag may lack a rare category, or all of its events.
CLINICAL_PENALTY = 0.5


def fit_bags(values: np.ndarray, survival: Survival, penalty: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return shape (bags, columns): `fit_cox`'s coefficients with each row of `weights` as the case weights.

    Bags have much the same curvature, so that of all patients steers every fit and no bag needs its own.
    """
    values = np.ascontiguousarray(values, np.float64)
    everyone = risk_sets(survival)
    columns = columns_of(values, everyone)

    def whitener_at(coef: np.ndarray) -> np.ndarray:
        return rough_whitener(columns, hazard_at(coef @ columns, everyone).expected, penalty)

    whitener = whitener_at(_fit_bag(columns, everyone, penalty, whitener_at(np.zeros(len(penalty)))))
    coef = np.zeros((len(weights), len(penalty)))
    for bag, counts in enumerate(weights):
        sets = risk_sets(survival, counts)
        if len(sets.rows):
            coef[bag] = _fit_bag(columns_of(values, sets), sets, penalty, whitener)
    return coef


def _fit_bag(columns: np.ndarray, sets: RiskSets, penalty: np.ndarray, whitener: np.ndarray) -> np.ndarray:
    model = columns, sets, penalty, np.zeros(len(sets.rows))
    coef = maximise(*model, whitener)
    return newton(*model).coef if np.isnan(coef).any() else coef


class BaggedCox(TwoArmLearner):
    """The mean of Cox models fitted to bootstrap samples, each with every column's treatment interaction.

    One ridge penalty, chosen by cross-validation, applies to the genes and to all interactions.

    Parameters
    ----------
    bags : int
        The number of bootstrap samples.
    random_state : int, optional
        The seed of its random draws.

    Attributes
    ----------
    table_ : DataFrame indexed by `bag`
        Harrell's C on all training patients (`c_index`) and on those out of the bag, and the `penalty`.
    predictor_ : Interactions
        The fitted model, in the form that is stored and served.
    feature_importances_ : array of shape (features used,)
        How much a unit of each changes chemotherapy's log hazard ratio.

    Examples
    --------
    >>> from lungsig.cohort.examples import trial_example
    >>> X, y = trial_example()
    >>> model = BaggedCox(bags=20, random_state=0).fit(X, y)
    >>> X.columns[model.feature_importances_.argmin()]
    'g2'
    """

    def __init__(self, bags: int = 200, random_state: int | None = None) -> None:
        self.bags = bags
        self.random_state = random_state

    def _fit(self, features: Features, survival: Survival, treated: np.ndarray) -> Interactions:
        if self.bags < 2:
            raise InputError(f"bags must be at least 2; got {self.bags}.")
        values = features.values.astype(np.float64)
        patients, width = values.shape
        centre, variance = values.mean(axis=0), np.maximum(values.var(axis=0), 1e-6)
        columns = with_interactions(values - centre, treated)

        def penalties(strength: float) -> np.ndarray:
            ridge = strength * patients * variance
            # A product has a quarter of its column's variance.
            return np.concatenate(
                [np.where(features.clinical, CLINICAL_PENALTY, ridge), [TREATMENT_PENALTY], ridge / 4]
            )

        masks = training_masks(survival, TUNING_FOLDS, self.random_state)
        tried = np.stack([fit_bags(columns, survival, penalties(strength), masks) for strength in PENALTIES], axis=1)
        held = [held_out_likelihoods(coef @ columns.T, survival, mask) for coef, mask in zip(tried, masks, strict=True)]
        strength = PENALTIES[np.sum(held, axis=0).argmax()]

        counts = np.random.default_rng(self.random_state).multinomial(patients, [1 / patients] * patients, self.bags)
        coef = fit_bags(columns, survival, penalties(strength), counts)
        self.table_ = pd.DataFrame({"penalty": strength}, pd.RangeIndex(1, self.bags + 1, name="bag"))
        for name, weights in {"c_index": None, "out_of_bag_c_index": counts == 0}.items():
            pairs = concordance(survival.time, survival.event, coef @ columns.T, weights, survival.strata)
            self.table_[name] = pd.Series(pairs[0].sum(axis=1), self.table_.index) / pairs[1].sum(axis=1)
        mean, covariance = coef.mean(axis=0), np.atleast_2d(np.cov(coef[:, width:].T))
        return Interactions(centre, mean[:width], mean[width:], square_root(covariance))
