"""The tables that describe a finished study, so that its report needs nothing but its record."""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from typing import cast

import numpy as np
import pandas as pd

from lungsig.cohort.patients import Patients
from lungsig.engine.enrolment import Enrolment
from lungsig.engine.experiment import Experiment, Records
from lungsig.engine.expression_views import coexpression, heat_map, principal_components
from lungsig.engine.fitting import predict_patients
from lungsig.engine.gene_scores import gene_score_of, ranks_by_risk
from lungsig.engine.library_ranking import library_ranking
from lungsig.engine.record import StudyRecord, VariantRecord
from lungsig.engine.study import Study
from lungsig.evaluation.classification import ClassificationEvaluator
from lungsig.evaluation.decision_curve import decision_curve
from lungsig.evaluation.evaluator import Evaluator
from lungsig.evaluation.patient_table import covariate_values, patient_table
from lungsig.evaluation.protocols import OVERLAP, Repeats
from lungsig.evaluation.subgroups import subgroup_table
from lungsig.evaluation.survival import SurvivalEvaluator
from lungsig.preprocess.inputs import Inputs
from lungsig.scoring.model import Model
from lungsig.scoring.outputs import survival_column

log = logging.getLogger(__name__)


def describe_study(experiment: Experiment, record: StudyRecord) -> StudyRecord:
    """Add the descriptive tables of the study and of each variant."""
    enrolment, verdict = experiment.enrolment, record.verdict
    tables, variants = dict(record.tables), dict(record.variants)
    with _dispensable("the patients' characteristics"):
        tables["patients"] = _patients(enrolment)
    with _dispensable("Cox tables and the gene score's curves"):
        if any(variant.model and ranks_by_risk(variant.model) for variant in variants.values()):
            tables |= _by_patient(enrolment)
            variants = {name: _with_gene_score(experiment, variant) for name, variant in variants.items()}
    if verdict.baseline:
        with _dispensable("subgroups and decision curves"):
            name = verdict.winner or verdict.baseline
            variants[name] = _set_against(experiment, variants[name], variants[verdict.baseline])
    # The one is mostly large arrays and the other small tables, so they can share the GIL.
    with ThreadPoolExecutor(1) as beside:
        expression = beside.submit(_describe_expression, enrolment, variants)
        with _dispensable("the ranking among published signatures"):
            tables["library"] = library_ranking(experiment, record)
    viewed, views = expression.result()
    tables |= views
    return replace(record, variants=viewed, tables={name: table for name, table in tables.items() if len(table)})


def _describe_expression(enrolment: Enrolment, variants: Records) -> tuple[Records, dict[str, pd.DataFrame]]:
    """Return the variants with their views of expression, and the study's own."""
    training, tables = enrolment.training, {}
    if len(genes := reduce(pd.Index.union, (training.measured(name)[1] for name in training.cohort_names))):
        tables["measured_genes"] = pd.DataFrame({"gene": genes})
        with _dispensable("heat maps and co-expression"):
            variants = {**variants, **_views(variants, training)}
        with _dispensable("principal components"):
            sets = [training, *enrolment.external.values()]
            tables["pca"] = principal_components(sets, enrolment.study.settings.seed)
    return variants, tables


@contextmanager
def _dispensable(what: str) -> Iterator[None]:
    """The models are trained by now, and are worth more than a picture."""
    try:
        yield
    except Exception as error:
        log.debug("Describing a study failed", exc_info=error)
        log.warning("The report will lack %s (%s: %s).", what, type(error).__name__, error)


def _patients(enrolment: Enrolment) -> pd.DataFrame:
    training, settings = enrolment.training, enrolment.study.settings
    sets = {(name, "training"): training.clinical[training.cohorts == name] for name in training.cohort_names}
    sets |= {(name, "external"): patients.clinical for name, patients in enrolment.external.items()}
    tables = {
        key: patient_table(clinical, settings.covariates, settings.endpoint, settings.event_name)
        for key, clinical in sets.items()
    }
    return pd.concat(tables, names=["cohort", "role"]).reset_index(["cohort", "role"])


def _by_patient(enrolment: Enrolment) -> dict[str, pd.DataFrame]:
    """Keep each patient's outcome and covariates, so that any variant's tables can be made later."""
    study, outcomes, covariates = enrolment.study, [], []
    for patients in (enrolment.training, *enrolment.external.values()):
        outcome = pd.DataFrame(study.task.outcome(patients), patients.clinical.index)
        if "years" not in outcome:
            return {}
        outcomes.append(outcome.filter(["event", "years", "competing", "stratum"]))
        covariates.append(covariate_values(patients.clinical, [*study.settings.covariates, "stage"]))
    table = pd.concat(outcomes)
    if "competing" in table and not table["competing"].any():
        table = table.drop(columns="competing")
    return {"outcomes": table, "covariates": pd.concat(covariates)}


