"""Choose a study's patients and genes from its cohorts, and count everyone who is left out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from lungsig.cohort.cohort import Cohort
from lungsig.cohort.endpoints import DEATH_COLUMNS, columns_of, endpoints_among, follow_up, outcomes_among
from lungsig.cohort.patients import Patients
from lungsig.cohort.usable import check_usable
from lungsig.cohort.where import matches
from lungsig.engine.covariates import gives_outcome_away
from lungsig.engine.duplicates import duplicate_patients
from lungsig.engine.imputation import imputation_note
from lungsig.engine.pooling import as_reference, gather, other_histology_share, pooling_notes, why_not_evidence
from lungsig.engine.stand_ins import with_endpoint, with_event_named
from lungsig.engine.study import Study
from lungsig.errors import InputError, some
from lungsig.evaluation.estimates import POOLED
from lungsig.preprocess.population import LEAST_HISTOLOGY_SHARE
from lungsig.scoring.conditions import columns_in
from lungsig.scoring.fields import NEVER_FILLED
from lungsig.tasks.task import FEWEST_EVENTS

MOST_MISSING_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Enrolment:
    """Who a study runs on.

    Attributes
    ----------
    study : the study, without the default covariates that all its training cohorts lack, and with its event
        called what its cohorts record.
    external : by name, each external cohort and held-out site.
    references : each other cohort that the study names, without its outcomes, to calibrate its platform.
    recalibration : the patients of each cohort that the final models are to be recalibrated on.
    not_evidence : why a cohort's results can't count towards the gate, for each whose can't.
    counts : `cohort`, `reason` and `patients`, with the reason "used" for those who are.
    notes : what else was handled by rule, a sentence each.
    """

    study: Study
    training: Patients
    external: dict[str, Patients]
    references: dict[str, Patients]
    recalibration: dict[str, Patients]
    not_evidence: dict[str, str]
    counts: pd.DataFrame
    notes: list[str]


def enrol(study: Study, cohorts: Mapping[str, Cohort]) -> Enrolment:
    settings = study.settings
    train = [with_endpoint(cohorts[name], settings.endpoint) for name in settings.train]
    external = [with_endpoint(cohorts[name], settings.endpoint) for name in settings.external]
    check_roles(train, external)
    study, notes = with_recorded_covariates(study, train, external)
    study, stand_ins = with_event_named(study, train + external)
    _check_kinds(study, train + external)
    uses_genes = any(variant.pipeline[0].genes for variant in study.variants())
    genes = _usable_genes(train, [cohorts[name] for name in settings.genes_from]) if uses_genes else {}

    usable, counts = {}, []
    for cohort in train + external:
        usable[cohort.name], left_out = usable_patients(study, cohort, needs_expression=bool(genes))
        counts += [(cohort.name, reason, number) for reason, number in left_out.items() if number]
    duplicates = duplicate_patients(train + external, usable)
    for name, ids in duplicates.ids.items():
        usable[name] = usable[name].drop(ids)
        counts.append((name, "already counted, under this id or another", len(ids)))
    counts += [(name, "used", len(ids)) for name, ids in usable.items()]

    training, sites = _hold_out(gather(train, usable, genes), settings.holdout_sites)
    held_out = {cohort.name: gather([cohort], usable) for cohort in external} | sites
    notes += [*stand_ins, *duplicates.notes, *pooling_notes(training), *_hindsight_notes(settings.where, train)]
    for name, patients in [(training.name, training), *held_out.items()]:
        if not len(patients):
            reasons = "; ".join(f"{cohort}: {number} {reason}" for cohort, reason, number in counts)
            raise InputError(f"Study {study.name} has no patients left in {name or 'training'} ({reasons}).")
        study.task.check(patients)
        notes += study.task.assumptions(name, patients)
        if filled := imputation_note(name, patients, study.settings.covariates):
            notes.append(filled)
        if gaps := sum(np.isnan(patients.measured(cohort)[0]).sum() for cohort in patients.cohort_names):
            notes.append(f"{name}: {gaps:,} missing expression values are taken as their gene's mean.")
    parts = {name: training.take(rows) for name, rows in training.cohort_rows().items()} | held_out
    not_evidence = _not_evidence(parts, training, study.settings.covariates, duplicates.in_doubt)
    notes += _evidence_notes(parts, training, not_evidence)
    if (events := study.task.events(training).sum()) < max(FEWEST_EVENTS, settings.folds):
        raise InputError(
            f"Study {study.name} has {events} events among {len(training)} training patients, and needs "
            f"{max(FEWEST_EVENTS, settings.folds)}. Add a cohort with --train, or loosen --where."
        )
    references = {name: as_reference(cohorts[name]) for name in settings.cohorts if name not in settings.train}
    recalibration = {name: eligible(study, cohorts[name]) for name in settings.recalibrate}
    table = pd.DataFrame(counts, columns=["cohort", "reason", "patients"])
    return Enrolment(study, training, held_out, references, recalibration, not_evidence, table, notes)


def eligible(study: Study, cohort: Cohort) -> Patients:
    """Return those of one cohort's patients who could take part in the study."""
    cohort = with_endpoint(cohort, study.settings.endpoint)
    ids, left_out = usable_patients(study, cohort, needs_expression=True)
    if ids.empty:
        reasons = "; ".join(f"{number} {reason}" for reason, number in left_out.items() if number)
        raise InputError(f"No patient of {cohort.name} could take part in study {study.name} ({reasons}).")
    return gather([cohort], {cohort.name: ids})


