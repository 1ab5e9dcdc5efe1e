"""The promotion gate: one policy, for every study, on which variant should be champion."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import Field
from scipy.special import ndtr

from lungsig.evaluation.estimates import Estimate
from lungsig.evaluation.protocols import selection_optimism
from lungsig.studies.results import StudyResult, VariantResult
from lungsig.studies.settings import Strict


class Thresholds(Strict):
    """Gains are in units of concordance or AUC; a judge with another unit scales them by its `gain_unit`."""

    min_gain: float = 0.01
    added_value_p: float = Field(default=0.025, ge=0, le=1)
    within_sites_p: float = Field(default=0.05, ge=0, le=1)
    random_p: float = Field(default=0.05, ge=0, le=1)
    calibration_slope: tuple[float, float] = (0.6, 1.6)
    calibration_ratio: tuple[float, float] = (0.8, 1.25)
    min_lead: float = 0.005
    worthwhile_gain: float = 0.03
    enough_events: int = 100


class Check(NamedTuple):
    name: str
    figure: float | None
    rule: str
    passed: bool
    failure: str  # what failing it means, in plain words


class Incumbent(NamedTuple):
    """A champion with a title to defend. `variant` is its recipe in this run, or else `note` may say why not."""

    version: str
    variant: str | None
    note: str = ""


@dataclass
class Verdict:
    """What the gate decided.

    Attributes
    ----------
    champion : the variant to register as champion, or None if the present one holds.
    winner : the best candidate. Its `figure` and `gain` are corrected for its having been the best of several.
    checks : by variant, for the winner and for the present champion's recipe.
    """

    text: str
    champion: str | None = None
    challenger: str | None = None
    winner: str | None = None
    baseline: str | None = None
    figure: Estimate = field(default_factory=Estimate)
    gain: Estimate = field(default_factory=Estimate)
    checks: dict[str, list[Check]] = field(default_factory=dict)


def decide(result: StudyResult, thresholds: Thresholds, incumbent: Incumbent | None = None) -> Verdict:
    baselines, candidates = result.ranked("baseline"), result.ranked("candidate")
    if not baselines:
        return Verdict("Nothing was promoted, because the baseline has no result to compare with.")
    baseline = baselines[0].name
    holder = f"version {incumbent.version} stays champion" if incumbent else f"{baseline} is champion"
    note = f" {incumbent.note}" if incumbent and incumbent.note else ""
    verdict = Verdict("", champion=None if incumbent else baseline, baseline=baseline)
    if not candidates:
        verdict.text = f"No other model has a nested result, so {holder}.{note}"
        return verdict

    judge, winner = result.judge, candidates[0]
    seed, metrics = result.enrolment.study.settings.seed, winner.evaluations[0].metrics
    optimism = selection_optimism(judge, result.folds, [own.out_of_fold for own in candidates], seed)
    verdict.winner = verdict.challenger = winner.name
    verdict.figure, verdict.gain = metrics[judge.metric].minus(optimism), metrics[judge.gain].minus(optimism)
    checks = verdict.checks[winner.name] = _checks(result, winner, verdict.gain, len(candidates), thresholds)

    defender = next((own for own in candidates if incumbent and own.name == incumbent.variant), None)
    if incumbent and defender is not winner:
        checks.append(_lead(result, winner, defender, thresholds))
    finding = _finding(result, verdict, len(candidates), thresholds)
    if all(check.passed for check in checks):
        verdict.champion, verdict.challenger = winner.name, None
        verdict.text = f"{finding} It passes every check, so it is champion."
        return verdict
    if defender and defender is not winner:
        # Its recipe was fixed before this run, so there is no choice to correct for.
        own = _checks(result, defender, defender.evaluations[0].metrics[judge.gain], 1, thresholds)
        verdict.checks[defender.name] = own
        if all(check.passed for check in own):
            verdict.champion, holder = defender.name, f"the champion's recipe, {defender.name}, holds"
    verdict.text = f"{finding} So {holder}, and {winner.name} is the challenger.{note}"
    return verdict


def _checks(result: StudyResult, own: VariantResult, gain: Estimate, tried: int, thresholds: Thresholds) -> list[Check]:
    judge, metrics = result.judge, own.evaluations[0].metrics
    least = thresholds.min_gain * judge.gain_unit
    checks = [_within("gain", gain.value, least, None, "its gain is too small")]
    added = _one_sided_p(metrics[judge.added], tried)
    checks.append(_within("added_value_p", added, None, thresholds.added_value_p, "its gain may be chance"))
    if within := metrics.get(f"{judge.added}_within_sites"):
        failure = "it adds nothing certain within sites"
        checks.append(_within("within_sites_p", _one_sided_p(within), None, thresholds.within_sites_p, failure))
    if random := metrics.get("random_p"):
        failure = "random gene sets do as well"
        checks.append(_within("random_p", random.value, None, thresholds.random_p, failure))
    if slope := metrics.get("calibration_slope"):
        failure = "its risks are spread too widely or too narrowly"
        checks.append(_within("calibration_slope", slope.value, *thresholds.calibration_slope, failure))
    # Without enough follow-up the model gives no risk at the horizon, so there is none to be wrong.
    if (level := metrics.get("calibration_ratio")) and level.value is not None:
        failure = "its risks are too high or too low overall"
        checks.append(_within("calibration_ratio", level.value, *thresholds.calibration_ratio, failure))
    for evaluation in own.evaluations:
        outside = evaluation.metrics.get(judge.gain)
        if evaluation.protocol == "external" and outside and outside.high is not None:
            failure = f"it is clearly worse than the baseline on {evaluation.cohort}"
            checks.append(_within(f"external_gain_high.{evaluation.cohort}", outside.high, 0, None, failure))
    return checks


def _lead(result: StudyResult, winner: VariantResult, defender: VariantResult | None, thresholds: Thresholds) -> Check:
    judge = result.judge
    least = thresholds.min_lead * judge.gain_unit
    if defender is None:
        return _within("lead", None, least, None, "the champion's recipe can't be tested on this data")
    lead = winner.nested_value(judge.metric) - defender.nested_value(judge.metric)
    return _within("lead", lead, least, None, "it doesn't clearly beat the champion's recipe")


def _within(name: str, figure: float | None, low: float | None, high: float | None, failure: str) -> Check:
    limits = [f"{words} {limit:g}" for words, limit in (("at least", low), ("at most", high)) if limit is not None]
    passed = figure is not None and (low is None or figure >= low) and (high is None or figure <= high)
    return Check(name, figure, " and ".join(limits), passed, failure)


def _one_sided_p(effect: Estimate, tried: int = 1) -> float | None:
    """Return the p-value for a helpful effect, with Bonferroni's allowance for the variants tried."""
    return None if effect.z is None else min(1.0, tried * float(ndtr(-effect.z)))


def _finding(result: StudyResult, verdict: Verdict, tried: int, thresholds: Thresholds) -> str:
    gain, winner = verdict.gain, str(verdict.winner)
    failed = {check.name: check.failure for check in verdict.checks[winner] if not check.passed}
    events = result.enrolment.study.events(result.enrolment.training).sum()
    if gain.value is None or gain.high is None:
        return f"Too few events to know: with {events}, the gain of {winner} can't be estimated."
    luck = f", less its luck in being the best of {tried}," if tried > 1 else ""
    change = (
        f"{winner}{luck} changes {result.judge.label} by {gain.value:+.3f} "
        f"(95% interval {gain.low:+.3f} to {gain.high:+.3f}) against {verdict.baseline}"
    )
    if not failed:
        return f"{change}."
    if not failed.keys() & {"gain", "added_value_p"}:
        return f"{change}, but {' and '.join(failed.values())}."
    if gain.high < 0:
        return f"No gain: {change}, so it is worse."
    if events >= thresholds.enough_events and gain.high < thresholds.worthwhile_gain * result.judge.gain_unit:
        return f"No gain: {change}, which rules out a worthwhile one."
    return f"Too few events to know: {change}, so {events} events show no clear gain but can't rule one out."
