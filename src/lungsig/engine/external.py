"""Take a study's final models to other cohorts: calibrate them there, and test them where there are outcomes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
import pandas as pd

from lungsig.cohort.patients import Patients
from lungsig.engine.checks import Thresholds, is_miscalibrated
from lungsig.engine.experiment import Experiment, Records, update_each
from lungsig.engine.fitting import predict_patients
from lungsig.engine.record import VariantRecord
from lungsig.engine.rivals import rivals_of
from lungsig.errors import some
from lungsig.evaluation.estimates import NOT_ESTIMABLE, Estimate, Evaluation, Protocol, point
from lungsig.evaluation.evaluator import Evaluator
from lungsig.evaluation.meta_analysis import pooled_evaluation
from lungsig.evaluation.protocols import HeldOut
from lungsig.preprocess.calibration import NotScorableError, with_unrecorded
from lungsig.preprocess.transport import calibrate, platform_note
from lungsig.scoring.fields import column_of
from lungsig.scoring.model import Model
from lungsig.scoring.population import WithheldRisks


def take_to_other_cohorts(experiment: Experiment, records: Records, thresholds: Thresholds) -> Records:
    enrolment = experiment.enrolment
    for name, reference in enrolment.references.items():
        if name not in enrolment.external:
            records = update_each(records, partial(_with_platform, reference))
    for name in enrolment.external:
        records = _evaluate_external(experiment, records, name, thresholds)

    def summarise(record: VariantRecord) -> VariantRecord:
        if len(_comparable(record.external)) < 2:
            return record
        return record.with_evaluations(summary_of(Protocol.EXTERNAL, record.external, experiment.evaluator))

    return update_each(records, summarise)


def evaluate_cohort(
    experiment: Experiment,
    records: Records,
    protocol: Protocol,
    name: str,
    patients: Patients,
    predictions: Mapping[str, pd.DataFrame],
    notes: Mapping[str, str],
) -> Records:
    """Evaluate each variant on patients whom its model never saw. One without `predictions` couldn't score them."""
    study = experiment.enrolment.study
    evaluator, one_fold = study.task.evaluator(patients), np.zeros((1, len(patients)), int)
    rivals = rivals_of(records, {key: [table] for key, table in predictions.items()}, evaluator, one_fold)
    held_out = HeldOut(protocol, evaluator, {gain: table for gain, (table,) in rivals.items()}, study.settings.seed)

    def evaluate(record: VariantRecord) -> VariantRecord:
        note = notes[record.name]
        if (table := predictions.get(record.name)) is None:
            metrics = dict.fromkeys([evaluator.metric, evaluator.gain], Estimate(note=note))
            refused = Evaluation(protocol, name, metrics, note=note, scorable=False)
            return record.with_evaluations(experiment.labelled(record.name, refused, patients))
        evaluation = held_out.evaluate(table)
        evaluation = replace(evaluation.with_tables(predictions=table.reset_index()), cohort=name, note=note)
        if "fidelity" in table:
            evaluation = evaluation.with_metrics(fidelity=point(table["fidelity"].mean()))
        return record.with_evaluations(experiment.labelled(record.name, evaluation, patients))

    return update_each(records, evaluate)


def summary_of(protocol: Protocol, evaluations: Sequence[Evaluation], evaluator: Evaluator) -> Evaluation:
    pooled = pooled_evaluation(protocol, _comparable(evaluations), (evaluator.gain, evaluator.added))
    nothing = dict.fromkeys([evaluator.metric, evaluator.gain, evaluator.added], NOT_ESTIMABLE)
    return replace(pooled, metrics=nothing | dict(pooled.metrics))


def _comparable(evaluations: Sequence[Evaluation]) -> list[Evaluation]:
    """Leave out the cohorts that answer another question: of another histology, or of a gain without stage."""
    return [evaluation for evaluation in evaluations if evaluation.scorable and evaluation.counts]


def ready_for(model: Model, patients: Patients, reference: Patients | None) -> Model:
    """Make a model ready for another cohort, calibrated on its `reference` patients, or for a held-out site."""
    if absent := [name for name in getattr(model.output, "strata", ()) if not patients.records(name).all()]:
        raise NotScorableError(f"{patients.name} doesn't record {some(absent)}.")
    for field in (field for field in model.fields if field.seen and field.terms):
        if unknown := set(column_of(patients.clinical, field.name).dropna()) - set(field.accepted):
            raise NotScorableError(
                f"{field.name} in {patients.name} has {some(sorted(map(str, unknown)))}, but the model knows "
                f"{some(field.accepted, 20)}. Spell its categories as the training cohort does."
            )
    if reference is not None:
        return calibrate(with_unrecorded(model, patients), reference)
    if model.genes and (unseen := set(patients.cohort_names) - set(model.cohorts)):
        raise NotScorableError(f"The model has no platform for {some(unseen)}. Make it an external cohort instead.")
    return model


def _evaluate_external(experiment: Experiment, records: Records, name: str, thresholds: Thresholds) -> Records:
    patients, predictions, notes = experiment.enrolment.external[name], {}, {}

    def predict(record: VariantRecord) -> VariantRecord:
        variant = experiment.variants[record.name]
        try:
            if variant.genes and variant.locked and (reason := variant.reason_to_skip(patients)):
                raise NotScorableError(f"in {name}, {reason}.")
            model = ready_for(cast(Model, record.model), patients, experiment.enrolment.references.get(name))
        except NotScorableError as error:
            notes[record.name] = f"Not scorable: {error}"
            return record
        predictions[record.name], notes[record.name] = predict_patients(model, patients), platform_note(model, name)
        return replace(record, model=model)

    def withhold_wrong_risks(record: VariantRecord) -> VariantRecord:
        model, ratio = cast(Model, record.model), record.evaluations[-1].metrics.get("calibration_ratio", NOT_ESTIMABLE)
        if not is_miscalibrated(ratio, thresholds):
            return record
        return replace(record, model=replace(model, withheld=(*model.withheld, _withheld(name, patients, ratio))))

    records = update_each(records, predict)
    records = evaluate_cohort(experiment, records, Protocol.EXTERNAL, name, patients, predictions, notes)
    return update_each(records, withhold_wrong_risks)


def _with_platform(reference: Patients, record: VariantRecord) -> VariantRecord:
    try:
        model = calibrate(cast(Model, record.model), reference)
    except NotScorableError as error:
        return record.with_notes(f"Not calibrated: {error}")
    return replace(record, model=model).with_notes(platform_note(model, reference.name))


def _withheld(name: str, patients: Patients, ratio: Estimate) -> WithheldRisks:
    reason = f"No absolute risk is given: in {name} the observed risk was {ratio.value:.2f} times the predicted."
    if name == patients.name:
        return WithheldRisks("platform", name, reason)
    return WithheldRisks("site", patients.clinical["site"].iloc[0], reason)
