"""Which variants a run has: the paper's, the user's own, and the present champion's recipe."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import pandas as pd
from sklearn.base import BaseEstimator, clone

from lungsig.cohort.where import matches
from lungsig.engine.candidates import gene_set_sources, within_gene_sets
from lungsig.engine.record import Recipe, Role
from lungsig.engine.study import Study
from lungsig.engine.variants import PAIRED, Variant, with_users
from lungsig.errors import InputError, some
from lungsig.scoring.population import Population
from lungsig.tasks.settings import EstimatorImport

SUBGROUP = "A model of a subgroup never replaces it: to serve one, give it a study of its own in params.yaml."
UNKNOWN_RECIPE = "Neither lungsig nor params.yaml says how to train it, so only `lungsig promote` can replace it."


@dataclass(frozen=True)
class Champion:
    """What the registry knows of its present champion.

    `trial_backed` is false for a rule of treatment that the gate promoted without randomised patients.
    """

    version: str
    role: Role
    simulated: bool
    recipe: Recipe
    population: Population
    trial_backed: bool = True


class Incumbent(NamedTuple):
    """A champion with a title to defend. `variant` is its recipe in this run, or else `note` may say why not."""

    version: str
    variant: str | None
    note: str = ""


def known_variants(study: Study, estimators: Mapping[str, BaseEstimator] = {}) -> dict[str, Variant]:
    """Return every variant that the study could run, by name."""
    imported = {name: _imported(name, source) for name, source in study.settings.estimators.items()}
    users = [_users_variant(study, name, estimator) for name, estimator in {**imported, **estimators}.items()]
    variants = with_users(study.variants(), users)
    return {variant.name: within_gene_sets(variant, study.settings) for variant in variants}


def variant_of(study: Study, recipe: Recipe) -> Variant | None:
    """Find a recipe's variant in a study, unless it has gone or its name has passed to another."""
    variant = known_variants(study).get(recipe.variant)
    return variant if variant and variant.own == recipe.own else None


def sources_of(kind: type[Study], recipe: Recipe) -> tuple[str, ...]:
    """Name the cohorts that a recipe's genes were discovered in, without importing any estimator."""
    study = kind.recorded(kind.kind, recipe.settings.model_dump() | {"estimators": {}})
    variant = variant_of(study, recipe)
    return variant.discovered_in if variant else gene_set_sources(study.settings)


def chosen_variants(study: Study, estimators: Mapping[str, BaseEstimator] = {}) -> list[Variant]:
    """Return the variants that the settings name, or the default ones, with the baselines and any grid."""
    settings, variants = study.settings, list(known_variants(study, estimators).values())
    nameable = {variant.name: variant for variant in variants if variant.role != Role.SECONDARY_BASELINE}
    has_grid = any(variant.pair for variant in variants)
    if unknown := [name for name in settings.variants if name not in nameable]:
        listed = ", ".join(name for name, variant in nameable.items() if PAIRED not in name)
        pairs = f", and the grid's pairs, as SELECTOR{PAIRED}LEARNER" if has_grid else ""
        raise InputError(f"Study {study.name} has no variant {some(unknown)}. It has {listed}{pairs}.")
    if settings.grid and not has_grid:
        raise InputError(f"Study {study.name} has no grid: only a prognosis study has. Name that, or leave out --grid.")
    if settings.gene_sets and settings.published:
        raise InputError("The papers' own protocols search all genes. Give --gene-set or --published, but not both.")

    def is_chosen(variant: Variant) -> bool:
        if variant.role != Role.CANDIDATE or (settings.grid and variant.pair):
            return True
        return variant.name in settings.variants if settings.variants else variant.by_default

    return list(filter(is_chosen, variants))


def unused_estimator_notes(study: Study, variants: list[Variant]) -> list[str]:
    entered = {variant.name for variant in variants}
    if unused := [name for name in study.settings.estimators if name not in entered]:
        return [f"Not run, since the study's `variants` leaves them out: your estimators {some(unused)}."]
    return []


def with_incumbent(
    study: Study, variants: list[Variant], champion: Champion | None, simulated: bool
) -> tuple[list[Variant], Incumbent | None]:
    """Enter the champion's recipe, so that it meets its rivals on the same data and folds.

    A baseline has no title to defend, since it runs anyway; nor has a model of simulated patients against real
    ones, or one that predicts another endpoint. But no champion gives way to a model of a subgroup.
    """
    if champion is None or champion.simulated != simulated:
        return variants, None
    name, settings = champion.recipe.variant, champion.recipe.settings
    if is_subgroup(study.settings.where, settings.where, champion.population):
        return variants, Incumbent(champion.version, None, SUBGROUP)
    if champion.role == Role.BASELINE or settings.endpoint != study.settings.endpoint or not champion.trial_backed:
        return variants, None

    # The question is today's: with covariates that the baseline lacks, a recipe would gain without any gene.
    # So are the user's estimators, since what a shared registry holds must not choose code to import.
    question = study.settings.model_dump(include={"seed", "covariates", "strata", "horizon", "estimators"})
    earlier = study.recorded(study.name, settings.model_dump() | question)
    entered = {variant.name: variant for variant in variants}
    if (then := variant_of(earlier, champion.recipe)) is None:
        return variants, Incumbent(champion.version, None, UNKNOWN_RECIPE)
    defender = known_variants(study).get(name)
    if defender is None or defender.method != then.method:
        if then.risk_based:
            return variants, None  # Its hazard ratios are no longer the study's.
        recipe = replace(champion.recipe, settings=type(settings)(**earlier.settings.model_dump()))
        defender = replace(then, name=f"{name}-v{champion.version}", recipe=recipe)
    entered.setdefault(defender.name, defender)
    return list(entered.values()), Incumbent(champion.version, defender.name)


def is_subgroup(where: str | None, champions_where: str | None, population: Population) -> bool:
    """Tell whether `where` might leave out patients of the kinds that a champion was trained on."""
    if where in (None, champions_where):
        return False
    kinds = pd.DataFrame(product(*population.levels.values()), columns=list(population.levels))
    try:
        return not matches(kinds, str(where)).all()
    except InputError:  # It asks about a column that the champion knows nothing of.
        return True


def _users_variant(study: Study, name: str, estimator: BaseEstimator) -> Variant:
    if not (hasattr(estimator, "fit") and hasattr(estimator, "get_params")) or isinstance(estimator, type):
        raise InputError(f"Variant {name} needs a scikit-learn estimator or pipeline, and got {estimator!r}.")
    steps = getattr(estimator, "steps", [("", estimator)])
    about = f"Your estimator: {', then '.join(type(step).__name__ for _, step in steps)}."
    return Variant(name, about, study.pipeline(model=study.task.adapt(estimator)), in_paper=False, own=True)


def _imported(name: str, source: EstimatorImport) -> Any:
    try:
        found = pkgutil.resolve_name(source.path)
        if isinstance(found, BaseEstimator):
            return clone(found).set_params(**source.params)
        return found(**source.params)
    except Exception as error:
        raise InputError(
            f"Can't make the estimator {name} from {source.path} ({type(error).__name__}: {error}). "
            "Check its path and params in params.yaml, and that its module is installed or in the workspace."
        ) from error
