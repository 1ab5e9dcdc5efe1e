"""`lungsig.run_study`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from sklearn.base import BaseEstimator

from lungsig.cohort.cohort import Cohort
from lungsig.engine import run
from lungsig.engine.checks import Thresholds
from lungsig.engine.executors import matrix_bytes, on_threads
from lungsig.engine.named_lists import names_lists, with_lists_read
from lungsig.engine.splitters import Splitter
from lungsig.errors import InputError, some
from lungsig.notebook.result import Result
from lungsig.papers.kinds import KINDS
from lungsig.tasks.settings import checked_name, parse_settings

Cohorts = Cohort | Sequence[Cohort]


class Variant(NamedTuple):
    """Your own scikit-learn or scikit-survival estimator or pipeline, to be tested beside the built-in variants.

    In each fold a clone of it is fitted on `X`, a DataFrame of the clinical terms (named `clinical:<term>`) and
    every gene's standard score, and on `y`: scikit-survival's events and times or, for a classifier, 0 and 1.

    Attributes
    ----------
    name : str
        What the leaderboard calls it.
    estimator : estimator or Pipeline
        Not fitted. A higher prediction must mean a higher risk.
    """

    name: str
    estimator: BaseEstimator


def run_study(
    kind: str,
    train: Cohorts,
    external: Cohorts = (),
    variants: Sequence[str | Variant] = (),
    *,
    name: str | None = None,
    genes_from: Cohorts = (),
    platforms: Cohorts = (),
    recalibrate: Cohorts = (),
    cv: Splitter | None = None,
    gate: Mapping[str, Any] = {},
    **settings: Any,
) -> Result:
    """Cross-validate a study's models, test them on any external cohorts, and choose a champion.

    It does the statistics of `lungsig run`, but needs no workspace and logs nothing.

    Parameters
    ----------
    kind : str
        "prognosis", "benefit", "stage", "recurrence" or "hybrid".
    train : Cohort or list of Cohort
        The cohorts to train on. With three or more, each is left out in turn.
    external : Cohort or list of Cohort
        The cohorts to test the final models on.
    variants : list of str or Variant
        The models to compare: names of built-in ones, and your own. By default, the study's usual ones.
        The clinical baselines run either way.
    name : str, optional
        What `Workspace.log` keeps the result under. By default, the kind.
    genes_from : Cohort or list of Cohort
        Only genes that these cohorts measure are used. Their outcomes are not read.
    platforms : Cohort or list of Cohort
        Further cohorts whose assays the models are calibrated for.
    recalibrate : Cohort or list of Cohort
        Cohorts whose outcomes refit the final models' baseline risk and slope, for their own patients.
    cv : scikit-learn splitter, optional
        Replaces `folds`, `repeats` and `split_by`. It must hold each patient out once per repeat. Its `groups`
        are the sites.
    gate : dict
        Thresholds for becoming champion, as under `gate` in params.yaml.
    **settings
        Any other setting of a study in params.yaml, such as `repeats=1` or `where="stage == 'I'"`.

    Returns
    -------
    Result

    Raises
    ------
    InputError
        If a setting is wrong, or the cohorts can't support the study.
    """
    if kind not in KINDS:
        raise InputError(f"There is no kind of study {kind!r}. Name one of {', '.join(KINDS)}.")
    if cv is not None and (isinstance(cv, str) or not hasattr(cv, "split")):
        raise InputError("`cv` takes a scikit-learn splitter. For a number of folds, give `folds`.")
    roles = {"train": train, "external": external, "genes_from": genes_from, "platforms": platforms}
    roles["recalibrate"] = recalibrate
    cohorts: dict[str, Cohort] = {}
    for role, given in roles.items():
        settings[role] = cohort_names(given, role, cohorts)
    if not settings["train"]:
        raise InputError("`train` needs at least one cohort. Make one with lungsig.read_cohort.")
    variants = [variants] if isinstance(variants, str | Variant) else list(variants)
    settings["variants"] = _names(variants)
    name = checked_name(name or kind, "run_study")
    entered = settings.pop("signatures") if names_lists(settings.get("signatures")) else ()
    study = KINDS[kind](
        name, parse_settings(KINDS[kind].settings_type, with_lists_read(settings, [Path()], entered), "run_study")
    )
    record = run.run_study(
        study,
        cohorts,
        estimators={variant.name: variant.estimator for variant in variants if isinstance(variant, Variant)},
        thresholds=parse_settings(Thresholds, dict(gate), "the gate"),
        splitter=cv,
        executor=on_threads(matrix_bytes(cohorts[cohort] for cohort in settings["train"])),
    )
    return Result(replace(record, serving=record.verdict.champion))


def cohort_names(given: Any, role: str, cohorts: dict[str, Cohort]) -> list[str]:
    """Name one cohort or several, and keep each in `cohorts`."""
    return [_keep(cohort, role, cohorts) for cohort in (given if isinstance(given, list | tuple) else [given])]


def _keep(cohort: Any, role: str, cohorts: dict[str, Cohort]) -> str:
    if not isinstance(cohort, Cohort):
        raise InputError(f"`{role}` takes cohorts, and not {type(cohort).__name__}. Make one with lungsig.read_cohort.")
    if cohorts.setdefault(cohort.name, cohort) is not cohort and cohorts[cohort.name].digest != cohort.digest:
        raise InputError(f"Two different cohorts are called {cohort.name}. Give each a name of its own.")
    return cohort.name


def _names(variants: Sequence[Any]) -> list[str]:
    if strangers := [variant for variant in variants if not isinstance(variant, str | Variant)]:
        raise InputError(f"Give each estimator a name, as in lungsig.Variant('mine', {type(strangers[0]).__name__}()).")
    names = [variant if isinstance(variant, str) else variant.name for variant in variants]
    if twice := {name for name in names if names.count(name) > 1}:
        raise InputError(f"The variant {some(twice)} is named twice. Give each a name of its own.")
    return [checked_name(name, "a variant") for name in names]
