from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import edited, enrolled, simulated, studied

from lungsig.errors import InputError


def counts(enrolment):
    return {(cohort, reason): patients for cohort, reason, patients in enrolment.counts.itertuples(index=False)}


def test_everyone_left_out_is_counted_once():
    cohort = simulated()
    ids = cohort.clinical.index
    cohort.clinical.loc[ids[:2], "os_days"] = [0, np.nan]
    cohort.clinical.loc[ids[:5], "stage"] = np.nan
    assert counts(enrolled("prognosis", replace(cohort, expression=cohort.expression[:-1]))) == {
        ("sim", "no expression"): 1,
        ("sim", "no follow-up"): 1,
        ("sim", "a follow-up time of 0"): 1,
        ("sim", "no stage"): 3,
        ("sim", "used"): 294,
    }


@pytest.mark.parametrize(
    ("where", "columns"), [("os_event == 1 or os_days > 1095", "os_days, os_event"), ("age > 40", None), (None, None)]
)
def test_choosing_patients_by_their_outcome_is_noted(where, columns):
    notes = [note for note in enrolled("prognosis", simulated(), where=where).notes if "by their outcome" in note]
    assert [note.partition("(")[2].partition(")")[0] for note in notes] == ([columns] if columns else [])


def test_training_patients_are_left_out_of_an_external_cohort():
    train, outside = simulated("a"), simulated("b", seed=1)
    clinical = pd.concat([outside.clinical, train.clinical[:30]])
    result = enrolled("prognosis", train, replace(outside, clinical=clinical, expression=None), external=["b"])
    assert len(result.external["b"]) == 300
    assert counts(result)["b", "already counted, under this id or another"] == 30


def test_cohorts_that_only_number_their_patients_alike_keep_them_all():
    train, outside = simulated("a"), simulated("a", seed=1)
    assert len(enrolled("prognosis", train, replace(outside, name="b"), external=["b"]).external["b"]) == 300


def test_a_patient_under_two_ids_counts_once():
    cohort = simulated(genes=1000)
    cohort.expression.iloc[7] = cohort.expression.iloc[3] * 2
    ids = enrolled("prognosis", cohort).training.clinical.index.get_level_values("patient")
    assert cohort.clinical.index.difference(ids).tolist() == [cohort.clinical.index[7]]


def test_a_held_out_site_is_external():
    enrolment = enrolled("prognosis", simulated(), holdout_sites=["SITE-2"])
    assert set(enrolment.external["sim/SITE-2"].clinical["site"]) == {"site-2"}
    assert set(enrolment.training.clinical["site"]) == {"site-1", "site-3", "site-4"}


def test_genes_from_keeps_the_shared_genes():
    other = simulated("b", seed=1)
    other = replace(other, clinical=other.clinical[[]], expression=other.expression.iloc[:, 50:])
    assert len(enrolled("prognosis", simulated(), other, genes_from=["b"]).training.genes) == 150


def test_a_default_covariate_that_is_not_recorded_is_dropped_aloud():
    enrolment = enrolled("prognosis", edited(simulated(), sex=np.nan))
    assert enrolment.study.settings.covariates == ["stage", "age"]
    assert "Not recorded, so not a covariate: sex." in enrolment.notes


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"train": ["sim", "real"]}, "sim is simulated, and is never pooled"),
        ({"external": ["real"]}, "sim is simulated"),
        ({"external": ["sim"]}, "named twice"),
        ({"covariates": ["ecog"]}, "needs ecog, which sim doesn't record"),
        ({"covariates": ["age", "rfs_event"]}, "can't take the outcome rfs_event"),
        ({"where": "age < 50"}, "events among"),
        ({"where": "age < 0"}, "no patients left"),
        ({"holdout_sites": ["Leeds"]}, "No site Leeds"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(InputError, match=message):
        enrolled("prognosis", simulated(), replace(simulated("real", seed=1), simulated=False), **settings)


def test_a_covariate_must_be_of_one_kind_in_all_cohorts():
    cohorts = edited(simulated("a"), ecog=1.0), edited(simulated("b", seed=1), ecog="2+")
    with pytest.raises(InputError, match="ecog holds text in b"):
        enrolled("prognosis", *cohorts, external=["b"], covariates=["ecog"])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("cause_of_death", lambda table: np.where(table["sex"] == "male", "cancer", "other")),
        ("reason", lambda table: np.where(table["os_event"] == 1, "cancer", "none")),
        ("reason", lambda table: table["sex"].where(table["os_event"] == 1)),
        ("weeks", lambda table: table["os_days"] // 7),
    ],
)
def test_the_outcome_under_another_name_is_no_covariate(name, values):
    with pytest.raises(InputError, match=f"can't take {name} as an input"):
        enrolled("prognosis", edited(simulated(), **{name: values}), covariates=["age", name])


@pytest.mark.parametrize("name", ["performance_status", "recurrence_score", "dose"])
def test_what_is_known_at_surgery_is_a_covariate(name):
    cohort = edited(simulated(), **{name: lambda table: table["age"] // 10})
    assert enrolled("prognosis", cohort, covariates=[name]).study.settings.covariates == [name]


def test_a_separating_covariate_is_named_and_no_ratio_is_in_the_thousands():
    cured = lambda table: np.where((table["os_event"] == 0) & (table["age"] < 68), "yes", "no")  # noqa: E731
    cohort = edited(simulated(patients=100), cured=cured)
    clinical = studied("prognosis", cohort, covariates=["cured"], variants=["clinical"]).variants["clinical"]
    assert "cured=yes separates" in " ".join(clinical.notes)
    ratio = clinical.evaluations[0].metrics["hazard_ratio"]
    assert ratio.value is None and ratio.note
