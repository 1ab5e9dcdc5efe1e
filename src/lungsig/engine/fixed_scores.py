"""Scores that were fixed beforehand, and how each kind is read on a cohort without its outcomes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import logit

from lungsig.cohort.cohort import Cohort
from lungsig.cohort.patients import Patients
from lungsig.engine.external import ready_for
from lungsig.engine.fitting import predict_patients
from lungsig.engine.gene_scores import gene_score_of
from lungsig.engine.gene_tables import platform_genes
from lungsig.engine.pooling import as_reference
from lungsig.errors import InputError, some
from lungsig.names import plain
from lungsig.preprocess.assay import SIZE_FACTOR_GENES, Assay, read_assay
from lungsig.preprocess.atlas import shipped_atlas
from lungsig.preprocess.calibration import NotScorableError, fit_platform, reference_genes, stability_in
from lungsig.preprocess.transport import check_not_ct, platform_note
from lungsig.preprocess.versions import faithful_version
from lungsig.scoring.model import Model
from lungsig.scoring.outputs import survival_column
from lungsig.signatures.matching import Match, match_signature
from lungsig.signatures.signature import Signature

RISK_CLASSES = {"low": 0.0, "intermediate": 1.0, "medium": 1.0, "high": 2.0}


@dataclass(frozen=True, eq=False)
class Measured:
    """One cohort's patients, with what every score reads from their expression. `cohort` is the whole of it."""

    patients: Patients
    cohort: Cohort | None = None

    @cached_property
    def reference(self) -> Patients:
        """The patients whom a model's platform is learnt from. A subgroup's means would shift its risks."""
        return as_reference(self.cohort) if self.cohort else self.patients

    def check_expression(self) -> None:
        if not len(self.patients.genes):
            raise NotScorableError(f"{self.patients.name} has no expression.")
        check_not_ct(self.patients)

    @cached_property
    def assay(self) -> Assay:
        self.check_expression()
        return read_assay(self.patients, self.patients.name)

    @cached_property
    def _references(self) -> np.ndarray:
        if len(named := self.patients.named_references(self.patients.name, self.patients.genes)):
            return named
        name = self.patients.name
        return reference_genes(stability_in(self.patients, name), SIZE_FACTOR_GENES, [self.patients.scales[name]])

    def log2(self, genes: list[str]) -> pd.DataFrame:
        """Give the normalised log2 expression of those of `genes` that vary, with a gap as its gene's mean."""
        patients, name = self.patients, self.patients.name
        values = np.hstack([patients.values_of(genes), patients.expression[:, self._references]]).astype(np.float64)
        platform = fit_platform(name, patients.scales[name], values, np.arange(len(genes), values.shape[1]))
        varying = np.flatnonzero(np.isfinite(platform.sd[: len(genes)]))
        logs = platform.mean[varying] + platform.sd[varying] * platform.standardise(values)[:, varying]
        return pd.DataFrame(logs, columns=pd.Index(genes)[varying])


@dataclass(frozen=True, eq=False)
class Reading:
    """A score in one cohort, higher being worse.

    Attributes
    ----------
    high : who is above its own cut-off, if it has one that holds here.
    gene_score : the genes' part of a score that has clinical terms too.
    weights : by gene, the weight of its standard score.
    survival : by column, such as `survival_5y`, its absolute predictions of the outcome.
    is_log_hazard : whether a Cox model's slope for it should be 1.
    """

    score: np.ndarray
    note: str = ""
    high: np.ndarray | None = None
    gene_score: np.ndarray | None = None
    weights: pd.Series | None = None
    survival: dict[str, np.ndarray] = field(default_factory=dict)
    is_log_hazard: bool = False

    @property
    def added(self) -> np.ndarray:
        """What it has to add to the covariates."""
        return self.score if self.gene_score is None else self.gene_score


