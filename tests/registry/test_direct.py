"""What is read straight from the database is what MLflow would answer."""

import sqlite3
from contextlib import closing

from support import lungsig

from lungsig.registry.aliases import history
from lungsig.registry.direct import champions_history, model_run
from lungsig.registry.store import Store
from lungsig.scoring.storage import fingerprint
from lungsig.workspace.models import open_model, open_workspace_model
from lungsig.workspace.paths import Workspace


def test_models_and_history_are_mlflows_own_through_every_change(workspace):
    mlruns = workspace / "mlruns"
    assert model_run(mlruns, "prognosis", None) is None, "a copy still names the original's files"
    store = Store(mlruns)

    def agreed(variant):
        direct = open_workspace_model(Workspace.open(workspace), "prognosis", variant)
        asked = open_model(store, "prognosis", variant)
        assert model_run(mlruns, "prognosis", variant).run_id == asked.run_id
        assert (fingerprint(direct.model), *direct[1:]) == (fingerprint(asked.model), *asked[1:])
        assert champions_history(mlruns, "prognosis") == history(store, "prognosis")
        return direct

    assert [agreed(variant).variant for variant in (None, "clinical")] == ["cox-seeds-clinical", "clinical"]
    lungsig("-C", workspace, "promote", "prognosis", "--variant", "clinical", "--reason", "A trial.")
    assert agreed(None).version == "2"
    store.client.set_registered_model_alias("lungsig-prognosis", "champion", "1")
    assert agreed(None).version == "1"

    later = store.client.create_run(store.experiment("prognosis"), tags={"level": "study"}).info.run_id
    agreed("clinical")
    store.client.set_terminated(later)
    assert model_run(mlruns, "prognosis", "clinical") is None
    store.client.delete_run(later)
    agreed("clinical")


def test_all_else_is_left_to_mlflow(workspace, monkeypatch):
    Store(mlruns := workspace / "mlruns")
    assert model_run(mlruns, "prognosis", None)
    assert not (model_run(mlruns, "stage", None) or model_run(mlruns, "prognosis", "forest"))
    with monkeypatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{workspace}/another.db")
        assert model_run(mlruns, "prognosis", None) is None
    with closing(sqlite3.connect(mlruns / "mlflow.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = 'a newer one'")
    assert model_run(mlruns, "prognosis", None) is None
