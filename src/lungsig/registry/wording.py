"""Logged results in words, for model cards and the report."""

from collections.abc import Mapping
from typing import Any

from lungsig.cohort.endpoints import EVENTS

RESEARCH_ONLY = "For research only: this is not a medical device."
METRICS = {
    "c_index": "C-index",
    "c_index_gain": "Gain in C-index",
    "uno_c_index": "Uno's C-index",
    "auc": "AUC",
    "auc_gain": "Gain in AUC",
    "policy_value": "Months gained over no treatment",
    "policy_gain": "Months gained over the baseline",
    "hazard_ratio": "Hazard ratio between the risk groups",
    "adjusted_hazard_ratio": "Hazard ratio per SD, given the covariates",
    "adjusted_risk_difference": "Risk difference per SD, given the covariates",
    "adjusted_benefit_ratio": "Benefit ratio per SD, given the covariates",
    "calibration_ratio": "Observed over predicted risk",
    "brier": "Brier score",
    "integrated_brier": "Integrated Brier score",
    "log_rank_p": "Log-rank p",
    "proportional_hazards_p": "p for non-proportional hazards",
    "majority_rate": "Accuracy of always guessing the commoner outcome",
    "random_c_index": "C-index of random gene sets",
    "random_auc": "AUC of random gene sets",
    "random_policy_value": "Months gained by random gene sets",
    "random_p": "p against random gene sets",
}
READINGS = {
    "_within_sites": "within sites",
    "_substage": "over a baseline with substages",
    "_unstratified": "across cohorts",
    "_without_landmark": "with the deaths before the landmark",
    "_randomised": "in randomised patients",
    **{f"_{years}y": f"at year {years}" for years in (1, 3, 5)},
}


def metric_name(metric: str) -> str:
    for suffix, reading in READINGS.items():
        if metric.endswith(suffix):
            return f"{metric_name(metric.removesuffix(suffix))}, {reading}"
    spelt = metric.capitalize().replace("c_index", "C-index").replace("auc", "AUC").replace("_", " ")
    return METRICS.get(metric, spelt)


def outcome_name(kind: str, settings: Mapping[str, Any]) -> str:
    event, horizon = EVENTS[settings["endpoint"]], f"{float(settings['horizon']):g} years"
    return {
        "prognosis": f"the time to {event}",
        "benefit": f"the time before {event}, up to {horizon}, with chemotherapy and without",
        "stage": "late stage (III-IV) against early (I-II)",
    }.get(kind, f"{event} within {horizon}")


def with_interval(estimate: Mapping[str, Any] | None, metric: str = "") -> str:
    """Write a logged estimate and its 95% interval: a gain with its sign, and a p-value to two digits."""
    if estimate is None:
        return ""
    if estimate["value"] is None:
        return "not scorable" if estimate["note"].startswith("Not scorable") else "not estimable"
    form = ".2g" if metric.endswith("_p") else "+z.3f" if "gain" in metric else ".3f"
    value = format(estimate["value"], form)
    if estimate["low"] == estimate["high"]:
        return value
    return f"{value} ({estimate['low']:{form}} to {estimate['high']:{form}})"