def _hindsight_notes(where: str | None, cohorts: Sequence[Cohort]) -> list[str]:
    outcomes = outcomes_among(name for cohort in cohorts for name in cohort.clinical)
    if not (used := outcomes.intersection(columns_in(where or ""))):
        return []
    return [
        f"Patients were chosen by their outcome ({some(sorted(used))}), which isn't known at diagnosis. That biases "
        "the predicted risks, and can flatter every figure. Censored patients needn't be left out."
    ]


def _not_evidence(
    cohorts: Mapping[str, Patients], training: Patients, covariates: Sequence[str], in_doubt: Collection[str]
) -> dict[str, str]:
    reasons = {name: why_not_evidence(patients, training, covariates) for name, patients in cohorts.items()}
    reasons |= dict.fromkeys(in_doubt, "it isn't certain which of its patients are shared")
    return {name: reason for name, reason in reasons.items() if reason}


def _evidence_notes(cohorts: Mapping[str, Patients], training: Patients, not_evidence: Mapping[str, str]) -> list[str]:
    notes = [f"{name} doesn't count towards the gate or a summary: {reason}." for name, reason in not_evidence.items()]
    for name, patients in cohorts.items():
        if name not in not_evidence and (share := other_histology_share(patients, training)) >= LEAST_HISTOLOGY_SHARE:
            notes.append(
                f"{share:.0%} of {name} have a histology that the training patients don't. --where chooses one."
            )
    return notes


def check_roles(train: Sequence[Cohort], external: Sequence[Cohort]) -> None:
    names = [cohort.name for cohort in [*train, *external]]
    if twice := {name for name in names if names.count(name) > 1}:
        raise InputError(f"{some(twice)} is named twice. A cohort is either trained on or external, and once.")
    if POOLED in names:
        raise InputError(f"Results use the name {POOLED} for a summary of cohorts. Add that cohort under another.")
    simulated = [cohort.name for cohort in [*train, *external] if cohort.simulated]
    if 0 < len(simulated) < len(names):
        raise InputError(
            f"{some(simulated)} is simulated, and is never pooled or compared with real patients. Leave it out."
        )


def with_recorded_covariates(
    study: Study, train: Sequence[Cohort], external: Sequence[Cohort]
) -> tuple[Study, list[str]]:
    settings, notes = study.settings, []
    recorded = outcomes_among(name for cohort in [*train, *external] for name in cohort.clinical)
    if outcomes := (recorded | set(study.task.outcome_columns())) & {*settings.covariates, *settings.strata}:
        raise InputError(f"Study {study.name} can't take the outcome {some(outcomes)} as an input. Remove it.")
    if absent := [name for name in settings.covariates if not any(_records(cohort, name) for cohort in train)]:
        if "covariates" in settings.model_fields_set:
            raise _not_recorded(study, absent, " or ".join(cohort.name for cohort in train))
        study = study.with_settings(covariates=[name for name in settings.covariates if name not in absent])
        notes.append(f"Not recorded, so not a covariate: {', '.join(absent)}.")
    for cohort in [*train, *external]:
        if lacking := [name for name in study.settings.covariates if not _records(cohort, name)]:
            notes.append(f"{cohort.name} doesn't record {', '.join(lacking)}, so there every model does without.")
    return study, notes


def _not_recorded(study: Study, columns: Sequence[str], cohort: str) -> InputError:
    return InputError(
        f"Study {study.name} needs {some(columns)}, which {cohort} doesn't record. Add the cohort again "
        "with --column, or change the endpoint, covariates or strata where they are set."
    )


def _check_endpoint(study: Study, cohort: Cohort) -> None:
    endpoint = study.settings.endpoint
    if not (absent := [name for name in columns_of(endpoint) if not _records(cohort, name)]):
        return
    theirs = [name for name in endpoints_among(cohort.clinical) if _records(cohort, f"{name}_days")]
    if "rfs" in theirs:
        theirs.append("recurrence")
    usable = [name for name in theirs if all(_records(cohort, column) for column in columns_of(name))]
    flags = " ".join(f"--column {name}=COLUMN" for name in absent)
    other = f", or choose one that it has: --endpoint {' or '.join(usable)}" if usable else ""
    raise InputError(
        f"Study {study.name} needs {some(absent)}, which {cohort.name} doesn't record, for the endpoint {endpoint}. "
        f"Add the cohort again with {flags} (a time may be in _months or _years too){other}."
    )


