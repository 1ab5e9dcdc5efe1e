from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from support import edited, simulated, studied

from lungsig.evaluation.estimates import Estimate, Evaluation
from lungsig.studies.gate import Incumbent, Thresholds, decide
from lungsig.studies.random_sets import compare_with_random_sets

VARIANTS = {"variants": ["panel", "cox-seeds-clinical"], "max_genes": 4, "candidates": 20}


@pytest.fixture(scope="module")
def strong():
    result = studied("prognosis", simulated(patients=500, genes=1000, hazard_ratio=2.2), random_sets=99, **VARIANTS)
    compare_with_random_sets(result)
    return result


def failed(verdict):
    return [check.name for check in verdict.checks[verdict.winner] if not check.passed]


def test_a_strong_signature_passes_every_check(strong):
    verdict = decide(strong, Thresholds())
    assert (verdict.champion, verdict.challenger) == ("panel", None)
    assert len(verdict.checks["panel"]) == 6


@pytest.mark.parametrize(
    ("thresholds", "check"),
    [
        ({"min_gain": 0.5}, "gain"),
        ({"added_value_p": 0}, "added_value_p"),
        ({"within_sites_p": 0}, "within_sites_p"),
        ({"random_p": 0.001}, "random_p"),
        ({"calibration_slope": (1.5, 2)}, "calibration_slope"),
        ({"calibration_ratio": (1.5, 2)}, "calibration_ratio"),
    ],
)
def test_each_check_can_stop_a_promotion(strong, thresholds, check):
    verdict = decide(strong, Thresholds(**thresholds))
    assert (verdict.champion, verdict.challenger, failed(verdict)) == ("clinical", "panel", [check])


def test_an_external_cohort_can_veto_but_not_choose(strong):
    result = deepcopy(strong)
    for name, gain in [("panel", Estimate(-0.1, -0.15, -0.05)), ("cox-seeds-clinical", Estimate(0.3, 0.2, 0.4))]:
        result.variants[name].evaluations.append(Evaluation("external", "far", {"c_index_gain": gain}))
    verdict = decide(result, Thresholds())
    assert (verdict.champion, verdict.challenger) == ("clinical", "panel")
    assert "clearly worse than the baseline on far" in verdict.text


def test_the_champions_recipe_holds_unless_it_is_beaten(strong):
    rival = Incumbent("3", "cox-seeds-clinical")
    assert decide(strong, Thresholds(min_lead=0), rival).champion == "panel"
    verdict = decide(strong, Thresholds(min_lead=0.2), rival)
    assert (verdict.champion, verdict.challenger, failed(verdict)) == ("cox-seeds-clinical", "panel", ["lead"])


@pytest.mark.parametrize(("recipe", "thresholds"), [("panel", {"min_gain": 0.5}), (None, {})])
def test_the_champion_stays_if_its_refit_fails_or_cannot_be_made(strong, recipe, thresholds):
    verdict = decide(strong, Thresholds(**thresholds), Incumbent("3", recipe))
    assert verdict.champion is None
    assert "version 3 stays champion" in verdict.text


@pytest.mark.parametrize(("patients", "words"), [(2500, "No gain"), (120, "Too few events to know")])
def test_no_gain_is_told_from_too_few_events(patients, words):
    verdict = decide(studied("prognosis", simulated(patients=patients, hazard_ratio=1), **VARIANTS), Thresholds())
    assert verdict.champion == "clinical"
    assert verdict.text.startswith(words)


def test_genes_that_only_recognise_the_hospital_are_not_promoted():
    cohort = simulated(patients=600, hazard_ratio=1, assay="array")
    worse = (cohort.clinical["site"] == "site-1").to_numpy()
    cohort = edited(cohort, os_days=cohort.clinical["os_days"] / np.where(worse, 5, 1))
    cohort = replace(cohort, expression=cohort.expression + np.outer(worse, np.arange(200) % 10 == 0).astype("f") * 2)
    assert failed(decide(studied("prognosis", cohort, variants=["panel"]), Thresholds())) == ["within_sites_p"]


def test_the_best_of_many_useless_lists_is_marked_down():
    lists = {f"list-{n}": {"genes": [f"SIM{61 + 20 * n:05d}"], "discovered_in": []} for n in range(25)}
    result = studied("prognosis", simulated(genes=600), covariates=[], signatures=lists, variants=list(lists))
    verdict = decide(result, Thresholds())
    assert verdict.figure.value < result.variants[verdict.winner].nested_value("c_index") - 0.01
    assert verdict.champion == "clinical"
