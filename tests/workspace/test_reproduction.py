import shutil
from dataclasses import replace

from support import ignores_the_report, lungsig, simulated

from lungsig.registry.aliases import champion
from lungsig.registry.packaging import FROZEN
from lungsig.registry.store import Store
from lungsig.scoring import storage
from lungsig.workspace.cohorts import open_cohorts, store
from lungsig.workspace.paths import Workspace


def drop_patients(root):
    workspace = Workspace.open(root)
    (cohort,) = open_cohorts(workspace, ["demo-rnaseq"]).values()
    store(workspace, [replace(cohort, clinical=cohort.clinical.iloc[:200])], replace=True)


def test_a_version_is_trained_again_from_its_own_data_and_settings(workspace):
    drop_patients(workspace)
    (workspace / "params.yaml").write_text("seed: 7")
    outcome = lungsig("-C", workspace, "reproduce", "prognosis", "--version", 1)
    assert outcome.status == 0, outcome
    assert "match for all 500 training patients: the largest difference is 0." in outcome.out


def test_a_model_that_training_doesnt_give_is_reported(workspace):
    run_id = champion(Store(workspace / "mlruns"), "prognosis").run_id
    folder = workspace / "mlruns/artifacts/prognosis" / run_id / "artifacts" / FROZEN
    model = storage.load(folder)
    model.platforms[-1].mean[0] += 0.01
    storage.save(model, folder)
    outcome = lungsig("-C", workspace, "reproduce", "prognosis")
    assert (outcome.status, "DON'T match" in outcome.out) == (3, True)


def test_data_that_is_gone_is_named(workspace):
    drop_patients(workspace)
    shutil.rmtree(workspace / ".dvc" / "cache")
    assert "neither in DVC's cache nor on a remote" in lungsig("-C", workspace, "reproduce", "prognosis").err


def test_an_unknown_version_is_refused(workspace):
    assert "no version 9. It has 1." in lungsig("-C", workspace, "reproduce", "prognosis", "--version", 9).err


@ignores_the_report
def test_a_signature_under_older_symbols_is_trained_again(empty_workspace, prefect_server):
    cohort = simulated(genes=60)
    renamed = cohort.expression.rename(columns={"SIM00001": "ERO1A"})
    store(Workspace.open(empty_workspace), [replace(cohort, expression=renamed)])
    (empty_workspace / "mine.csv").write_text("# discovered_in: none\ngene\nERO1L\nSIM00002\n")
    run = ["run", "prognosis", "--train", "sim", "--variant", "mine", "--signature", empty_workspace / "mine.csv"]
    for command in ([*run, "--quick"], ["promote", "prognosis", "--variant", "mine", "--reason", "to try it"]):
        assert (outcome := lungsig("-C", empty_workspace, *command)).status == 0, outcome
    outcome = lungsig("-C", empty_workspace, "reproduce", "prognosis")
    assert outcome.status == 0 and "mine" in outcome.out, outcome
