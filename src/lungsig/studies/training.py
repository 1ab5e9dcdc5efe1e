"""Run a study: fit every variant on every fold, then evaluate it under each protocol."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from lungsig.cohort.origins import TCGA_SITES, comes_from
from lungsig.cohort.patients import Patients
from lungsig.errors import InputError, some
from lungsig.evaluation.estimates import Estimate, Evaluation
from lungsig.evaluation.folds import assign_folds, assign_site_folds, crossed
from lungsig.evaluation.judge import Judge
from lungsig.evaluation.protocols import held_out, nested
from lungsig.preprocess.calibration import NotScorableError, calibrate, lacking_note
from lungsig.scoring.model import Model
from lungsig.shelf import Shelf
from lungsig.studies.enrolment import Enrolment
from lungsig.studies.fitting import Failure, Fit, predict_patients
from lungsig.studies.results import StudyResult, VariantResult
from lungsig.studies.reuse import Spread, fit_splits, one_by_one
from lungsig.studies.study import Shared, Study, Variant


def chosen_variants(study: Study) -> list[Variant]:
    """Return the variants that the settings name, or all, with the baselines either way."""
    variants, named = study.variants(), study.settings.variants
    known = [variant.name for variant in variants if variant.role != "yardstick"]
    if unknown := [name for name in named if name not in known]:
        raise InputError(f"Study {study.name} has no variant {some(unknown)}. It has {', '.join(known)}.")
    return [variant for variant in variants if not named or variant.name in named or variant.role != "candidate"]


def train_study(
    enrolment: Enrolment, variants: Sequence[Variant], spread: Spread = one_by_one, shelf: Shelf | None = None
) -> StudyResult:
    study, training = enrolment.study, enrolment.training
    folds = make_folds(study, training)
    result = StudyResult(enrolment, study.judge(training), folds, {})
    for variant in variants:
        result.variants[variant.name] = own = VariantResult(variant, notes=_caveats(variant, enrolment))
        if obstacle := variant.obstacle(training):
            own.status, own.reason = ("failed" if variant.name in study.settings.variants else "skipped", obstacle)

    runnable = [own.variant for own in _finished(result)]
    splits = [np.arange(len(training)), *training_rows(folds)]
    fits = fit_splits(study, runnable, training, splits, spread, shelf)
    for own in _finished(result):
        with _failing_alone(own):
            _collect(own, [fold[own.name] for fold in fits], training, folds)

    baselines = _baselines(result)
    for own in _finished(result):
        with _failing_alone(own):
            rivals = {gain: rival.out_of_fold for gain, rival in baselines.items()}
            evaluation = nested(result.judge, folds, own.out_of_fold, rivals)
            own.evaluations.append(_labelled(evaluation, own.variant, training))
    for name in (name for name in enrolment.references if name not in enrolment.external):
        for own in _finished(result):
            try:
                own.model, note = _calibrated(cast(Model, own.model), enrolment.references[name])
            except NotScorableError as error:
                note = f"Not calibrated: {error}"
            own.notes += [note] if note else []
    for name, patients in enrolment.external.items():
        _evaluate_external(result, name, patients, baselines)
    for name in [name for name, own in result.variants.items() if own.variant.role == "yardstick"]:
        del result.variants[name]
    if study.settings.published:
        shared = Shared()
        for own in _finished(result):
            try:
                own.evaluations += study.published(own.variant, training, enrolment.external, shared)
            except InputError as error:
                own.notes.append(f"The published protocol can't run here: {error}")
            except Exception as error:
                _fail(own, error)
    return result


def make_folds(study: Study, patients: Patients) -> np.ndarray:
    settings = study.settings
    if settings.split_by == "patient":
        balance = crossed(study.events(patients).astype(int), patients.groups())
        return assign_folds(balance, settings.folds, settings.repeats, settings.seed)
    sites = patients.clinical.reindex(columns=["site"])["site"]
    if sites.nunique() < settings.folds:
        raise InputError(
            f"Study {study.name} splits {settings.folds} folds by site, but {patients.name} has "
            f"{sites.nunique()} sites. Lower `folds` in params.yaml, or use --holdout-site."
        )
    codes = pd.factorize(sites, sort=True, use_na_sentinel=False)[0]
    folds = assign_site_folds(codes, settings.folds, settings.repeats, settings.seed)
    for rows in training_rows(folds):
        if unseen := set(patients.cohort_names) - set(patients.cohorts[rows]):
            raise InputError(
                f"Split by site, all of {some(unseen)} falls in one fold, so it can't be pooled. "
                "Make it an external cohort instead."
            )
    return folds


def training_rows(folds: np.ndarray) -> list[np.ndarray]:
    """Return the training rows of each fold of each repeat."""
    return [np.flatnonzero(repeat != fold) for repeat in folds for fold in np.unique(folds)]


def _caveats(variant: Variant, enrolment: Enrolment) -> list[str]:
    """Add to a variant's own caveat any source that matches no cohort, since a typo would hide contamination."""
    cohorts, caveats = ([enrolment.training, *enrolment.external.values()], [variant.caveat] if variant.caveat else [])
    for name in variant.discovered_in:
        if name not in TCGA_SITES and not any(comes_from(patients, name) for patients in cohorts):
            caveats.append(f"It was discovered in {name}, which is taken to be none of these cohorts.")
    return caveats


def _finished(result: StudyResult) -> list[VariantResult]:
    return [own for own in result.variants.values() if own.status == "finished"]


