"""Registered versions and their aliases: who is champion, how that changes, and the record of it."""

import getpass
import json
from datetime import UTC, datetime
from typing import Any

from mlflow.entities.model_registry import ModelVersion

from lungsig.errors import InputError, some
from lungsig.registry.card import model_card
from lungsig.registry.packaging import FROZEN, load_frozen, verify
from lungsig.registry.store import PREFIX, Store, safe_name
from lungsig.registry.wording import RESEARCH_ONLY

INHERITED_TAGS = ("variant", "role", "cohort", "simulated", "fingerprint", "data_digest", "dvc_hash", "code_version")


def aliased(store: Store, study: str, alias: str = "champion") -> ModelVersion | None:
    for model in store.client.search_registered_models(f"name LIKE '{PREFIX}%'", max_results=1000):
        if model.name == PREFIX + study and alias in model.aliases:
            return store.client.get_model_version(model.name, model.aliases[alias])
    return None


def champion(store: Store, study: str) -> ModelVersion:
    if (found := aliased(store, study)) is None:
        raise InputError(f"There is no champion for a study {study!r} yet. Make one with `lungsig run`.")
    return found


def versions(store: Store, study: str) -> list[ModelVersion]:
    found = store.client.search_model_versions(f"name LIKE '{PREFIX}%'")
    return [version for version in found if version.name == PREFIX + study]


def apply_verdict(store: Store, run_id: str) -> str:
    """Move the aliases as the gate decided in a study's run, and say where the champion stands."""
    results = store.read_json(run_id, "results.json")
    study, verdict = results["study"], results["verdict"]
    present = aliased(store, study)
    if present and results["simulated"] and present.tags["simulated"] == "false":
        return f"Nothing was registered: a simulated model never replaces {_describe(present)}."
    for alias in ("challenger", "champion"):
        if variant := verdict[alias]:
            version = register(store, study, results["variants"][variant]["run_id"])
            _record_gate(store, version, results, variant)
            if alias == "champion" and present and _deposed_by_hand(store, study, version):
                return f"Version {version.version} was replaced by hand, so {_describe(present)} stays champion."
            if alias == "champion":
                _crown(store, version, "gate", verdict["text"])
            elif not present or version.version != present.version:
                verify(store, str(version.run_id))
                store.client.set_registered_model_alias(version.name, alias, version.version)
    if not (present := aliased(store, study)):
        return "There is no champion."
    rival = aliased(store, study, "challenger")
    outlived = verdict["champion"] and not verdict["challenger"]
    if rival and (outlived or rival.tags["simulated"] != present.tags["simulated"]):
        store.client.delete_registered_model_alias(rival.name, "challenger")
    description = f"{results['question']} The champion is {_describe(present)}. {RESEARCH_ONLY}"
    store.client.update_registered_model(present.name, description)
    return f"{present.name}@champion is {_describe(present)}."


def missing_platforms(store: Store, run_id: str) -> str:
    """Say if the champion, being from an earlier run, lacks a calibration that this run was asked for."""
    results = store.read_json(run_id, "results.json")
    study, asked = results["study"], results["settings"]["platforms"]
    if not (asked and (present := aliased(store, study))):
        return ""

    def lacking(run: str) -> list[str]:
        model = load_frozen(store, run)[0]
        return [name for name in asked if model.genes and name not in [own.name for own in model.platforms]]

    if not (missing := lacking(str(present.run_id))):
        return ""
    said, variant = f" It has no calibration for {some(missing)}.", present.tags["variant"]
    refit = results["variants"].get(variant, {})
    alike = present.tags["simulated"] == str(results["simulated"]).lower()
    if alike and refit.get("status") == "finished" and not lacking(refit["run_id"]):
        said += f" To serve this run's {variant}: `lungsig promote {study} --variant {variant} --reason WHY`."
    return said


def register(store: Store, study: str, run_id: str) -> ModelVersion:
    """Return the version that holds a run's model, making one unless an identical model has one."""
    run, known = store.client.get_run(run_id), versions(store, study)
    for version in known:
        if all(version.tags.get(key) == run.data.tags[key] for key in ("fingerprint", "variant")):
            break
    else:
        if not any(model.name == PREFIX + study for model in store.client.search_registered_models(max_results=1000)):
            store.client.create_registered_model(PREFIX + study)
        tags = {key: run.data.tags[key] for key in INHERITED_TAGS}
        results = store.read_json(run.data.tags["mlflow.parentRunId"], "results.json")
        card = model_card(results, tags["variant"], load_frozen(store, run_id)[0])
        source = f"{run.info.artifact_uri}/model"
        version = store.client.create_model_version(PREFIX + study, source, run_id, tags, description=card)
    # A server may be reading the model, so its number is written only once.
    with store.downloaded(str(version.run_id), f"{FROZEN}/version.txt") as written:
        if written.read_text(encoding="utf-8") != str(version.version):
            store.client.log_text(str(version.run_id), str(version.version), f"{FROZEN}/version.txt")
    return version


