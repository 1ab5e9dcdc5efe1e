"""Open a study's champion, or a variant of its latest run."""

from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from lungsig.engine.model_folder import FROZEN
from lungsig.errors import InputError
from lungsig.registry.direct import model_run
from lungsig.scoring import storage
from lungsig.scoring.model import Model
from lungsig.workspace.paths import Workspace

if TYPE_CHECKING:
    from lungsig.registry.store import Store


class Opened(NamedTuple):
    model: Model
    version: str
    run_id: str
    variant: str


def open_model(store: "Store", study: str, variant: str | None) -> Opened:
    from lungsig.registry.aliases import champion
    from lungsig.registry.packaging import load_frozen

    if variant is None:
        version = champion(store, study)
        return Opened(*load_frozen(store, str(version.run_id)), str(version.run_id), version.tags["variant"])
    run = store.variant_run(study, variant)
    if "fingerprint" not in run.data.tags:
        raise InputError(f"{variant} wasn't stored: only linear models and trees are exported. Use it from Python.")
    return Opened(*load_frozen(store, run.info.run_id), run.info.run_id, variant)


def open_workspace_model(workspace: Workspace, study: str, variant: str | None) -> Opened:
    """Do as `open_model`, without importing MLflow if the model lies whole in the workspace's own store."""
    if run := model_run(workspace.mlruns, study, variant):
        folder = run.artifacts / "model" / FROZEN
        # Whatever is wrong with its files, `open_model` meets it too, and names it.
        with suppress(Exception):
            version = (folder / "version.txt").read_text(encoding="utf-8")
            return Opened(storage.load(folder), version, run.run_id, run.variant)
    from lungsig.registry.store import Store

    return open_model(Store(workspace.mlruns), study, variant)