def _with_gene_score(experiment: Experiment, variant: VariantRecord) -> VariantRecord:
    """Log the held-out gene scores, and what the folds' overlap multiplies the variance of a test of them by."""
    if not (variant.finished and "cut_offs" in variant.tables):
        return variant
    scores = np.concatenate([gene_score_of(repeat) for repeat in variant.out_of_fold])
    overlap = 1.0 if experiment.variants[variant.name].locked else OVERLAP
    tables = {
        "out_of_fold": variant.tables["out_of_fold"].assign(gene_score=scores),
        "cut_offs": variant.tables["cut_offs"].assign(overlap=overlap),
    }
    return replace(variant, tables={**variant.tables, **tables})


def _set_against(experiment: Experiment, variant: VariantRecord, baseline: VariantRecord) -> VariantRecord:
    """Compare a variant with the baseline, in the folds and in each external cohort that both could score."""
    study, external = experiment.enrolment.study, experiment.enrolment.external
    tables = _comparison(study, experiment.evaluator, experiment.folds, variant.out_of_fold, baseline.out_of_fold)
    evaluations = [variant.cross_validated.with_tables(**tables)]
    rivals = {evaluation.cohort: evaluation for evaluation in baseline.external if evaluation.scorable}
    for evaluation in variant.evaluations[1:]:
        if "predictions" in evaluation.tables and evaluation.cohort in rivals:
            patients = external[evaluation.cohort]
            both = [[side.tables["predictions"]] for side in (evaluation, rivals[evaluation.cohort])]
            tables = _comparison(study, study.task.evaluator(patients), np.zeros((1, len(patients)), int), *both)
            evaluation = evaluation.with_tables(**tables)
        evaluations.append(evaluation)
    return replace(variant, evaluations=tuple(evaluations))


def _comparison(
    study: Study, evaluator: Evaluator, folds: np.ndarray, model: Repeats, baseline: Repeats
) -> dict[str, pd.DataFrame]:
    events = study.task.events(evaluator.patients)
    tables = {"subgroups": subgroup_table(evaluator, folds, model, baseline, events, study.settings.seed)}
    both = {"model": model[0], "baseline": baseline[0]}
    if isinstance(evaluator, ClassificationEvaluator):
        risks = {name: table["probability"].to_numpy() for name, table in both.items()}
        tables["decision_curve"] = decision_curve(risks, evaluator.actual, evaluator.weight)
    elif isinstance(evaluator, SurvivalEvaluator):
        risks = {name: 1 - table[survival_column(evaluator.horizon)].to_numpy() for name, table in both.items()}
        happened, weights = evaluator.happened_by(evaluator.horizon), evaluator.censoring_weights[evaluator.horizon]
        if weights.any() and np.isfinite([*risks.values()]).all():
            tables["decision_curve"] = decision_curve(risks, happened, weights)
    return tables


def _views(variants: Records, training: Patients) -> Records:
    """View each signature on the genes that all cohorts share or, if it has versions, on its first one's cohort."""
    viewed, scores = {}, {}
    for variant in (variant for variant in variants.values() if variant.genes and variant.model):
        model, patients = cast(Model, variant.model), training
        if model.full_score and training.further:
            cohort = model.platforms[0].name
            values, genes = training.measured(cohort)
            patients = replace(
                training.take(training.cohort_rows()[cohort]), expression=values, genes=genes, further={}
            )
        if patients.name not in scores:
            scores[patients.name] = Inputs().fit_transform(patients)
        viewed[variant.name] = _with_views(variant, scores[patients.name], patients)
    return viewed


def _with_views(variant: VariantRecord, scores: pd.DataFrame, patients: Patients) -> VariantRecord:
    model, genes = cast(Model, variant.model), list(variant.tables["genes"].index[: variant.genes])
    # A model's first served number is what it ranks patients by.
    ranked_by = next(name for name, kind in model.output.served.items() if kind is float)
    risk = predict_patients(model, patients)[ranked_by].to_numpy()
    views = {"heat_map": heat_map(scores[genes], risk), "coexpression": coexpression(scores, genes)}
    return replace(variant, tables={**variant.tables, **views})
