"""Who is champion or challenger, and the history of that."""

import getpass
import json
from datetime import UTC, datetime

from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException

from lungsig.engine.wording import RESEARCH_ONLY
from lungsig.errors import InputError
from lungsig.registry.moves import Move, moves_in
from lungsig.registry.packaging import verify
from lungsig.registry.store import ABSENT, PREFIX, Store, every

BY_HAND = ("promote", "rollback")


def registered_model(store: Store, study: str) -> RegisteredModel | None:
    try:
        return store.client.get_registered_model(PREFIX + study)
    except MlflowException as error:
        # The second is for a name that no study could have.
        if error.error_code in (ABSENT, "INVALID_PARAMETER_VALUE"):
            return None
        raise


def aliased(store: Store, study: str, alias: str = "champion") -> ModelVersion | None:
    model = registered_model(store, study)
    if model and alias in model.aliases:
        return store.client.get_model_version(model.name, model.aliases[alias])
    return None


def champion(store: Store, study: str) -> ModelVersion:
    if (found := aliased(store, study)) is None:
        raise InputError(f"There is no champion for a study {study!r} yet. Make one with `lungsig run`.")
    return found


def versions(store: Store, study: str) -> list[ModelVersion]:
    model = registered_model(store, study)
    return every(store.client.search_model_versions, f"name = '{model.name}'") if model else []


def history(store: Store, study: str) -> list[Move]:
    """Return every change of champion, oldest first."""
    model = store.client.get_registered_model(PREFIX + study)
    return moves_in(model.tags, str(model.aliases.get("champion")))


def set_champion_alias(store: Store, version: ModelVersion, action: str, reason: str) -> None:
    study = version.name.removeprefix(PREFIX)
    present, rival = aliased(store, study), aliased(store, study, "challenger")
    if present and present.version == version.version:
        return
    verify(store, str(version.run_id))
    move = {
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "action": action,
        "version": str(version.version),
        "replaced": present and str(present.version),
        "user": getpass.getuser(),
        "reason": reason[:2000],
    }
    key = f"history.{len(history(store, study)) + 1:05d}"
    store.client.set_registered_model_tag(version.name, key, json.dumps(move | {"pending": True}, ensure_ascii=False))
    store.client.set_registered_model_alias(version.name, "champion", version.version)
    store.client.set_registered_model_tag(version.name, key, json.dumps(move, ensure_ascii=False))
    store.client.set_model_version_tag(version.name, version.version, f"{action}.reason", move["reason"])
    store.client.update_registered_model(version.name, f"The champion is {describe(version)}. {RESEARCH_ONLY}")
    if rival and rival.version == version.version:
        store.client.delete_registered_model_alias(version.name, "challenger")


def describe(version: ModelVersion) -> str:
    simulated = ", simulated" if version.tags["simulated"] == "true" else ""
    subgroup = f", only for {version.tags['where']}" if version.tags.get("where") else ""
    return f"version {version.version} ({version.tags['variant']} on {version.tags['cohort']}{subgroup}{simulated})"
