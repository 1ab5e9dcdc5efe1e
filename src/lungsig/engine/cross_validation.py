"""Evaluate out-of-fold predictions: nested within the training patients, or with each cohort left out in turn."""

from dataclasses import replace
from functools import cache
from typing import cast

import numpy as np

from lungsig.engine.experiment import Experiment, Records, update_each
from lungsig.engine.external import evaluate_cohort, summary_of
from lungsig.engine.fitting import predict_patients
from lungsig.engine.record import Role, VariantRecord
from lungsig.engine.rivals import rivals_of
from lungsig.evaluation.estimates import Protocol
from lungsig.evaluation.evaluator import Evaluator
from lungsig.evaluation.protocols import OVERLAP, Nested, locked_score_test
from lungsig.scoring.model import Model


def cross_validate(experiment: Experiment, records: Records) -> Records:
    if experiment.leaves_cohorts_out:
        return _left_out(experiment, records)
    training, study = experiment.enrolment.training, experiment.enrolment.study
    records = _nested(experiment, records, experiment.evaluator, np.arange(len(training)))
    rows = np.flatnonzero(~np.isin(training.cohorts, list(experiment.enrolment.not_evidence)))
    if 0 < len(rows) < len(training):
        # Only these can count towards the gate.
        records = _nested(experiment, records, study.task.evaluator(training.take(rows)), rows)
    return records


def _learns_genes(experiment: Experiment, record: VariantRecord) -> bool:
    """A baseline or a locked score has a few weights and selects nothing, so its folds are all but independent."""
    return record.role == Role.CANDIDATE and not experiment.variants[record.name].locked


def _nested(experiment: Experiment, records: Records, evaluator: Evaluator, rows: np.ndarray) -> Records:
    folds, patients, seed = experiment.folds[:, rows], evaluator.patients, experiment.enrolment.study.settings.seed
    predictions = {
        name: [repeat.iloc[rows] for repeat in record.out_of_fold]
        for name, record in records.items()
        if record.finished
    }
    rivals = rivals_of(records, predictions, evaluator, folds)

    @cache
    def nested(inflation: float) -> Nested:
        return Nested(evaluator, folds, rivals, seed, inflation)

    def evaluate(record: VariantRecord) -> VariantRecord:
        evaluation = nested(OVERLAP if _learns_genes(experiment, record) else 1.0).evaluate(predictions[record.name])
        if experiment.variants[record.name].locked:
            scores = predict_patients(cast(Model, record.model), patients)
            evaluation = evaluation.with_metrics(**locked_score_test(evaluator, scores))
        return record.with_evaluations(experiment.labelled(record.name, evaluation, patients))

    return update_each(records, evaluate)


def _left_out(experiment: Experiment, records: Records) -> Records:
    training = experiment.enrolment.training
    for name, rows in training.cohort_rows().items():
        predictions = {key: record.out_of_fold[0].iloc[rows] for key, record in records.items() if record.finished}
        notes = {key: table["refusal"].iloc[0] for key, table in predictions.items()}
        predictions = {key: table.drop(columns="refusal") for key, table in predictions.items() if not notes[key]}
        records = evaluate_cohort(experiment, records, Protocol.LEFT_OUT, name, training.take(rows), predictions, notes)

    def summarise(record: VariantRecord) -> VariantRecord:
        # Left-out cohorts train on each other, as folds do.
        overlap = OVERLAP if _learns_genes(experiment, record) else 1.0
        separate = tuple(replace(evaluation, overlap=overlap) for evaluation in record.evaluations)
        pooled = summary_of(Protocol.LEFT_OUT, separate, experiment.evaluator)
        if any(evaluation.protocol == Protocol.CONTAMINATED for evaluation in separate):
            pooled = replace(pooled, protocol=Protocol.CONTAMINATED)
        return replace(record, evaluations=(pooled, *separate))

    return update_each(records, summarise)
