"""Enter the present champion's recipe in a run, so that it meets its rivals on the same data and folds."""

from dataclasses import replace

from lungsig.registry.champions import aliased
from lungsig.registry.store import Store
from lungsig.studies.enrolment import Enrolment
from lungsig.studies.gate import Incumbent
from lungsig.studies.study import Variant
from lungsig.studies.training import chosen_variants


def field_of_variants(store: Store, enrolment: Enrolment) -> tuple[list[Variant], Incumbent | None]:
    """Return the variants to run, and the champion that they must beat, if it has a title to defend.

    A baseline has none, since it runs anyway; nor has a model of simulated patients against real ones, or
    one that predicts another endpoint.
    """
    study, variants = enrolment.study, chosen_variants(enrolment.study)
    present = aliased(store, study.name)
    if not present or present.tags["role"] == "baseline":
        return variants, None
    recipe = store.read_json(str(present.run_id), "recipe.json")
    same_world = present.tags["simulated"] == str(enrolment.training.simulated).lower()
    if not same_world or recipe["settings"]["endpoint"] != study.settings.endpoint:
        return variants, None

    known = {
        key: value for key, value in recipe["settings"].items() if key in study.settings_type.model_fields
    }
    settings = study.settings_type.model_validate(known | {"seed": study.settings.seed})
    then = {variant.name: variant for variant in type(study)(study.name, settings).variants()}
    now = {variant.name: variant for variant in study.variants()}
    name, version = recipe["variant"], str(present.version)
    if name not in then:
        return variants, Incumbent(version, None)
    defender = now.get(name)
    if defender is None or defender.recipe != then[name].recipe:
        defender = replace(then[name], name=f"{name}-v{version}", made_by=(name, settings))
    if defender.name not in [variant.name for variant in variants]:
        variants.append(defender)
    return variants, Incumbent(version, defender.name)