@dataclass(frozen=True, eq=False, kw_only=True)
class FixedScore(ABC):
    """Something to evaluate as it is. `discovered_in` names the cohorts whose outcomes it has seen."""

    name: str
    about: str
    discovered_in: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    source_known: bool = True

    @property
    def directed(self) -> bool:
        """Whether it claims that a higher score means a higher risk."""
        return True

    @property
    def reads_genes(self) -> bool:
        return True

    def columns(self, clinical: pd.DataFrame) -> list[str]:
        """Name those of a cohort's columns that a patient must have a value in, to be scored."""
        return []

    @abstractmethod
    def read(self, cohort: Measured) -> Reading:
        """Score the patients, or raise `NotScorableError`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class SignatureScore(FixedScore):
    """A weighted sum of genes. A list without directions is the mean of its genes' standard scores."""

    signature: Signature

    @property
    def directed(self) -> bool:
        signature = self.signature
        return bool(signature.weights) and (signature.kind == "signature" or signature.marks_risk)

    def measured(self, cohort: Measured) -> tuple[Match, pd.DataFrame]:
        """Find its genes, and give their log2 expression. One that doesn't vary counts as missing."""
        cohort.check_expression()
        match = match_signature(self.signature, cohort.patients)
        if not match.reason_to_skip:
            logs = cohort.log2(list(match.measured))
            if constant := tuple(gene for gene in match.measured if gene not in logs):
                match = replace(match, signature=replace(match.signature, cutoff=None), absent=match.absent + constant)
        if match.reason_to_skip:
            raise NotScorableError(f"in {cohort.patients.name}, {match.reason_to_skip}.")
        return match, logs

    def read(self, cohort: Measured) -> Reading:
        match, logs = self.measured(cohort)
        signature, sd = match.signature, logs.std(ddof=0)
        weights = pd.Series(signature.weights or 1 / logs.shape[1], logs.columns, float)
        if signature.weights and signature.unit == "log2":
            score, weights = (logs @ weights).to_numpy(), weights * sd
        else:
            score = ((logs - logs.mean()) / sd @ weights).to_numpy()
        notes = [f"{cohort.patients.name}: {' '.join(match.notes)}"] if match.notes else []
        if self.signature.cutoff is not None and signature.cutoff is None:
            notes.append("Its cut-off needs every gene, and isn't used there.")
        high = None if signature.cutoff is None else score > signature.cutoff
        return Reading(score, " ".join(notes), high, weights=weights)


@dataclass(frozen=True, eq=False, kw_only=True)
class AtlasScore(FixedScore):
    def read(self, cohort: Measured) -> Reading:
        patients = cohort.patients
        if patients.simulated:
            raise NotScorableError("it was learnt on real patients, and these are simulated.")
        genes, platform, _ = faithful_version(shipped_atlas().score, cohort.assay)
        weights = pd.Series(platform.weights, genes)
        score = platform.standardise(patients.values_of(genes).astype(np.float64)) @ weights.to_numpy()
        weights = weights[weights != 0]
        note = (
            f"On {patients.name} it reads {len(weights)} genes (expected correlation with the score from all genes: "
            f"{platform.fidelity:.2f})."
        )
        return Reading(score, note, weights=weights)


