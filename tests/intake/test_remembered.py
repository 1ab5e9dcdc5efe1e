from dataclasses import replace

import pytest
from support import simulated, studied

from lungsig.errors import InputError
from lungsig.intake.new_patients import read_patients
from lungsig.intake.reading import read_cohort
from lungsig.scoring.reading import Reading
from lungsig.workspace.cohort_files import read_stored_cohort, write_cohort

CLINICAL = "nr,stage,final_stage,gender,os_days,os_event\na,I,IIIA,1,10,1\nb,I,IB,2,20,0\n"
CHOICES = {"columns": {"patient": "nr", "stage": "final_stage"}, "recode": {"sex": {"1": "male", "2": "female"}}}


@pytest.fixture
def reading(files):
    paths = files(CLINICAL, "probe,a,b\np1,1.5,8\np2,2.5,4\np3,3,5\n", "probe,symbol\np1,TP53\np2,TP53\np3,EGFR\n")
    return read_cohort("x", *paths, **CHOICES).reading


def test_new_patients_get_the_cohorts_columns_codes_and_probes(files, reading):
    notes = []
    paths = files(CLINICAL, "probe,a,b\np3,3,5\np2,2.5,4\np1,1.5,8\n")
    table = read_patients(*paths, genes=["TP53"], readings=[reading.for_genes(["TP53"])], notes=notes)
    assert table[["stage", "sex", "TP53"]].to_records().tolist() == [("a", "III", "male", 2), ("b", "I", "female", 6)]
    assert "stage from 'final_stage', sex from 'gender' (1 as male, 2 as female)" in notes[0]


def test_a_gene_is_not_made_of_only_some_of_its_probes(files, reading):
    paths = files(CLINICAL, "probe,a,b\np1,1.5,8\np3,3,5\n")
    table = read_patients(*paths, genes=["TP53", "EGFR"], readings=[reading])
    assert ("TP53" in table, "EGFR" in table) == (False, True)


def test_another_layout_is_read_as_it_stands_and_that_is_said(files, reading):
    notes = []
    table = read_patients(*files("patient,stage,sex\nc,II,1\n"), readings=[reading], notes=notes)
    assert table.loc["c", ["stage", "sex"]].tolist() == ["II", "1"]
    assert "In training, stage came from 'final_stage'. Here 'stage' takes its place." in notes


def test_the_users_choice_comes_first(files, reading):
    choices = {"columns": {"stage": "stage"}, "recode": {"sex": {"1": "female"}}}
    table = read_patients(*files(CLINICAL), readings=[reading], **choices)
    assert table.loc["a", ["stage", "sex"]].tolist() == ["I", "female"]


def test_cohorts_that_were_read_differently_settle_nothing(files, reading):
    (path,) = files(CLINICAL)
    other = read_cohort("y", path, columns={"patient": "nr"}, recode={"sex": {"1": "female", "2": "male"}}).reading
    with pytest.raises(InputError, match="took stage from different columns"):
        read_patients(path, readings=[reading, other])
    assert read_patients(path, columns={"stage": "stage"}, readings=[reading, other])["sex"].tolist() == ["1", "2"]


def test_a_stored_cohort_keeps_its_reading_without_outcomes_or_ids(files, tmp_path):
    choices = {"columns": {"patient": "nr", "site": "nr"}, "recode": {"site": {"a": "north", "b": "south"}}}
    write_cohort(read_cohort("x", *files(CLINICAL, "gene,a,b\nTP53|7157,1,2\n"), **choices), tmp_path / "x")
    reading = read_stored_cohort(tmp_path / "x").reading
    assert reading.columns == {"patient": "nr", "sex": "gender", "stage": "stage"}
    assert (reading.codes, reading.features) == ({}, {"TP53": ("TP53|7157",)})


def test_a_model_reads_a_platforms_patients_with_that_cohorts_codes(files):
    training = replace(
        simulated("a"), reading=Reading({"stage": "final_stage", "sex": "gender"}, {"sex": {"1": "male"}})
    )
    other = replace(simulated("b", seed=1), reading=Reading({"sex": "gender"}, {"sex": {"1": "female"}}))
    record = studied("prognosis", training, other, external=["b"], variants=["cox-seeds-clinical"])
    model = record.variants["cox-seeds-clinical"].model
    (path,) = files("id,stage,final_stage,gender\np,I,III,1\n")
    for platform, sex in ((None, "male"), ("b", "female")):
        table = read_patients(path, readings=model.readings_for(platform))
        assert table.loc["p", ["stage", "sex"]].tolist() == ["III", sex]
