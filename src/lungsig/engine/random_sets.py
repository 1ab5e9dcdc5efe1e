"""Set each signature against random gene sets of its size, fitted on the same folds."""

from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from lungsig.cache import key_of
from lungsig.cohort.patients import Patients
from lungsig.engine.experiment import Experiment, Records, update_each
from lungsig.engine.record import VariantRecord
from lungsig.engine.reuse import training_key
from lungsig.engine.splitters import splits_of
from lungsig.engine.study import Study
from lungsig.evaluation.protocols import against_random, pooled_metric
from lungsig.kernels.transpose import by_gene
from lungsig.preprocess.assay import Assay, read_assay
from lungsig.preprocess.inputs import Inputs
from lungsig.scoring.fields import CLINICAL_PREFIX
from lungsig.tasks.gene_sets import draw_sets

# Fitting a thousand sets of more genes than this would take longer than the study.
MOST_GENES = 500


class Shape(NamedTuple):
    """Signatures of one shape share their random sets."""

    genes: int
    with_covariates: bool


def compare_with_random_sets(experiment: Experiment, records: Records) -> Records:
    """Add `random_p`, and the random sets' own value, to each signature's cross-validated evaluation."""
    shapes = {
        name: Shape(record.genes, len(record.model.features) > len(record.model.signature))
        for name, record in records.items()
        if record.model and record.genes and record.genes <= MOST_GENES and not record.risk_based
    }
    if not (shapes and experiment.enrolment.study.settings.random_sets):
        return records
    nulls, evaluator = _nulls(experiment, sorted(set(shapes.values()))), experiment.evaluator

    def compare(record: VariantRecord) -> VariantRecord:
        if shapes.get(record.name) not in nulls:
            return record
        null = nulls[shapes[record.name]]
        metrics = against_random(evaluator, experiment.folds, record.out_of_fold, null)
        evaluation = record.cross_validated.with_metrics(**metrics)
        evaluation = evaluation.with_tables(random_sets=pd.DataFrame({evaluator.metric: null}))
        return replace(record, evaluations=(evaluation, *record.evaluations[1:]))

    return update_each(records, compare)


def _nulls(experiment: Experiment, shapes: list[Shape]) -> dict[Shape, np.ndarray]:
    """Return the value of each random set of each shape, or nothing for a study that has no such null."""
    study, training = experiment.enrolment.study, experiment.enrolment.training
    folds, cache, nulls = experiment.folds, experiment.cache, {}
    if cache:
        shared = key_of(training_key(study, training), folds, study.settings.random_sets)
        keys = {shape: key_of(shared, shape) for shape in shapes}
        nulls = {shape: np.frombuffer(kept) for shape in shapes if (kept := cache.get(keys[shape]))}
    if not (wanted := [shape for shape in shapes if shape not in nulls]):
        return nulls
    splits = [rows for rows, _ in splits_of(folds)]
    per_fold = list(experiment.executor(f"{study.name}: random sets", _score_fold, (study, training, wanted), splits))
    for shape in wanted:
        parts = [fold.pop(shape) for fold in per_fold]
        if any(part is None for part in parts):
            continue
        scores = np.empty((len(folds), study.settings.random_sets, len(training)), np.float32)
        for (repeat, fold), part in zip(np.ndindex(len(folds), folds.max() + 1), parts, strict=True):
            scores[repeat][:, folds[repeat] == fold] = part
        nulls[shape] = pooled_metric(experiment.evaluator, folds, list(scores), np.ones((1, len(training))))
        if cache:
            cache.put(keys[shape], nulls[shape].astype(np.float64).tobytes())
    return nulls


def _score_fold(job: tuple[Study, Patients, list[Shape]], rows: np.ndarray) -> dict[Shape, np.ndarray | None]:
    study, patients, shapes = job
    training = study.task.learnable(patients.take(rows))
    test = patients.take(np.setdiff1d(np.arange(len(patients)), rows))
    tables, y, scores = _standardised(study, training, test), study.task.learning_outcome(training), {}
    # The fits read one gene at a time, so the table is turned once for all shapes.
    tables[0] = pd.DataFrame(by_gene(tables[0].to_numpy()).T, columns=tables[0].columns, copy=False)
    terms = sum(name.startswith(CLINICAL_PREFIX) for name in tables[0].columns.tolist())
    genes = tables[0].shape[1] - terms
    for shape in shapes:
        found = None
        if shape.genes <= genes:
            sets = draw_sets(genes, shape.genes, study.settings.random_sets, study.settings.seed)
            fitted, held = (table if shape.with_covariates else table.iloc[:, terms:] for table in tables)
            found = study.task.random_scores(fitted, y, held, sets)
        scores[shape] = None if found is None else found.astype(np.float32)
    return scores


def _standardised(study: Study, training: Patients, test: Patients) -> list[pd.DataFrame]:
    if test.cohort_names[0] in training.cohort_names:
        inputs = Inputs(study.settings.covariates)
        return [inputs.fit_transform(training), inputs.transform(test)]
    # A cohort that is left out offers its own genes, and each is learnt from the cohorts that have it.
    clinical = Inputs(study.settings.covariates, genes=False).fit(training)
    assays = [[read_assay(patients, name) for name in patients.cohort_names] for patients in (training, test)]
    genes = assays[1][0].genes.intersection(reduce(pd.Index.union, (assay.genes for assay in assays[0])))
    return [
        _on_genes(clinical.transform(patients), cohorts, genes)
        for patients, cohorts in zip((training, test), assays, strict=True)
    ]


def _on_genes(terms: pd.DataFrame, assays: list[Assay], genes: pd.Index) -> pd.DataFrame:
    """Put cohorts' scores, one below the other, beside their clinical terms. A gene that one lacks scores 0."""
    blocks = []
    for assay in assays:
        places = assay.genes.get_indexer(genes)
        blocks.append(assay.scores.take(places, axis=1) * (places >= 0))
    table = np.hstack([terms.to_numpy(), np.vstack(blocks)], dtype=np.float32)
    return pd.DataFrame(table, columns=terms.columns.append(genes), copy=False)
