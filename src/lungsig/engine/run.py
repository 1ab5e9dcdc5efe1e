"""Run a study from its cohorts to its verdict."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import pandas as pd
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_limits

from lungsig.cache import Cache
from lungsig.cohort.cohort import Cohort
from lungsig.engine.candidates import gene_set_notes
from lungsig.engine.checks import DEFAULT_THRESHOLDS, Thresholds
from lungsig.engine.cross_validation import cross_validate
from lungsig.engine.description import describe_study
from lungsig.engine.enrolment import enrol
from lungsig.engine.executors import Executor, in_sequence
from lungsig.engine.experiment import Experiment, Records, update_each
from lungsig.engine.external import take_to_other_cohorts
from lungsig.engine.gate import decide
from lungsig.engine.gene_tables import version_table
from lungsig.engine.imputation import complete_cases
from lungsig.engine.lineup import Champion, chosen_variants, unused_estimator_notes, with_incumbent
from lungsig.engine.origins import Origins
from lungsig.engine.pooling import mixed_histologies
from lungsig.engine.random_sets import compare_with_random_sets
from lungsig.engine.recalibration import recalibrate_all
from lungsig.engine.record import Metrics, PatientCount, RecordedSettings, Role, StudyRecord, VariantRecord, contenders
from lungsig.engine.splitters import Splitter, make_folds
from lungsig.engine.study import Shared, Study
from lungsig.engine.symbols import in_cohort_symbols
from lungsig.engine.training import train_variants
from lungsig.errors import InputError
from lungsig.evaluation.estimates import Tables
from lungsig.evaluation.protocols import selection_optimism
from lungsig.scoring.storage import fingerprint


def run_study(
    study: Study,
    cohorts: Mapping[str, Cohort],
    *,
    estimators: Mapping[str, BaseEstimator] = {},
    thresholds: Thresholds = DEFAULT_THRESHOLDS,
    champion: Champion | None = None,
    splitter: Splitter | None = None,
    earlier_recipes: Collection[str] = (),
    executor: Executor = in_sequence,
    cache: Cache | None = None,
) -> StudyRecord:
    """Enrol, fit, evaluate and decide. `executor` and `cache` change how long it takes, and never the record.

    `cohorts` may also hold those that the study's signatures were discovered in. `earlier_recipes` are the ids of
    those that other runs have tried on its external cohorts.
    """
    split_by = study.settings.split_by or "patient"
    if splitter is None and study.settings.leaves_cohorts_out:
        split_by = "cohort"
    elif splitter is not None and split_by == "cohort":
        raise InputError("Give `cv`, or split by cohort, but not both.")
    # Folds already fill the cores, and the other matrices are too small for BLAS's threads to help.
    with threadpool_limits(1):
        enrolment = enrol(study.with_settings(split_by=split_by), cohorts)
        study, training = enrolment.study, enrolment.training
        variants, incumbent = with_incumbent(study, chosen_variants(study, estimators), champion, training.simulated)
        notes = [*enrolment.notes, *gene_set_notes(study.settings, training), *unused_estimator_notes(study, variants)]
        enrolment = replace(enrolment, notes=notes)
        variants = [in_cohort_symbols(variant.for_patients(training), training) for variant in variants]
        experiment = Experiment(
            enrolment,
            {variant.name: variant for variant in variants},
            study.task.evaluator(training),
            make_folds(study, training, splitter),
            executor,
            cache,
            Origins(cohorts),
        )
        records = cross_validate(experiment, train_variants(experiment))
        records = take_to_other_cohorts(experiment, records, thresholds)
        records = {name: record for name, record in records.items() if record.role != Role.SECONDARY_BASELINE}
        records = compare_with_random_sets(experiment, records)
        if study.settings.published:
            records = _run_published(experiment, records)
        records = recalibrate_all(experiment, records)
        record = _assemble(experiment, records, cohorts, earlier_recipes)
        record = replace(record, verdict=decide(record, thresholds, incumbent))
        return _flattened(describe_study(experiment, record))


def _run_published(experiment: Experiment, records: Records) -> Records:
    enrolment, shared = experiment.enrolment, Shared()
    covariates = enrolment.study.settings.covariates if enrolment.study.paper_takes_complete_cases else []
    training = complete_cases(enrolment.training, covariates)
    external = {name: complete_cases(patients, covariates) for name, patients in enrolment.external.items()}

    def run(record: VariantRecord) -> VariantRecord:
        if not (variant := experiment.variants[record.name]).in_paper:
            return record
        try:
            evaluations = enrolment.study.published(variant, training, external, shared)
        except InputError as error:
            return record.with_notes(f"The published protocol can't run here: {error}")
        return record.with_evaluations(*evaluations)

    return update_each(records, run)


def _assemble(
    experiment: Experiment, records: Records, cohorts: Mapping[str, Cohort], earlier_recipes: Collection[str]
) -> StudyRecord:
    enrolment, evaluator, folds = experiment.enrolment, experiment.evaluator, experiment.folds
    study, training = enrolment.study, enrolment.training
    metrics = Metrics(
        evaluator.metric,
        evaluator.label,
        evaluator.gain,
        evaluator.added,
        evaluator.gain_unit,
        experiment.leaves_cohorts_out,
    )
    optimism, histologies = 0.0, mixed_histologies(training)
    if candidates := contenders(records, metrics.ranking, Role.CANDIDATE):
        predictions = [candidate.out_of_fold for candidate in candidates]
        optimism = selection_optimism(evaluator, folds, predictions, study.settings.seed)
    question = study.question
    if not study.settings.covariates:
        question = question.replace("the clinical variables do", "chance does")
    fold_numbers = {f"repeat_{number}": repeat + 1 for number, repeat in enumerate(folds, 1)}
    return StudyRecord(
        study=study.name,
        kind=study.kind,
        question=question,
        outcome=study.task.outcome_name,
        cohort=training.name,
        simulated=training.simulated,
        metrics=metrics,
        settings=RecordedSettings(**study.settings.model_dump() | {"repeats": len(folds), "folds": folds.max() + 1}),
        counts=tuple(PatientCount(*row) for row in enrolment.counts.itertuples(index=False)),
        notes=tuple(enrolment.notes),
        variants=update_each(records, lambda record: _completed(_with_readings(record, cohorts), experiment)),
        optimism=optimism,
        recipes_tried=len(candidates) + len(set(earlier_recipes) - {record.recipe_id for record in records.values()}),
        external=tuple(enrolment.external),
        histologies=histologies if len(histologies) > 1 else {},
        guideline=study.task.guideline,
        digests={name: cohorts[name].digest for name in study.settings.cohorts},
        tables={"folds": pd.DataFrame(fold_numbers, training.clinical.index), "patient_counts": enrolment.counts},
    )


def _with_readings(record: VariantRecord, cohorts: Mapping[str, Cohort]) -> VariantRecord:
    """Have the model keep how the files of its cohorts were read."""
    assert record.model
    model = record.model
    readings = {
        name: reading.for_genes(model.genes)
        for name in (*model.trained_on, *model.cohorts)
        if name in cohorts and (reading := cohorts[name].reading)
    }
    return replace(record, model=replace(model, readings=readings))


def _completed(record: VariantRecord, experiment: Experiment) -> VariantRecord:
    """Identify the finished model, and set its out-of-fold predictions beside the outcomes."""
    assert record.model
    training, task = experiment.enrolment.training, experiment.enrolment.study.task
    outcomes = pd.DataFrame(task.outcome(training), training.clinical.index)
    outcomes = outcomes.filter(["event", "years", "competing", "label", "weight", "treated"]).rename(
        columns={"label": "outcome"}
    )
    repeats = {
        number: predictions[list(record.model.output.served)].join(outcomes)
        for number, predictions in enumerate(record.out_of_fold, 1)
    }
    table = pd.concat(repeats, names=["repeat"])
    table.insert(0, "fold", experiment.folds.ravel() + 1)
    identity = fingerprint(record.model) if record.servable else None
    tables = {**record.tables, "out_of_fold": table}
    if record.model.full_score:
        tables["versions"] = version_table(record.model)
    return replace(record, fingerprint=identity, tables=tables)


def _flattened(record: StudyRecord) -> StudyRecord:
    """Make each table's named index into columns, so that it is the same here as when read back from MLflow."""

    def flat(tables: Tables) -> Tables:
        return {
            name: table.reset_index(drop=not any(table.index.names)).rename(columns=str)
            for name, table in tables.items()
        }

    variants = {
        name: replace(
            variant,
            tables=flat(variant.tables),
            evaluations=tuple(
                replace(evaluation, tables=flat(evaluation.tables)) for evaluation in variant.evaluations
            ),
        )
        for name, variant in record.variants.items()
    }
    return replace(record, tables=flat(record.tables), variants=variants)