@contextmanager
def _failing_alone(own: VariantResult) -> Iterator[None]:
    """Record an error as this variant's failure, so that the others go on."""
    try:
        yield
    except Exception as error:
        _fail(own, error)


def _fail(own: VariantResult, error: Exception) -> None:
    own.status, own.reason, own.model, own.evaluations = "failed", Failure.of(error).reason, None, []


def _collect(own: VariantResult, attempts: list[Fit | Failure], training: Patients, folds: np.ndarray) -> None:
    """Keep the final model, and predict each test fold from its own."""
    for attempt in attempts:
        if isinstance(attempt, Failure):
            own.status, own.reason = "failed", attempt.reason
            return
    final, *per_fold = cast(list[Fit], attempts)
    own.model, own.tables = final.model, {**final.tables, "genes": _gene_table(final, per_fold)}
    own.tables["terms"] = final.weights.drop(final.model.signature).rename_axis("term").to_frame("weight")
    if absent := [gene for gene in own.variant.genes if gene not in training.genes]:
        own.notes.append(f"Fitted without the genes that aren't measured: {', '.join(absent)}.")
    models = (fit.model for fit in per_fold)
    for repeat in folds:
        parts = [predict_patients(next(models), training, repeat == fold) for fold in np.unique(folds)]
        own.out_of_fold.append(pd.concat(parts).reindex(training.clinical.index))


def _gene_table(final: Fit, per_fold: Sequence[Fit]) -> pd.DataFrame:
    """List the signature by weight, then the reference genes, with the share of folds that chose each."""
    model = final.model
    chosen = pd.Series([gene for fit in per_fold for gene in fit.model.signature], dtype=object).value_counts()
    table = pd.DataFrame(index=pd.Index(model.genes, object, name="gene"))
    table["weight"] = final.weights.reindex(table.index, fill_value=0.0)
    table["weight"] *= model.units  # per standard deviation, whatever the features' unit
    table["role"] = np.where(table.index.isin(model.signature), "signature", "reference")
    table["selection_frequency"] = chosen.reindex(table.index, fill_value=0) / len(per_fold)
    return table.iloc[np.lexsort((-table["weight"].abs(), table["role"] == "reference"))]


def _baselines(result: StudyResult) -> dict[str, VariantResult]:
    """Name each gain's rival: the best baseline, and each yardstick."""
    judge, finished = result.judge, _finished(result)

    def figure(own: VariantResult) -> float:
        return nested(judge, result.folds, own.out_of_fold, {}).metrics[judge.metric].value or 0.0

    baselines = [own for own in finished if own.variant.role == "baseline"]
    if len(baselines) > 1:
        baselines = [max(baselines, key=figure)]
    yardsticks = {f"{judge.gain}_{own.name}": own for own in finished if own.variant.role == "yardstick"}
    return ({judge.gain: baselines[0]} if baselines else {}) | yardsticks


def _labelled(evaluation: Evaluation, variant: Variant, patients: Patients) -> Evaluation:
    """Relabel the result of a fixed list on patients that it was discovered in."""
    if any(comes_from(patients, name) for name in variant.discovered_in):
        return replace(evaluation, protocol="contaminated")
    return evaluation


def _evaluate_external(result: StudyResult, name: str, patients: Patients, baselines: dict[str, VariantResult]) -> None:
    study = result.enrolment.study
    judge: Judge = study.judge(patients)
    predictions, notes = {}, {}
    for own in _finished(result):
        with _failing_alone(own):
            try:
                own.model, notes[own.name] = _ready_for(cast(Model, own.model), result.enrolment, patients)
                predictions[own.name] = predict_patients(own.model, patients)
            except NotScorableError as error:
                note = f"Not scorable: {error}"
                metrics = dict.fromkeys([judge.metric, judge.gain], Estimate(note=note))
                own.evaluations.append(Evaluation("external", name, metrics, note=note))
    rivals = {gain: predictions[own.name] for gain, own in baselines.items() if own.name in predictions}
    for own in (result.variants[variant] for variant in predictions):
        with _failing_alone(own):
            evaluation = held_out("external", judge, predictions[own.name], rivals, study.settings.seed)
            evaluation.tables["predictions"] = predictions[own.name].reset_index()
            evaluation = replace(evaluation, cohort=name, note=notes[own.name])
            own.evaluations.append(_labelled(evaluation, own.variant, patients))


def _ready_for(model: Model, enrolment: Enrolment, patients: Patients) -> tuple[Model, str]:
    """Make a model ready for an external cohort or a held-out site."""
    if absent := [field.name for field in model.fields if field.name not in patients.clinical]:
        raise NotScorableError(f"{patients.name} doesn't record {some(absent)}.")
    for field in (field for field in model.fields if field.seen and field.terms):
        if unknown := set(patients.clinical[field.name]) - set(field.accepted):
            raise NotScorableError(
                f"{field.name} in {patients.name} has {some(sorted(map(str, unknown)))}, but the model knows "
                f"{some(field.accepted, 20)}. Spell its categories as the training cohort does."
            )
    if patients.name not in enrolment.references:
        if model.genes and (unseen := set(patients.cohort_names) - set(model.trained_on)):
            raise NotScorableError(f"All of {some(unseen)} is held out. Make it an external cohort instead.")
        return model, ""
    return _calibrated(model, enrolment.references[patients.name])


def _calibrated(model: Model, reference: Patients) -> tuple[Model, str]:
    model = calibrate(model, reference)
    return model, lacking_note(model, reference.name)
