import shutil
import subprocess
from pathlib import Path

import pytest
from support import edited, lungsig, simulated

from lungsig.cohort.simulate import demo_cohorts
from lungsig.errors import InputError
from lungsig.workspace import cohorts, versions
from lungsig.workspace.paths import Workspace


@pytest.fixture(params=["plain", "git"])
def stocked(request, empty_workspace):
    if request.param == "git":
        subprocess.run(["git", "init", "-q", empty_workspace], check=True)
    workspace = Workspace.open(empty_workspace)
    cohorts.store(workspace, [simulated(patients=30)])
    return workspace


def tamper(workspace):
    path = workspace.data / "sim" / "clinical.csv"
    path.write_text(path.read_text().replace(",male,", ",female,", 1))


def test_a_stored_cohort_comes_back_whole(empty_workspace):
    workspace = Workspace.open(empty_workspace)
    cohort = edited(simulated(patients=30), code="007", note="NA", dose=1 / 3)
    cohorts.store(workspace, [cohort])
    stored = cohorts.open_cohorts(workspace, ["sim"])["sim"]
    assert stored.clinical[["code", "note"]].iloc[0].tolist() == ["007", "NA"]
    assert stored.expression.equals(cohort.expression)
    assert stored.digest == cohort.digest == lungsig("-C", empty_workspace, "cohorts", "--json").json[0]["digest"]


def test_changed_data_is_refused_until_accepted(stocked):
    before = versions.recorded_cohorts(stocked)["sim"]["digest"]
    tamper(stocked)
    refusal = lungsig("-C", stocked.root, "run")
    assert refusal.status == 1
    assert "lungsig data accept" in refusal.err and "lungsig data restore" in refusal.err
    assert lungsig("-C", stocked.root, "data", "accept").status == 0
    assert versions.verified_hash(stocked)
    assert versions.recorded_cohorts(stocked)["sim"]["digest"] != before


def test_restoring_keeps_the_changed_files(stocked):
    accepted = versions.verified_hash(stocked)
    tamper(stocked)
    changed = (stocked.data / "sim" / "clinical.csv").read_text()
    assert lungsig("-C", stocked.root, "data", "restore").status == 0
    assert versions.verified_hash(stocked) == accepted
    assert (stocked.root / "data-changed-1" / "sim" / "clinical.csv").read_text() == changed


def test_data_copied_without_its_cache_is_still_checked(stocked):
    accepted = versions.verified_hash(stocked)
    shutil.rmtree(stocked.root / ".dvc" / "cache")
    assert versions.verified_hash(stocked) == accepted
    tamper(stocked)
    with pytest.raises(InputError, match="no longer match"):
        versions.verified_hash(stocked)


def test_the_demo_never_takes_the_place_of_real_data_that_is_missing(empty_workspace):
    workspace = Workspace.open(empty_workspace)
    real = simulated(patients=30)
    cohorts.store(workspace, [type(real)("real", real.clinical)])
    shutil.rmtree(workspace.data)
    assert "dvc pull" in lungsig("-C", empty_workspace, "run").err
    assert list(versions.recorded_cohorts(workspace)) == ["real"]


def test_the_checkout_records_the_demo_cohorts_that_the_simulator_makes():
    recorded = versions.recorded_cohorts(Workspace.open(Path(__file__).parents[2]))
    for cohort in demo_cohorts():
        assert recorded[cohort.name]["digest"] == cohort.digest


def test_restore_sets_data_aside_after_an_earlier_copy_was_deleted(empty_workspace):
    assert lungsig("init", empty_workspace, "--demo").status == 0
    (empty_workspace / "data-changed-2" / "kept").mkdir(parents=True)
    assert lungsig("-C", empty_workspace, "data", "restore").status == 0
    assert (empty_workspace / "data-changed-2" / "kept").exists()
