"""Rank a study's winner among the library's signatures, on the same held-out patients.

Each signature joins the covariates in a Cox model that is fitted on the very patients whom the winner learnt from.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from lungsig.cohort.patients import Patients
from lungsig.cohort.symbols import cohort_symbols
from lungsig.engine.clinical_folds import Added, ClinicalFolds, ClinicalSplit, without_expression
from lungsig.engine.experiment import Experiment
from lungsig.engine.fixed_scores import FixedScore, Measured, SignatureScore
from lungsig.engine.record import StudyRecord, VariantRecord
from lungsig.engine.review_sources import atlas_score, signature_score
from lungsig.evaluation.estimates import Evaluation, Protocol, across_resamples
from lungsig.evaluation.evaluator import Evaluator
from lungsig.evaluation.folds import bootstrap_counts
from lungsig.evaluation.new_information import standardised
from lungsig.evaluation.protocols import OVERLAP, pooled_metric
from lungsig.evaluation.survival import SurvivalEvaluator
from lungsig.preprocess.calibration import NotScorableError
from lungsig.signatures.library import library

# For each of some thirty signatures, and each repeat.
RESAMPLES = 200
CONTAMINATED, NOT_SCORABLE = "it was discovered in these patients", "too few of its genes are measured"
NOT_TRAINABLE = "the training cohorts measure too few of its genes"


class Tested(NamedTuple):
    """Held-out patients, with the winner's `evaluation` and predictions there, and the baseline's predictions.

    Predictions are an array per repeat of `folds`.
    """

    evaluation: Evaluation
    evaluator: Evaluator
    folds: np.ndarray
    winner: Sequence[np.ndarray]
    baseline: Sequence[np.ndarray]


def library_ranking(experiment: Experiment, record: StudyRecord) -> pd.DataFrame:
    """Rank in each set of held-out patients. Only a study of real patients' survival and genes has any rows."""
    verdict, training = record.verdict, experiment.enrolment.training
    if not (isinstance(experiment.evaluator, SurvivalEvaluator) and verdict.winner and verdict.baseline):
        return pd.DataFrame()
    if record.simulated or not training.scales:
        return pd.DataFrame()
    ranker = _Ranker(experiment, record.variants[verdict.winner], record.variants[verdict.baseline])
    return pd.concat([ranker.rank(tested, record.optimism) for tested in ranker.tested()], ignore_index=True)


