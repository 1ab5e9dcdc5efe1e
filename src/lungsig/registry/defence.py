"""Enter the present champion's recipe in a run, so that it meets its rivals on the same data and folds."""

from collections.abc import Collection
from dataclasses import replace

from lungsig.registry.champions import aliased
from lungsig.registry.store import Store
from lungsig.studies.enrolment import Enrolment
from lungsig.studies.gate import Incumbent
from lungsig.studies.study import Study, Variant
from lungsig.studies.training import chosen_variants

SUBGROUP = "A model of a subgroup never replaces it: to serve one, give it a study of its own in params.yaml."


def with_champions_platforms(store: Store, study: Study, cohorts: Collection[str]) -> Study:
    """Add those of `cohorts` that the champion was calibrated for, so that its successor serves them too."""
    if not (present := aliased(store, study.name)):
        return study
    then = store.read_json(str(present.run_id), "recipe.json")["settings"]
    calibrated = dict.fromkeys([*then["external"], *then["genes_from"], *then["platforms"]])
    carried = [name for name in calibrated if name in cohorts and name not in study.settings.cohorts]
    return study.with_settings(platforms=study.settings.platforms + carried) if carried else study


def field_of_variants(store: Store, enrolment: Enrolment) -> tuple[list[Variant], Incumbent | None]:
    """Return the variants to run, and the champion that they must beat, if it has a title to defend.

    A baseline has none, since it runs anyway; nor has a model of simulated patients against real ones, or
    one that predicts another endpoint. But no champion gives way to a model of a subgroup.
    """
    study, variants = enrolment.study, chosen_variants(enrolment.study)
    present = aliased(store, study.name)
    if not present or present.tags["simulated"] != str(enrolment.training.simulated).lower():
        return variants, None
    recipe = store.read_json(str(present.run_id), "recipe.json")
    name, version = recipe["variant"], str(present.version)
    if study.settings.where not in (None, recipe["settings"]["where"]):
        return variants, Incumbent(version, None, SUBGROUP)
    if present.tags["role"] == "baseline" or recipe["settings"]["endpoint"] != study.settings.endpoint:
        return variants, None

    # The question is today's: with covariates that the baseline lacks, a recipe would gain without any gene.
    question = study.settings.model_dump(include={"seed", "covariates", "strata", "horizon"})
    earlier = study.recorded(study.name, recipe["settings"] | question)
    then = {variant.name: variant for variant in earlier.variants()}
    now = {variant.name: variant for variant in study.variants()}
    if name not in then:
        return variants, Incumbent(version, None)
    defender = now.get(name)
    if defender is None or defender.recipe != then[name].recipe:
        defender = replace(then[name], name=f"{name}-v{version}", made_by=(name, earlier.settings))
    if defender.name not in [variant.name for variant in variants]:
        variants.append(defender)
    return variants, Incumbent(version, defender.name)