@dataclass(frozen=True, eq=False, kw_only=True)
class ColumnScore(FixedScore):
    """A score that the cohorts have already, as numbers or as the classes low, intermediate and high."""

    column: str
    cutoff: float | None = None

    @property
    def reads_genes(self) -> bool:
        return False

    def columns(self, clinical: pd.DataFrame) -> list[str]:
        recorded = [str(name) for name in clinical if clinical[name].notna().any()]
        if self.column in recorded:
            return [self.column]
        return [name for name in recorded if plain(name) == plain(self.column)][:1]

    def read(self, cohort: Measured) -> Reading:
        patients = cohort.patients
        if not (found := self.columns(patients.clinical)):
            raise NotScorableError(f"{patients.name} has no column {self.column}.")
        values = patients.clinical[found[0]]
        if values.dtype != object:
            score = values.to_numpy(np.float64)
            if not np.isfinite(score).all():
                raise InputError(f"{found[0]} in {patients.name} has infinite values. Correct them, or leave a gap.")
            return Reading(score, high=None if self.cutoff is None else score > self.cutoff)
        classes = values.map(lambda text: RISK_CLASSES.get(plain(text).removesuffix("risk")))
        if classes.isna().any():
            raise InputError(
                f"{found[0]} in {patients.name} holds text, such as {some(values[classes.isna()].unique(), 3)}. "
                "A score is numbers, higher being worse, or the classes low, intermediate and high. "
                "Add the cohort again with --recode."
            )
        score = classes.to_numpy(np.float64)
        return Reading(
            score,
            "Its classes count as equal steps, and the groups are its highest and the rest.",
            high=score == score.max(),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelScore(FixedScore):
    """A frozen model.

    Attributes
    ----------
    gives_risks : whether its absolute predictions are of the endpoint that it is evaluated on.
    horizon : for a classifier, the time that its probability is a risk by.
    covariates : those of the evaluation. A model adds its genes to them or, if it has none, its other terms.
    """

    model: Model
    gives_risks: bool = True
    horizon: float | None = None
    covariates: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not {"risk_score", "probability"} & set(self.model.output.served):
            raise InputError(
                f"{self.name} recommends a treatment, and gives no risk to evaluate. To test it on a cohort, "
                "name that cohort with --external in `lungsig run`."
            )

    @property
    def reads_genes(self) -> bool:
        return bool(self.model.genes)

    def columns(self, clinical: pd.DataFrame) -> list[str]:
        needed = [field.name for field in self.model.fields if field.terms and field.name not in self.covariates]
        return [name for name in needed if name in clinical and clinical[name].notna().any()]

    def read(self, cohort: Measured) -> Reading:
        patients = cohort.patients
        if patients.simulated != self.model.simulated:
            raise NotScorableError(f"of {patients.name} and the model, one is simulated and one is real.")
        if self.reads_genes:
            cohort.check_expression()
        model = ready_for(self.model, patients, cohort.reference)
        predictions = predict_patients(model, patients)
        notes = [platform_note(model, patients.name)]
        if lacking := model.unrecorded.get(patients.name):
            notes.append(f"{patients.name} doesn't record {', '.join(lacking)}, so there it does without.")
        if "risk_score" in predictions:
            score, high = predictions["risk_score"].to_numpy(), predictions["risk_group"] == "high"
            survival = {str(name): curve.to_numpy() for name, curve in predictions.filter(like="survival_").items()}
            score = score * getattr(model.output, "slope", 1)
        else:
            probability = predictions["probability"].to_numpy()
            score = logit(np.clip(probability, 1e-6, 1 - 1e-6))
            high = predictions["label"] == getattr(model.output, "labels")[1]  # noqa: B009
            survival = {survival_column(self.horizon): 1 - probability} if self.horizon else {}
        gene_score = gene_score_of(predictions).to_numpy() if model.signature else None
        if gene_score is None and {field.name for field in model.fields if field.terms} <= set(self.covariates):
            gene_score = np.zeros(len(score))
        return Reading(
            score,
            " ".join(filter(None, notes)),
            high.to_numpy(),
            gene_score,
            _gene_weights(model, patients.name),
            survival if self.gives_risks else {},
            is_log_hazard=self.gives_risks and "risk_score" in predictions,
        )


def _gene_weights(model: Model, cohort: str) -> pd.Series | None:
    """Give a linear model's weights on a cohort's platform. No random set could stand in for any other model."""
    if not model.signature or (linear := model.predictor.linear_part) is None:
        return None
    platform = next(platform for platform in model.platforms if platform.name == cohort)
    weights = platform_genes(model, platform, pd.Series(linear.weights, model.features))["weight"]
    return weights[(weights != 0) & weights.index.isin(np.array(model.genes)[platform.measured])]
