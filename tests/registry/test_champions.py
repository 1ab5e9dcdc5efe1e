import json

import pytest
from mlflow import MlflowClient
from support import ignores_the_report, lungsig, simulated

from lungsig.registry.aliases import champion, history
from lungsig.registry.champions import promote
from lungsig.registry.store import Store
from lungsig.workspace.cohorts import store as store_cohorts
from lungsig.workspace.paths import Workspace

pytestmark = ignores_the_report


def test_promotion_and_rollback_are_recorded(workspace):
    store = Store(workspace / "mlruns")
    assert lungsig("-C", workspace, "promote", "prognosis", "--variant", "clinical").status == 2
    assert lungsig("-C", workspace, "promote", "prognosis", "--variant", "clinical", "--reason", " ").status == 1
    assert lungsig("-C", workspace, "promote", "prognosis", "--variant", "clinical", "--reason", "No RNA").status == 0
    assert champion(store, "prognosis").tags["variant"] == "clinical"
    assert lungsig("-C", workspace, "rollback", "prognosis", "--reason", "RNA again").status == 0
    assert champion(store, "prognosis").tags["variant"] == "cox-seeds-clinical"
    assert "none to restore" in lungsig("-C", workspace, "rollback", "prognosis").err

    moves = lungsig("-C", workspace, "history", "prognosis", "--json").json
    assert [(move["action"], move["version"]) for move in moves] == [("gate", "1"), ("promote", "2"), ("rollback", "1")]
    assert [move["reason"] for move in moves[1:]] == ["No RNA", "RNA again"]


@pytest.mark.parametrize("moved", [False, True])
def test_the_record_agrees_with_the_alias_wherever_a_promotion_is_cut_short(workspace, monkeypatch, moved):
    store, set_alias = Store(workspace / "mlruns"), MlflowClient.set_registered_model_alias

    def cut_short(*arguments):
        if moved:
            set_alias(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(MlflowClient, "set_registered_model_alias", cut_short)
        promote(store, "prognosis", "first try", None, "clinical")
    assert [move["version"] for move in history(store, "prognosis")] == ["1", "2"][: 1 + moved]
    promote(store, "prognosis", "second try", None, "clinical")
    assert [move["reason"] for move in history(store, "prognosis")[1:]] == ["first try" if moved else "second try"]


def test_running_again_does_not_undo_a_choice_made_by_hand(workspace):
    assert lungsig("-C", workspace, "promote", "prognosis", "--variant", "clinical", "--reason", "No RNA").status == 0
    assert "Version 1 was replaced by hand" in lungsig("-C", workspace, "run").out
    assert champion(Store(workspace / "mlruns"), "prognosis").tags["variant"] == "clinical"


def test_a_run_says_when_the_champion_that_stays_lacks_the_platform_asked_for(workspace):
    store_cohorts(Workspace.open(workspace), [simulated("our-lab", genes=600, assay="array", patients=30)])
    params = workspace / "params.yaml"
    params.write_text(params.read_text() + "gate: {min_gain: 1}\n")
    said = " ".join(lungsig("-C", workspace, "run", "--platform", "our-lab").out.split())
    assert "no calibration for our-lab" in said and "promote prognosis --variant cox-seeds-clinical" in said
    lungsig("-C", workspace, "promote", "prognosis", "--variant", "cox-seeds-clinical", "--reason", "Our lab")
    assert "no calibration" not in lungsig("-C", workspace, "run", "--platform", "our-lab").out


def test_a_model_that_answers_otherwise_than_in_training_is_never_crowned(workspace):
    store = Store(workspace / "mlruns")
    run_id = store.variant_run("prognosis", "clinical").info.run_id
    (path,) = (workspace / "mlruns").rglob(f"{run_id}/**/model.json")
    stored = json.loads(path.read_text())
    stored["model"]["predictor"]["intercept"] = 1e-6
    path.write_text(json.dumps(stored))
    outcome = lungsig("-C", workspace, "promote", "prognosis", "--variant", "clinical", "--reason", "try")
    assert outcome.status == 1 and "doesn't reproduce" in outcome.err
    assert champion(store, "prognosis").tags["variant"] == "cox-seeds-clinical"