def promote(store: Store, study: str, reason: str, number: int | None, variant: str | None) -> str:
    """Make champion by hand a version, a variant of the latest run, or else the challenger."""
    if not reason.strip():
        raise InputError("A promotion by hand needs a reason. Give one with --reason.")
    if variant:
        version = register(store, study, store.variant_run(study, variant).info.run_id)
    else:
        known = {int(version.version): version for version in versions(store, study)}
        if not (found := aliased(store, study, "challenger") if number is None else known.get(number)):
            raise InputError(
                f"{PREFIX}{study} has no {'challenger' if number is None else f'version {number}'}. "
                f"Name a variant with --variant, or with --version one of: {some(sorted(known), 20) or 'none'}."
            )
        version = found
    present = aliased(store, study)
    if present and (version.tags["simulated"], present.tags["simulated"]) == ("true", "false"):
        raise InputError(f"Version {version.version} is simulated, and can't replace a model from real patients.")
    _crown(store, version, "promote", reason)
    return f"{version.name}@champion is {_describe(version)}."


def rollback(store: Store, study: str, reason: str) -> str:
    """Restore the previous champion. Doing it again goes further back."""
    present = champion(store, study)
    reigns: list[str] = []
    for move in history(store, study):
        reigns = reigns[:-1] if move["action"] == "rollback" else [*reigns, move["version"]]
    # The alias may have been moved in MLflow itself since the last record.
    earlier = reigns[:-1] if reigns[-1:] == [str(present.version)] else reigns
    if not earlier:
        raise InputError(f"{present.name} had no champion before version {present.version}, so none to restore.")
    previous = store.client.get_model_version(present.name, earlier[-1])
    if (previous.tags["simulated"], present.tags["simulated"]) == ("true", "false"):
        raise InputError(f"The previous champion, version {previous.version}, is simulated and can't be restored.")
    _crown(store, previous, "rollback" if earlier != reigns else "promote", reason)
    return f"{previous.name}@champion is {_describe(previous)}."


def history(store: Store, study: str) -> list[dict[str, Any]]:
    """Return every change of champion, oldest first."""
    model = store.client.get_registered_model(PREFIX + study)
    moves = [json.loads(model.tags[key]) for key in sorted(model.tags) if key.startswith("history.")]
    # A command that was killed may have recorded its move and not made it.
    if moves and moves[-1].get("pending") and moves[-1]["version"] != str(model.aliases.get("champion")):
        moves.pop()
    return [{key: value for key, value in move.items() if key != "pending"} for move in moves]


def _deposed_by_hand(store: Store, study: str, version: ModelVersion) -> bool:
    """Tell whether a person last removed this very model, which running again must not undo."""
    moves = [move for move in history(store, study) if str(version.version) in (move["version"], move["replaced"])]
    return bool(moves) and moves[-1]["replaced"] == str(version.version) and moves[-1]["action"] != "gate"


def _crown(store: Store, version: ModelVersion, action: str, reason: str) -> None:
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
    if rival and rival.version == version.version:
        store.client.delete_registered_model_alias(version.name, "challenger")


def _record_gate(store: Store, version: ModelVersion, results: dict[str, Any], variant: str) -> None:
    """Tag a version with the verdict, and with its own checks or, for a baseline, those that its rival failed."""
    verdict = results["verdict"]
    checked = variant if variant in verdict["checks"] else verdict["winner"]
    tags = {"gate.verdict": verdict["text"], "gate.checked": checked or "none"}
    for check in verdict["checks"].get(checked, []):
        figure = "not estimable" if check["figure"] is None else f"{check['figure']:.4g}"
        outcome = "passed" if check["passed"] else "failed"
        tags[f"gate.{safe_name(check['name'])}"] = f"{outcome}: {figure} (needs {check['rule']})"
    if variant == verdict["winner"]:
        tags[f"gate.corrected_{results['metric']}"] = f"{verdict['figure']['value']:.4f}"
    tags |= {f"gate.looks.{safe_name(name)}": str(count) for name, count in results["looks"].items()}
    for key in {key for key in version.tags if key.startswith("gate.")} - set(tags):
        store.client.delete_model_version_tag(version.name, version.version, key)
    for key, value in tags.items():
        store.client.set_model_version_tag(version.name, version.version, key, value)


def _describe(version: ModelVersion) -> str:
    simulated = ", simulated" if version.tags["simulated"] == "true" else ""
    return f"version {version.version} ({version.tags['variant']} on {version.tags['cohort']}{simulated})"
