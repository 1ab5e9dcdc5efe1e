"""A study that was run with flags, and what the schedule makes of it."""

from dataclasses import replace
from datetime import timedelta

import pytest
from support import ignores_the_report, lungsig, simulated

from lungsig.flows.deployments import retrain
from lungsig.registry.store import Store
from lungsig.services.jobs import next_time, retraining_warnings, scoring_warnings
from lungsig.workspace.cohorts import store as store_cohorts
from lungsig.workspace.params import plan_studies
from lungsig.workspace.paths import Workspace
from lungsig.workspace.preparation import plan_run
from lungsig.workspace.saving import save_flags


@pytest.fixture
def hospital(empty_workspace):
    """A workspace whose two cohorts, though simulated, are added as a user's own would be."""
    workspace = Workspace.open(empty_workspace)
    store_cohorts(workspace, [replace(simulated(name, seed), simulated=False) for seed, name in enumerate(["a", "no"])])
    return workspace


@ignores_the_report
def test_the_schedule_warns_until_the_flags_are_saved_and_then_retrains_alike(hospital, prefect_server):
    store, template = Store(hospital.mlruns), hospital.params.read_text()
    (warning,) = retraining_warnings(hospital, store)
    assert "Which cohort should prognosis train on?" in warning and "--save" in warning
    assert scoring_warnings(store)

    flags = ["--train", "a", "--external", "no", "--variant", "clinical", "--quick", "--where", "age > 40"]
    assert "settings are saved" in lungsig("-C", hospital.root, "run", *flags, "--save").out
    assert retraining_warnings(hospital, store) == scoring_warnings(store) == []
    assert "@champion is version 1" in retrain(str(hospital.root))["prognosis"]
    assert len(store.study_runs("prognosis")) == 1
    saved = hospital.params.read_text()
    assert all(line[line.index("#") :] in saved for line in template.splitlines() if "#" in line)

    hospital.params.write_text("studies: {prognosis: {train: a}}")
    assert "another external, where than params.yaml" in retraining_warnings(hospital, store)[0]
    hospital.params.write_text("studies: {stage: {train: a}}")
    assert "prognosis won't be retrained" in retraining_warnings(hospital, store)[0]
    hospital.params.write_text("studies: {prognosis: {train: misspelt}}")
    assert "no cohort misspelt" in retraining_warnings(hospital, store)[0]


@pytest.mark.parametrize("params", ["", "studies:\n", "studies: {prognosis: {variants: panel}}"])
def test_saved_flags_plan_the_same_study_without_the_files_that_they_named(hospital, tmp_path, params):
    hospital.params.write_text(params)
    (genes := tmp_path / "mine.txt").write_text("# discovered_in: none\nDKK1\nKRT18\nNO\n")
    flags = {"train": ["no"], "signatures": [str(genes)], "gene_sets": [str(genes)], "seed": 0, "where": "stage == 'I'"}
    (asked,) = plan_studies(hospital, [], flags)
    save_flags(hospital, plan_run(hospital, [], flags), flags)
    genes.unlink()
    assert [study.settings for study in plan_studies(hospital, [], {})] == [asked.settings]


def test_saving_keeps_the_files_permissions_and_each_comment_by_its_section(hospital):
    hospital.params.write_text("studies:\n  prognosis:\n    train: a\n\n# The gate.\ngate: {}\n")
    hospital.params.chmod(0o660)
    save_flags(hospital, plan_run(hospital, [], {"seed": 3}), {"seed": 3})
    assert "seed: 3" in (saved := hospital.params.read_text())
    assert saved.endswith("\n# The gate.\ngate: {}\n")
    assert hospital.params.stat().st_mode & 0o777 == 0o660


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ("studies:\n  prognosis:\n    train: []\n    train: [a]\n", 'line 4, it found duplicate key "train"'),
        ("studies:\n  prognosis: &both {train: a}\n  stage: *both\n", "would change other settings"),
    ],
)
def test_flags_that_cant_be_saved_safely_are_refused_before_the_run(hospital, params, cause):
    hospital.params.write_text(params)
    outcome = lungsig("-C", hospital.root, "run", "prognosis", "--seed", "3", "--save")
    assert (outcome.status, cause in outcome.err) == (1, True)
    assert hospital.params.read_text() == params
    assert Store(hospital.mlruns).studies() == []


def test_the_demo_needs_no_saving(empty_workspace):
    workspace = Workspace.open(empty_workspace)
    assert retraining_warnings(workspace, Store(workspace.mlruns)) == []


def test_the_next_time_is_in_the_schedules_zone():
    time = next_time("retrain", "30 2 1 1 *", "Asia/Tokyo")
    assert (time.month, time.day, time.hour, time.minute, time.utcoffset()) == (1, 1, 2, 30, timedelta(hours=9))