def _check_kinds(study: Study, cohorts: Sequence[Cohort]) -> None:
    for column in study.settings.covariates:
        is_text = {
            cohort.name: cohort.clinical[column].dtype == object for cohort in cohorts if _records(cohort, column)
        }
        if len(set(is_text.values())) > 1:
            raise InputError(
                f"The covariate {column} holds text in {some(name for name in is_text if is_text[name])} and "
                "numbers elsewhere. Code it one way, and add that cohort again with --replace."
            )


def _records(cohort: Cohort, column: str) -> bool:
    return column in cohort.clinical and cohort.clinical[column].notna().any()


def _usable_genes(train: Sequence[Cohort], others: Sequence[Cohort]) -> dict[str, pd.Index]:
    """Give each training cohort's genes that `others` measure too, or nothing if one has no expression."""
    if unmeasured := [cohort.name for cohort in others if cohort.expression is None]:
        raise InputError(f"--genes-from {some(unmeasured)}: that cohort has no expression. Name another.")
    measured = {cohort.name: cohort.expression.columns for cohort in [*train, *others] if cohort.expression is not None}
    if any(cohort.name not in measured for cohort in train):
        return {}
    wanted = [measured[cohort.name] for cohort in others]
    genes = {
        cohort.name: reduce(pd.Index.intersection, wanted, measured[cohort.name]).sort_values() for cohort in train
    }
    for name in genes:
        shares_none = len(genes) > 1 and all(
            genes[name].intersection(genes[other]).empty for other in genes if other != name
        )
        if genes[name].empty or shares_none:
            raise InputError(
                f"{name} and the other cohorts share no gene. Add arrays with --annotation, to turn probes into genes."
            )
    return genes


def usable_patients(study: Study, cohort: Cohort, needs_expression: bool) -> tuple[pd.Index, dict[str, int]]:
    """Return the sorted ids of the patients who can take part, and count the rest by their first reason."""
    settings, clinical, outcomes = study.settings, cohort.clinical, study.task.outcome_columns()
    if study.task.timed:
        _check_endpoint(study, cohort)
        outcomes = [*outcomes, *(name for name in DEATH_COLUMNS if _records(cohort, name))]
    if absent := [name for name in outcomes + settings.strata if not _records(cohort, name)]:
        raise _not_recorded(study, absent, cohort.name)
    inputs = [name for name in settings.covariates + settings.strata if _records(cohort, name)]
    check_usable(cohort, outcomes + inputs)
    if numbers := [name for name in settings.strata if clinical[name].dtype != object]:
        raise InputError(f"Strata must be categories, but {some(numbers)} in {cohort.name} holds numbers.")
    if study.task.timed:
        _check_known_at_baseline(study, cohort, inputs)
    reasons = {}
    if settings.where:
        reasons[f"not matching {settings.where}"] = ~matches(clinical, settings.where, cohort.name)
    if needs_expression and cohort.expression is not None:
        reasons["no expression"] = ~clinical.index.isin(cohort.expression.index)
        gappy = cohort.expression.index[np.isnan(cohort.expression.to_numpy()).mean(axis=1) > MOST_MISSING_SHARE]
        reasons["over a fifth of the expression missing"] = clinical.index.isin(gappy)
    reasons |= study.task.exclusions(clinical)
    needed = [name for name in inputs if name in (*NEVER_FILLED, *settings.strata)]
    reasons |= {f"no {name}": clinical[name].isna().to_numpy() for name in needed}
    kept, left_out = np.ones(len(clinical), bool), {}
    for reason, marked in reasons.items():
        left_out[reason] = int((kept & marked).sum())
        kept &= ~marked
    return clinical.index[kept].sort_values(), left_out


def _check_known_at_baseline(study: Study, cohort: Cohort, inputs: Sequence[str]) -> None:
    event, years = follow_up(cohort.clinical, study.settings.endpoint)
    for name in inputs:
        if how := gives_outcome_away(cohort.clinical[name], event, years):
            raise InputError(
                f"Study {study.name} can't take {name} as an input: in {cohort.name} {how}. A model may use only "
                "what is known at surgery, so remove it from params.yaml."
            )


def _hold_out(patients: Patients, names: Sequence[str]) -> tuple[Patients, dict[str, Patients]]:
    if not names:
        return patients, {}
    sites = patients.clinical.reindex(columns=["site"])["site"].astype("string").fillna("")
    if unknown := [name for name in names if not (sites.str.casefold() == name.casefold()).any()]:
        raise InputError(f"No site {some(unknown)} in {patients.name}. Its sites: {some(sites.unique(), 40)}.")
    marks = {name: (sites.str.casefold() == name.casefold()).to_numpy(bool) for name in names}
    held = {name: patients.take(np.flatnonzero(marked)) for name, marked in marks.items()}
    training = patients.take(np.flatnonzero(~np.logical_or.reduce(list(marks.values()))))
    return training, {f"{site.name}/{name}": site for name, site in held.items()}
