"""The tables that describe a finished study, so that its report needs nothing but what was logged."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

from lungsig.evaluation.classification import ClassificationJudge
from lungsig.evaluation.decision_curve import decision_curve
from lungsig.evaluation.estimates import Evaluation
from lungsig.evaluation.judge import Judge
from lungsig.evaluation.patient_table import patient_table
from lungsig.evaluation.protocols import Repeats
from lungsig.evaluation.subgroups import subgroup_table
from lungsig.evaluation.survival import SurvivalJudge
from lungsig.preprocess.inputs import Inputs
from lungsig.scoring.answers import survival_column
from lungsig.studies.enrolment import Enrolment
from lungsig.studies.expression_views import coexpression, heat_map, principal_components
from lungsig.studies.fitting import predict_patients
from lungsig.studies.gate import Verdict
from lungsig.studies.results import StudyResult, VariantResult
from lungsig.studies.study import Study

log = logging.getLogger(__name__)


def describe_study(result: StudyResult, verdict: Verdict) -> dict[str, pd.DataFrame]:
    """Add each variant's descriptive tables to its own, and return the study's."""
    enrolment, tables = result.enrolment, {}
    with _dispensable("the patients' characteristics"):
        tables["patients"] = _patients(enrolment)
    if verdict.baseline:
        with _dispensable("subgroups and decision curves"):
            _set_against(result, result.variants[verdict.winner or verdict.baseline], verdict.baseline)
    if len(genes := enrolment.training.genes):
        tables["measured_genes"] = pd.DataFrame({"gene": genes})
        with _dispensable("heat maps and co-expression"):
            _view_signatures(result)
        with _dispensable("principal components"):
            sets = [enrolment.training, *enrolment.external.values()]
            tables["pca"] = principal_components(sets, enrolment.study.settings.seed)
    return {name: table for name, table in tables.items() if len(table)}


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
    tables = {key: patient_table(own, settings.covariates, settings.endpoint) for key, own in sets.items()}
    return pd.concat(tables, names=["cohort", "role"]).reset_index(["cohort", "role"])


def _set_against(result: StudyResult, own: VariantResult, baseline: str) -> None:
    """Compare a variant with the baseline, in the folds and in each external cohort that both could score."""
    study, rival = result.enrolment.study, result.variants[baseline]
    _compare(study, result.judge, result.folds, own.evaluations[0], own.out_of_fold, rival.out_of_fold)
    rivals = {one.cohort: one.tables["predictions"] for one in rival.evaluations if "predictions" in one.tables}
    for one in own.evaluations:
        if "predictions" in one.tables and one.cohort in rivals:
            patients = result.enrolment.external[one.cohort]
            one_fold = np.zeros((1, len(patients)), int)
            _compare(study, study.judge(patients), one_fold, one, [one.tables["predictions"]], [rivals[one.cohort]])


def _compare(
    study: Study, judge: Judge, folds: np.ndarray, evaluation: Evaluation, model: Repeats, baseline: Repeats
) -> None:
    patients, settings = judge.patients, study.settings
    evaluation.tables["subgroups"] = subgroup_table(
        judge, folds, model, baseline, study.events(patients), settings.seed
    )
    both = {"model": model[0], "baseline": baseline[0]}
    if isinstance(judge, ClassificationJudge):
        risks = {name: table["probability"].to_numpy() for name, table in both.items()}
        evaluation.tables["decision_curve"] = decision_curve(risks, judge.actual, judge.weight)
    elif isinstance(judge, SurvivalJudge):
        risks = {name: 1 - table[survival_column(judge.horizon)].to_numpy() for name, table in both.items()}
        happened, weights = judge.happened_by(judge.horizon), judge.censoring_weights[judge.horizon]
        if weights.any() and np.isfinite([*risks.values()]).all():
            evaluation.tables["decision_curve"] = decision_curve(risks, happened, weights)


def _view_signatures(result: StudyResult) -> None:
    training = result.enrolment.training
    scores = Inputs().fit_transform(training)
    for own in result.variants.values():
        if own.model and own.model.signature:
            genes = list(own.tables["genes"].index[: len(own.model.signature)])
            # A model's first served number is what it ranks patients by.
            ranked_by = next(name for name, kind in own.model.answer.served.items() if kind is float)
            risk = predict_patients(own.model, training)[ranked_by].to_numpy()
            own.tables["heat_map"] = heat_map(scores[genes], risk)
            own.tables["coexpression"] = coexpression(scores, genes)
