"""The first step of every pipeline: from raw patients to a table of clinical terms and standard scores."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from lungsig.cohort.patients import Patients
from lungsig.preprocess.calibration import (
    fit_and_standardise,
    reference_genes,
    stability,
    stability_in,
    with_limits,
    with_unrecorded,
)
from lungsig.scoring.fields import NEVER_FILLED, ORDERED_FIELDS, Field, column_of
from lungsig.scoring.model import Model
from lungsig.scoring.outputs import Output
from lungsig.scoring.platform import REFERENCE_GENES, Platform
from lungsig.scoring.predictors import Predictor
from lungsig.scoring.spellings import LEVELS

# A rarer category gets no term of its own, since its weight would be noise or infinite.
FEWEST_IN_CATEGORY = 5


class Inputs(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Code the covariates, and normalise each patient's genes against a few steady reference genes.

    Each cohort is then centred and scaled by itself, which corrects pooled cohorts for their batches. A missing
    covariate's terms take their means among the patients of `fit`.

    Parameters
    ----------
    covariates : the clinical columns to code, as columns named `clinical:<term>`.
    genes : whether to add a column for each gene.
    references : how many reference genes to choose. None takes the whole transcriptome, for papers' protocols.
        A cohort whose reference genes were named keeps those.
    unit : "sd" gives standard scores, and "log2" centred log2 expression.
    training_gaps : "draw" fills the training patients' gaps with recorded values, drawn at random. A learner that isn't
        linear in the terms needs that: it would recognise the mean, and learn from who had a gap.
    """

    def __init__(
        self,
        covariates: Sequence[str] = (),
        genes: bool = True,
        references: int | None = REFERENCE_GENES,
        unit: Literal["sd", "log2"] = "sd",
        training_gaps: Literal["mean", "draw"] = "mean",
    ) -> None:
        self.covariates = covariates
        self.genes = genes
        self.references = references
        self.unit = unit
        self.training_gaps = training_gaps

    def fit(self, X: Patients, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Patients, y: Any = None) -> pd.DataFrame:
        self.fields_ = [fit_field(X.clinical[name].dropna()) for name in self.covariates if X.records(name).any()]
        terms = self._terms(X)
        self.typical_terms_ = np.nanmean(terms, axis=0)
        self.trained_on_, self.simulated_ = X.cohort_names, X.simulated
        self.genes_ = X.genes if self.genes else X.genes[:0]
        self.platforms_: list[Platform] = []
        self.units_ = np.ones(len(self.genes_), np.float32)
        if self.training_gaps == "draw":
            terms = self._terms(_with_gaps_drawn(X, [field.name for field in self.fields_]))
        table, scores = self._new_table(terms)
        if len(self.genes_):
            self._fit_genes(X, scores)
        return self._finished(table, scores)

    def transform(self, X: Patients) -> pd.DataFrame:
        table, scores = self._new_table(self._terms(X))
        for platform in self.platforms_:
            rows = _rows(X, platform.name)
            scores[rows] = platform.standardise(X.expression[rows])
        return self._finished(table, scores)

    def _fit_genes(self, X: Patients, scores: np.ndarray) -> None:
        """Fit each cohort's platform, and fill `scores`."""
        rating = np.mean([_shared_stability(X, name) for name in X.cohort_names], axis=0)
        references = reference_genes(rating, self.references, [X.scales[name] for name in X.cohort_names])
        for name in X.cohort_names:
            named, rows = X.named_references(name, X.genes), _rows(X, name)
            chosen = named if len(named) and self.references != 0 else references
            filled = scores[rows]
            self.platforms_.append(fit_and_standardise(name, X.scales[name], X.expression[rows], chosen, filled))
            scores[rows] = filled
        if self.unit == "log2":
            self.units_ = np.nan_to_num(self.platforms_[0].sd, posinf=1)

    def _new_table(self, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a table that has the clinical terms, and the part of it that is for the genes."""
        table = np.zeros((len(terms), terms.shape[1] + len(self.genes_)), np.float32)
        # This also leaves a covariate that a cohort doesn't record constant there, so that it plays no part.
        table[:, : terms.shape[1]] = np.where(np.isnan(terms), self.typical_terms_, terms)
        return table, table[:, terms.shape[1] :]

    def _finished(self, table: np.ndarray, scores: np.ndarray) -> pd.DataFrame:
        if self.unit == "log2":
            scores *= self.units_
        terms = [term for field in self.fields_ for term in field.terms]
        return pd.DataFrame(table, columns=pd.Index(terms, object).append(self.genes_), copy=False)

    def gaps(self, X: Patients) -> np.ndarray:
        """Mark, in shape (patients, terms), what `transform` fills for a cohort that records it."""
        recorded = [X.records(field.name) for field in self.fields_ for _ in field.terms]
        return np.isnan(self._terms(X)) & np.column_stack([np.empty((len(X), 0), bool), *recorded])

    def _terms(self, X: Patients) -> np.ndarray:
        coded = [field.encode(column_of(X.clinical, field.name).to_numpy()) for field in self.fields_]
        return np.hstack([np.empty((len(X), 0)), *coded])

    def freeze(
        self,
        training: Patients,
        features: pd.DataFrame,
        predictor: Predictor,
        output: Output,
        also: Sequence[Field] = (),
    ) -> Model:
        """Make the model of a `predictor` that was fitted on `features`. It asks only for what those need.

        `also` adds the clinical fields that the answer reads.
        """
        used = self.genes_.get_indexer(features.columns)
        used = used[used >= 0]
        platforms = self.platforms_ if len(used) else []
        kept = pd.Index(np.concatenate([used, *(platform.references for platform in platforms)])).unique()
        # A field without terms, such as stage in a stage I cohort, stays to flag the patients who differ.
        fields = [field for field in self.fields_ if not field.terms or features.columns.isin(field.terms).any()]
        values, narrowed = training.expression[:, kept], []
        for platform in platforms:
            references = kept.get_indexer(platform.references)
            platform = replace(platform, mean=platform.mean[kept], sd=platform.sd[kept], references=references)
            narrowed.append(with_limits(platform, values[_rows(training, platform.name)]))
        needed = {*NEVER_FILLED, *(field.name for field in also)}
        model = Model(
            fields=tuple({field.name: field for field in [*also, *fields]}.values()),
            genes=tuple(self.genes_[kept]),
            units=self.units_[kept],
            platforms=tuple(narrowed),
            features=tuple(features.columns),
            typical=features.to_numpy(np.float64).mean(axis=0),
            predictor=predictor,
            output=output,
            trained_on=self.trained_on_,
            simulated=self.simulated_,
            fillable=tuple(field.name for field in fields if field.terms and field.name not in needed),
        )
        return with_unrecorded(model, training)


def fit_field(values: pd.Series) -> Field:
    name = str(values.name)
    if values.dtype != object:
        # Rounded outwards, so that a model holds no patient's own value.
        step = 10 ** np.floor(np.log10(np.ptp(values) or 1))
        return Field(name, low=np.floor(values.min() / step) * step, high=np.ceil(values.max() / step) * step)
    counts = values.value_counts()
    order = LEVELS[name] if name in ORDERED_FIELDS else sorted(counts.index, key=lambda x: (-counts[x], x))
    seen = tuple(level for level in order if level in counts)
    common = [level for level in seen if counts[level] >= FEWEST_IN_CATEGORY]
    return Field(name, seen, coded=tuple(common[1:]))


def _with_gaps_drawn(patients: Patients, covariates: Sequence[str]) -> Patients:
    """Give each gap the value of a random patient of the same cohort, if that records the covariate."""
    rng, drawn = np.random.default_rng(0), {}
    for name in covariates:
        drawn[name] = values = patients.clinical[name].to_numpy(copy=True)
        for rows in patients.cohort_rows().values():
            gaps = pd.isna(values[rows])
            if not gaps.all():
                values[rows[gaps]] = rng.choice(values[rows[~gaps]], gaps.sum())
    return replace(patients, clinical=patients.clinical.assign(**drawn))


def _shared_stability(patients: Patients, cohort: str) -> np.ndarray:
    """Rate, in one cohort, the genes that all the cohorts share."""
    if cohort in patients.further:
        return stability(patients.expression[_rows(patients, cohort)], patients.scales[cohort])
    return stability_in(patients, cohort)


def _rows(patients: Patients, cohort: str) -> np.ndarray | slice:
    """Select a cohort's rows, without a copy if they lie together."""
    rows = np.flatnonzero(patients.cohorts == cohort)
    return slice(rows[0], rows[-1] + 1) if len(rows) and rows[-1] - rows[0] < len(rows) else rows
