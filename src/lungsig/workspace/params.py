"""Read `params.yaml`, and settle which studies a run has and with what settings."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any, TypeVar

import yaml
from pydantic import ValidationError

from lungsig.errors import InputError
from lungsig.studies.gate import Thresholds
from lungsig.studies.kinds import KINDS
from lungsig.studies.settings import Name, Strict
from lungsig.studies.study import Study
from lungsig.workspace.paths import Workspace
from lungsig.workspace.schedule import Schedule
from lungsig.workspace.versions import recorded_cohorts

Parsed = TypeVar("Parsed", bound=Strict)
Entry = dict[str, Any]


class Params(Strict):
    seed: int = 0
    studies: dict[Name, Entry | None] = {}
    gate: Thresholds = Thresholds()
    schedule: Schedule = Schedule()
    demo: dict[Name, Entry | None] = {}


def read_params(workspace: Workspace) -> Params:
    try:
        with workspace.params.open("rb") as file:
            content = yaml.safe_load(file) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{workspace.params} is not valid YAML: {' '.join(str(error).split())}") from error
    if isinstance(content, dict):
        content = {key: value for key, value in content.items() if value is not None}
    return _parse(Params, content, "params.yaml")


def plan_studies(workspace: Workspace, names: Sequence[str], flags: Mapping[str, Any]) -> list[Study]:
    """Return the studies named, or else all that have cohorts to train on. `flags` override their settings."""
    params = read_params(workspace)
    real = [name for name, cohort in recorded_cohorts(workspace).items() if not cohort["simulated"]]
    if not names:
        names = [name for name, entry in params.studies.items() if entry and entry.get("train")]
        if not (names or real or flags.get("train")):
            names = list(params.demo)
        names = names or ["prognosis"]
    return [_plan(params, name, flags, real) for name in dict.fromkeys(names)]


def _plan(params: Params, name: str, flags: Mapping[str, Any], real: list[str]) -> Study:
    entry = {key: value for key, value in (params.studies.get(name) or {}).items() if value not in (None, [])}
    kind = entry.pop("kind", name)
    if not isinstance(kind, str) or kind not in KINDS:
        known = ", ".join(dict.fromkeys([*params.studies, *KINDS]))
        raise InputError(
            f"There is no study {kind!r}. Name one of {known}, or give it an entry in params.yaml "
            f"with a `kind` among {', '.join(KINDS)}."
        )
    if "covariates" in (params.studies.get(name) or {}):
        entry.setdefault("covariates", [])
    entry = {"seed": params.seed, **entry, **flags}
    settings_type, demo = (KINDS[kind].settings_type, dict(params.demo.get(name) or params.demo.get(kind) or {}))
    demo_cohorts = {key: demo.pop(key) for key in ("train", "external") if key in demo}
    settings = _parse(settings_type, entry, f"study {name}")
    if not settings.train:
        unassigned = [cohort for cohort in real if cohort not in settings.cohorts]
        if len(unassigned) != 1 and (real or "train" not in demo_cohorts):
            raise InputError(
                f"Which cohort should {name} train on? Pass --train COHORT, or set `train` under "
                f"studies.{name} in params.yaml. `lungsig cohorts` lists them."
            )
        entry = ({"train": unassigned} if real else demo_cohorts) | entry
        settings = _parse(settings_type, entry, f"study {name}")
    if not set(settings.train) & set(real):
        settings = _parse(settings_type, demo | entry, f"demo study {name}")
    return KINDS[kind](name, settings)


def _parse(kind: type[Parsed], content: Any, place: str) -> Parsed:
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        problem = error.errors()[0]
        key, advice = ".".join(map(str, problem["loc"])), problem["msg"]
        if problem["type"] == "extra_forbidden":
            advice = "There is no such setting"
            if len(problem["loc"]) == 1:
                close = get_close_matches(key, list(kind.model_fields), 1) or kind.model_fields
                advice += f"; did you mean {' or '.join(close)}"
        raise InputError(f"In {place}, `{key}` is wrong. {advice}. Correct the flag or params.yaml.") from error
