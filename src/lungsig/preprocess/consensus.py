"""One gene score, learnt from every cohort on whatever genes each measures: the first step of `consensus`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator

from lungsig.cohort.arrays import fields_of, read_labels, read_survival
from lungsig.cohort.patients import Patients
from lungsig.preprocess.assay import Assay, read_assay
from lungsig.preprocess.inputs import Inputs
from lungsig.preprocess.small_modules import weigh_programmes
from lungsig.preprocess.versions import derive_version, with_version
from lungsig.scoring.fields import Field
from lungsig.scoring.full_score import LOADING_STEPS, FullScore
from lungsig.scoring.model import Model
from lungsig.scoring.outputs import Output
from lungsig.scoring.predictors import Predictor
from lungsig.stats.cox import fit_cox
from lungsig.stats.cox_diagnostics import martingale_residuals
from lungsig.stats.logistic import fit_log_odds
from lungsig.stats.programmes import Block, fit_loadings
from lungsig.stats.score_direction import Residuals, posterior_direction

SCORE = "score"
INNER_FOLDS = 10


class ScoreInputs(BaseEstimator, ABC):
    """Give the clinical terms and one column, `SCORE`, of a full score as each cohort's own genes read it.

    `freeze` turns that column into a version for each cohort. A subclass says where the score comes from.
    """

    covariates: Sequence[str]
    genes = True
    learns_programmes = False

    @abstractmethod
    def _learn(self, assays: Sequence[Assay], residuals: Sequence[Residuals]) -> tuple[FullScore, list[np.ndarray]]:
        """Return the score, and each cohort's values of it, none of which has seen its own patient's outcome."""

    def fit(self, X: Patients, y: Any) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Patients, y: Any) -> pd.DataFrame:
        self.clinical_ = Inputs(self.covariates, genes=False)
        table, cohort_rows = self.clinical_.fit_transform(X), X.cohort_rows()
        assays, terms = [read_assay(X, name) for name in cohort_rows], table.to_numpy(np.float64)
        residuals = [clinical_residuals(terms[rows], y[rows]) for rows in cohort_rows.values()]
        self.full_score_, readings = self._learn(assays, residuals)
        # A training cohort is never refused: it carries as much of the score as it measures.
        self.versions_ = [derive_version(self.full_score_, assay, self.learns_programmes) for assay in assays]
        score = np.zeros(len(X))
        for rows, version, reading in zip(cohort_rows.values(), self.versions_, readings, strict=True):
            score[rows] = version.platform.fidelity * (reading - reading.mean()) / (reading.std() or 1)
        return table.assign(**{SCORE: score})

    def freeze(
        self, training: Patients, features: pd.DataFrame, predictor: Predictor, output: Output, also: Sequence[Field]
    ) -> Model:
        model = self.clinical_.freeze(training, features, predictor, output, also)
        if SCORE not in features:
            return model
        return replace(reduce(with_version, self.versions_, model), full_score=self.full_score_)


class ConsensusInputs(ScoreInputs):
    """Find programmes without outcomes, and weigh them by what they add to each cohort's own clinical model.

    Parameters
    ----------
    size : the most genes in a version, its reference genes included.
    programmes : how many principal components to start from.
    candidates : the only genes that may carry the score. By default, any.

    Attributes
    ----------
    evidence_ : what the outcomes say of the programmes, which further cohorts can add to.
    """

    learns_programmes = True

    def __init__(
        self,
        covariates: Sequence[str] = (),
        size: int = 50,
        programmes: int = 40,
        random_state: int = 0,
        candidates: Sequence[str] = (),
    ) -> None:
        self.covariates = covariates
        self.size = size
        self.programmes = programmes
        self.random_state = random_state
        self.candidates = candidates

    def _learn(self, assays: Sequence[Assay], residuals: Sequence[Residuals]) -> tuple[FullScore, list[np.ndarray]]:
        if self.candidates:
            assays = [assay.only(self.candidates) for assay in assays]
        genes = reduce(pd.Index.union, (assay.genes for assay in assays))
        blocks = [Block(assay.scores, genes.get_indexer(assay.genes)) for assay in assays]
        loadings, patients = fit_loadings(blocks, len(genes), self.programmes, self.random_state)
        folds = inner_folds(residuals, self.random_state)
        final, *inner = weigh_programmes(loadings, blocks, [residuals, *without_each_fold(residuals, folds)])
        self.evidence_ = final.evidence
        full = FullScore(
            genes.to_numpy(str),
            np.rint(final.loadings * LOADING_STEPS).astype(np.int8),
            patients.astype(np.int32),
            posterior_direction(final.loadings, final.evidence),
            self.size,
        )
        learnt = [(fold.programmes, posterior_direction(fold.loadings, fold.evidence)) for fold in inner]
        return full, cross_fitted(learnt, folds)


def inner_folds(residuals: Sequence[Residuals], seed: int) -> list[np.ndarray]:
    """Give the patients of each cohort their inner folds."""
    rng = np.random.default_rng(seed)
    return [rng.permutation(len(cohort.residual)) % INNER_FOLDS for cohort in residuals]


def without_each_fold(residuals: Sequence[Residuals], folds: Sequence[np.ndarray]) -> list[list[Residuals]]:
    """For each inner fold, give every cohort's residuals with that fold's hidden."""
    return [
        [cohort.only(numbers != fold) for cohort, numbers in zip(residuals, folds, strict=True)]
        for fold in range(INNER_FOLDS)
    ]


def cross_fitted(
    learnt: Sequence[tuple[Sequence[np.ndarray], np.ndarray]], folds: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """Give each patient the score that was `learnt` without their fold: each cohort's programmes, and a direction."""
    scores = [np.zeros(len(numbers)) for numbers in folds]
    for fold, (programmes, direction) in enumerate(learnt):
        for kept, numbers, values in zip(scores, folds, programmes, strict=True):
            kept[numbers == fold] = values[numbers == fold] @ direction
    return scores


def clinical_residuals(terms: np.ndarray, y: np.ndarray) -> Residuals:
    """Fit one cohort's clinical model: Cox's if `y` has times, and otherwise a logistic one."""
    if "event" in (y.dtype.names or ()):
        survival = read_survival(y, len(y))
        offset = fields_of(y).get("offset", np.zeros(len(y)))
        residual = martingale_residuals(offset + terms @ fit_cox(terms, survival, offset=offset).coef, survival)
        return Residuals(residual, np.maximum(survival.event - residual, 0), terms)
    if len(np.unique(y["label"])) < 2:
        return Residuals(np.zeros(len(y)), np.zeros(len(y)), terms)
    labels = read_labels(y, len(y))
    fitted = expit(fit_log_odds(terms, labels)(terms))
    return Residuals(labels.label - fitted, fitted * (1 - fitted), terms)
