"""What a kind of outcome must say about predictions. `protocols.py` turns that into intervals."""

from abc import ABC, abstractmethod
from copy import copy
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from lungsig.cohort.patients import Patients
from lungsig.evaluation.estimates import Effect
from lungsig.evaluation.folds import crossed
from lungsig.stats.regression_calibration import filled_given


def beyond_covariates(score: pd.Series, folds: pd.Series, covariates: np.ndarray, own_sd: bool = False) -> np.ndarray:
    """Return the part of `score` that the covariates don't explain, in standard deviations.

    Those are the score's if `own_sd`, and otherwise the remainder's. This is done fold by fold. A fold's clinical
    weights err against its own test patients, since those are the ones that it lacks, and one adjustment for all
    folds would blame that on the genes.
    """
    values, remainder = score.to_numpy(np.float64), np.zeros(len(score))
    for fold in folds.unique():
        rows = (folds == fold).to_numpy()
        terms = np.column_stack([np.ones(rows.sum()), covariates[rows]])
        residuals = values[rows] - terms @ np.linalg.lstsq(terms, values[rows])[0]
        # What is left of a purely clinical score is rounding error.
        if residuals.std() > 1e-5 * values[rows].std() > 1e-14:
            remainder[rows] = residuals / (values[rows] if own_sd else residuals).std()
    return remainder


def has_gene_score(predictions: pd.DataFrame) -> bool:
    return "gene_score" in predictions and predictions["gene_score"].notna().all()


def added_score(predictions: pd.DataFrame, whole_score: pd.Series, covariates: np.ndarray) -> np.ndarray:
    """Return what a model adds to the covariates, per standard deviation of its gene score if it has one."""
    if has_gene_score(predictions):
        return beyond_covariates(predictions["gene_score"], predictions["fold"], covariates, own_sd=True)
    return beyond_covariates(whole_score, predictions["fold"], covariates)


class Evaluator(ABC):
    """Scores held-out predictions for one set of patients, with a row per patient.

    `weights` have shape (rows, patients), and a method that takes them returns a figure per row: a row
    marks a test fold or counts a bootstrap resample. Only patients in one of `groups` are compared.

    Attributes
    ----------
    metric : the figure that ranks variants, higher being better. `label` is its name in a sentence.
    gain : the name of its paired difference from the baseline.
    gain_unit : what the gate's thresholds for gains are multiplied by, if `metric` is no concordance or AUC.
    score : the column of the predictions that `primary_metric` reads.
    compares_pairs : whether `metric` compares patients with each other, so that `groups` matter to it.
    added : the name of the effect that `added_value` gives.
    tested_effects : those of `effects` that get a one-sided p-value too.
    gaps : of shape (patients, terms), the covariates' values that were filled.
    """

    metric: ClassVar[str]
    label: ClassVar[str]
    gain: ClassVar[str]
    gain_unit: ClassVar[float] = 1.0
    score: ClassVar[str]
    added: ClassVar[str]
    compares_pairs: ClassVar[bool] = True
    tested_effects: ClassVar[tuple[str, ...]] = ()

    def __init__(self, patients: Patients, groups: np.ndarray, gaps: np.ndarray | None = None) -> None:
        self.patients, self.groups, self.gaps = patients, groups, gaps
        several_sites = "site" in patients.clinical and patients.clinical["site"].nunique() > 1
        self.sites = patients.groups(["site"]) if several_sites else None
        self.folds = np.zeros(len(patients), int)

    def within(self, folds: np.ndarray) -> Self:
        """Return an evaluator that compares only patients of one fold, whose scores come from one model."""
        narrowed = copy(self)
        narrowed.folds, narrowed.groups = folds, crossed(folds, self.groups)
        return narrowed

    def allowing_for_gaps(
        self, predictions: pd.DataFrame, covariates: np.ndarray, groups: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return covariates and groups for `added_value`, under which genes gain nothing by tracking what was filled.

        A gene score tells what the missing values probably were. Without one, a patient with a gap is compared with
        nobody.
        """
        if self.gaps is None or not self.gaps.any():
            return covariates, groups
        if not has_gene_score(predictions):
            alone = groups.max() + 1 + np.arange(len(groups))
            return covariates, np.where(self.gaps.any(axis=1), alone, groups)
        standardised = beyond_covariates(predictions["gene_score"], predictions["fold"], covariates[:, :0])
        return self.filled_given(standardised, covariates), groups

    def filled_given(self, scores: np.ndarray, covariates: np.ndarray) -> np.ndarray:
        """Return the covariates to adjust one score for, or several in columns."""
        if self.gaps is None:
            return covariates
        return filled_given(scores, covariates, self.gaps, self.patients.groups())

    @abstractmethod
    def primary_metric(self, score: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Return `metric`. `score` has shape (patients,), or (rows, patients) with one row of weights."""

    @abstractmethod
    def added_value(self, predictions: pd.DataFrame, groups: np.ndarray) -> Effect:
        """Return the effect of the score once the covariates are allowed for, positive if it helps.

        `predictions` has a `fold` column here, for `beyond_covariates`.
        """

    @abstractmethod
    def calibration_ratio(self, predictions: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
        """Return the observed risk over the predicted one."""

    def readings(self, score: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
        """Return `metric` taken in other ways, such as on some patients only. Each gets its gains too."""
        return {}

    def measures(self, predictions: pd.DataFrame, weights: np.ndarray) -> dict[str, np.ndarray]:
        """Return further metrics, NaN where one can't be estimated."""
        return {}

    def effects(self, predictions: pd.DataFrame, groups: np.ndarray) -> dict[str, Effect]:
        """Return further regression effects, such as `calibration_slope`."""
        return {}

    def p_values(self, predictions: pd.DataFrame, groups: np.ndarray, inflation: float) -> dict[str, float]:
        """Return tests' p-values. A test of the score against the outcome multiplies its variance by `inflation`."""
        return {}

    def tables(self, predictions: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """Return what plots are drawn from, without patient ids."""
        return {}