class _Ranker:
    def __init__(self, experiment: Experiment, winner: VariantRecord, baseline: VariantRecord) -> None:
        self.experiment, self.winner, self.baseline = experiment, winner, baseline
        enrolment = experiment.enrolment
        self.task, self.training = enrolment.study.task, without_expression(enrolment.training)
        self.scores = [atlas_score(), *map(signature_score, library().values())]
        self.scores = [score for score in self.scores if score.name != winner.name]
        self._cohorts = {name: Measured(_one(enrolment.training, name)) for name in self.training.cohort_names}
        # A held-out site is a cohort of its own here, so that its genes are standardised among its patients.
        self._cohorts |= {
            name: Measured(patients) for name, patients in enrolment.external.items() if "+" not in patients.name
        }
        self._columns: dict[tuple[str, str], pd.DataFrame | None] = {}
        self._includes: dict[tuple[str, str], bool] = {}

    def tested(self) -> Iterator[Tested]:
        experiment, score = self.experiment, self.experiment.evaluator.score
        sides = self.winner, self.baseline
        if not experiment.leaves_cohorts_out:
            winner, baseline = ([table[score].to_numpy() for table in side.out_of_fold] for side in sides)
            yield Tested(self.winner.cross_validated, experiment.evaluator, experiment.folds, winner, baseline)
        rivals = {evaluation.label: evaluation for evaluation in self.baseline.evaluations if evaluation.scorable}
        for evaluation in (*self.winner.left_out, *self.winner.external):
            if evaluation.scorable and evaluation.label in rivals and evaluation.cohort in self._cohorts:
                patients = without_expression(self._cohorts[evaluation.cohort].patients)
                both = evaluation, rivals[evaluation.label]
                winner, baseline = ([side.tables["predictions"][score].to_numpy()] for side in both)
                one_fold = np.zeros((1, len(patients)), int)
                yield Tested(evaluation, self.task.evaluator(patients), one_fold, winner, baseline)

    def rank(self, tested: Tested, optimism: float) -> pd.DataFrame:
        """Give a row per signature, the best first. One that isn't ranked has a `reason`."""
        patients, inflation = tested.folds.shape[1], OVERLAP if tested.evaluation.protocol == Protocol.NESTED else 1
        drawn = bootstrap_counts(patients, RESAMPLES, self.task.settings.seed, inflation)
        resamples = np.vstack([np.ones(patients), drawn])
        baseline, winner = (_c_index(tested, scores, resamples) for scores in (tested.baseline, tested.winner))
        if tested.evaluation.protocol != Protocol.EXTERNAL:
            # It was picked as the best on these patients, and no signature was.
            winner -= optimism

        def row(name: str, c_index: np.ndarray, weights: str) -> dict:
            gain, lead = across_resamples(c_index - baseline), across_resamples(winner - c_index)
            figures = {"c_index": c_index[0], "gain": gain.value, "low": gain.low, "high": gain.high}
            leads = {"winners_lead": lead.value, "lead_low": lead.low, "lead_high": lead.high}
            return {"signature": name, "weights": weights, "winner": name == self.winner.name, **figures, **leads}

        rows = [row(self.winner.name, winner, "this study's")]
        for score, found in self._predictions(tested):
            if isinstance(found, str):
                rows.append({"signature": score.name, "winner": False, "reason": found})
            else:
                rows.append(row(score.name, _c_index(tested, found, resamples), _weights(score)))
        table = pd.DataFrame(rows).sort_values("c_index", ascending=False, kind="stable")
        table.insert(0, "rank", table["c_index"].rank(method="min", ascending=False))
        table.insert(0, "tested", tested.evaluation.label)
        return table.reindex(columns=[*table.columns.drop("reason", errors="ignore"), "reason"])

    def _predictions(self, tested: Tested) -> Iterator[tuple[FixedScore, list[np.ndarray] | str]]:
        """Yield each signature's held-out predictions, or the reason why it has none."""
        cohorts, folds, split = [tested.evaluation.cohort], None, None
        if tested.evaluation.protocol == Protocol.NESTED:
            trained_on = cohorts = list(self.training.cohort_names)
            folds = ClinicalFolds(self.task, self.training, tested.folds)
        else:
            trained_on = [name for name in self.training.cohort_names if name not in cohorts]
            training = self.training.take(np.flatnonzero(np.isin(self.training.cohorts, trained_on)))
            split = ClinicalSplit(self.task, training, tested.evaluator.patients)
        for score in self.scores:
            if any(self._came_from(score, name) for name in cohorts):
                yield score, CONTAMINATED
            elif any(self._read(score, name) is None for name in cohorts):
                yield score, NOT_SCORABLE
            elif all(self._read(score, name) is None for name in trained_on):
                yield score, NOT_TRAINABLE
            elif folds:
                yield score, folds.combined_scores(self._added(score, cohorts, cohorts))
            elif split:
                sides = (self._added(score, side, cohorts) for side in (trained_on, cohorts))
                yield score, [split.combined_score(*sides)]

    def _came_from(self, score: FixedScore, cohort: str) -> bool:
        for source in score.discovered_in:
            if (cohort, source) not in self._includes:
                self._includes[cohort, source] = self.experiment.origins.includes(
                    self._cohorts[cohort].patients, source
                )
        return any(self._includes[cohort, source] for source in score.discovered_in)

    def _read(self, score: FixedScore, cohort: str) -> pd.DataFrame | None:
        """Give a signature's standardised score or, if it has no weights, its genes' standard scores."""
        if (score.name, cohort) not in self._columns:
            try:
                columns = _columns(score, self._cohorts[cohort])
            except NotScorableError:
                columns = None
            self._columns[score.name, cohort] = columns
        return self._columns[score.name, cohort]

    def _added(self, score: FixedScore, cohorts: Sequence[str], tested: Sequence[str]) -> Added:
        """Stack cohorts on the columns that the `tested` ones have. What a cohort can't give counts as average."""
        wanted = pd.concat([self._read(score, name) for name in tested]).columns
        blocks = [
            np.zeros((len(self._cohorts[name].patients), len(wanted)))
            if (columns := self._read(score, name)) is None
            else columns.reindex(columns=wanted, fill_value=0).to_numpy()
            for name in cohorts
        ]
        return Added(np.vstack(blocks), score.directed)


def _columns(score: FixedScore, cohort: Measured) -> pd.DataFrame:
    if isinstance(score, SignatureScore) and not score.signature.weights:
        _, logs = score.measured(cohort)
        # Under the list's own symbols, which every cohort shares.
        listed = {symbol: gene for gene, symbol in cohort_symbols(score.signature.genes, cohort.patients).items()}
        return ((logs - logs.mean()) / logs.std(ddof=0)).rename(columns=listed)
    return pd.DataFrame({"score": standardised(score.read(cohort).score)})


def _weights(score: FixedScore) -> str:
    return "fitted here" if isinstance(score, SignatureScore) and not score.signature.weights else "its own"


def _one(training: Patients, cohort: str) -> Patients:
    """Return one training cohort, on every gene that it measures."""
    if training.cohort_names == (cohort,) and not training.further:
        return training
    values, genes = training.measured(cohort)
    clinical = training.clinical[training.cohorts == cohort]
    return replace(training, clinical=clinical, expression=values, genes=genes, further={})


def _c_index(tested: Tested, scores: Sequence[np.ndarray], resamples: np.ndarray) -> np.ndarray:
    """Return the mean over folds, as the leaderboard has it, and then its bootstrap copies."""
    evaluator, folds = tested.evaluator, tested.folds
    per_fold = [
        pooled_metric(evaluator, fold[None], [score], (fold == np.unique(fold)[:, None]).astype(float))
        for fold, score in zip(folds, scores, strict=True)
    ]
    copies = pooled_metric(evaluator, folds, scores, resamples)
    return copies - copies[0] + np.nanmean(per_fold)
