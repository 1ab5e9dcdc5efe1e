import pandas as pd
import pytest
from source_files import binary_cdf, binary_cel, intensities, probe_sets, write
from support import lungsig

from lungsig.cli.options import recoding
from lungsig.intake.new_patients import read_patients
from lungsig.workspace.cohort_files import read_stored_cohort

CLINICAL = "id,futime,status\nA,12,2\nB,30,1\n"
FLAGS = ("--column", "os_months=futime", "--recode", "os_event:1=0,2=1")


@pytest.fixture
def add(empty_workspace, tmp_path):
    clinical = write(tmp_path / "clinical.csv", CLINICAL)
    return lambda *flags: lungsig("-C", empty_workspace, "add", "own", "--clinical", clinical, *flags)


def test_messages_lead_to_the_right_flags_and_nothing_is_overwritten(add, empty_workspace):
    assert "os_months=futime" in add(*FLAGS[2:]).err
    assert "--recode os_event:1=0,2=1" in add(*FLAGS[:2]).err
    assert not (empty_workspace / "data.dvc").exists()
    assert "Survival: 1 death, longest follow-up 2.5 years." in add(*FLAGS).out
    again = add("--column", "os_years=futime", *FLAGS[2:])
    assert (again.status, "--replace" in again.err) == (1, True)
    assert read_stored_cohort(empty_workspace / "data/own").clinical["os_days"].iloc[0] == 365.25


def test_a_cohort_is_simulated_only_if_it_is_declared_so(add, empty_workspace):
    for flags, expected in (([], False), (["--simulated", "--replace"], True)):
        assert add(*FLAGS, *flags).status == 0
        assert lungsig("-C", empty_workspace, "cohorts", "--json").json[0]["simulated"] is expected
        assert read_stored_cohort(empty_workspace / "data/own").simulated is expected


def test_rma_reference_is_kept_with_its_cohort(add, empty_workspace, tmp_path):
    for name, values in zip("AB", intensities(2, 400), strict=True):
        write(tmp_path / f"cel/{name}.CEL", binary_cel(values))
    cdf = write(tmp_path / "toy.cdf", binary_cdf(probe_sets(20), 20))
    assert add(*FLAGS, "--expression", tmp_path / "cel", "--cdf", cdf).status == 0
    cohort = read_stored_cohort(empty_workspace / "data/own")
    one = write(tmp_path / "one.csv", "patient\nB\n")
    alone = read_patients(one, tmp_path / "cel/B.CEL", rma_reference=cohort.rma_reference)
    pd.testing.assert_frame_equal(alone, cohort.expression.iloc[1:], check_column_type=False)


def test_recoded_values_may_hold_commas_or_become_missing():
    entries = ["histology:Carcinoma, NOS=other,x=", "histology:SCC=squamous"]
    assert recoding(entries) == {"histology": {"Carcinoma, NOS": "other", "x": "", "SCC": "squamous"}}
