"""The model card: a registered version's description, in Markdown."""

import re
from typing import Any

from lungsig.registry.wording import RESEARCH_ONLY, metric_name, outcome_name, with_interval
from lungsig.scoring.model import Model

# MLflow's SQL stores hold no longer description.
LONGEST = 5000
MARKUP = re.compile(r"[\\`*\[\]<>|&~@]|\b_|_\b|:(?=//)|(?<=www)\.")
USE = "It is not for deciding anyone's care."
LIMITS = (
    "The figures are from past patients, and may not hold in another hospital or era.",
    "A patient unlike the training patients is marked `unusual`, and their result is an extrapolation.",
)


def model_card(results: dict[str, Any], variant: str, model: Model) -> str:
    """Give a variant's use, data, results and limits, from its study's `results.json`."""
    own = results["variants"][variant]
    inputs = [field.name for field in model.fields if field.terms]
    if model.genes:
        inputs.append(f"{len(model.signature)} genes and {len(model.genes) - len(model.signature)} reference genes")
    parts = [
        # MLflow's list of versions shows the first few words, as plain text.
        "SIMULATED DATA. " * results["simulated"] + _text(f"{variant} on {results['cohort']}."),
        f"**{RESEARCH_ONLY}** {USE}",
        "### Use",
        _text(f"{results['question']} The model: {own['about']}"),
        _text(f"It takes {', '.join(inputs) or 'no inputs'}. It gives {', '.join(model.answer.served)}."),
        "### Data",
        _list(_data(results, model)),
        "### Results, with 95% intervals",
        _list(_figures(results, own)),
        "### Limits",
        "\n".join([*(f"- {limit}" for limit in LIMITS), _list(_limits(results, variant))]),
    ]
    card = "\n\n".join(parts).strip()
    return card if len(card) <= LONGEST else card[: LONGEST - 1] + "…"


def _data(results: dict[str, Any], model: Model) -> list[str]:
    settings = results["settings"]
    used = {row["cohort"]: row["patients"] for row in results["counts"] if row["reason"] == "used"}
    lines = [
        f"{'Trained' if name in settings['train'] else 'Tested'} on {name}: {count:,} patients."
        for name, count in used.items()
    ]
    if sites := settings["holdout_sites"]:
        lines.append(f"Of those, the patients of {', '.join(sites)} were held out of training.")
    if settings["where"]:
        lines.append(f"Only patients with {settings['where']}.")
    lines.append(f"The outcome is {outcome_name(results['kind'], settings)}.")
    if model.genes:
        lines.append(f"Expression as measured in {', '.join(f'{one.name} ({one.scale})' for one in model.platforms)}.")
    return lines


def _figures(results: dict[str, Any], own: dict[str, Any]) -> list[str]:
    return [
        f"{metric_name(metric)} ({one['protocol']}, {one['cohort']}): {with_interval(one['metrics'][metric], metric)}."
        for one in own["evaluations"]
        for metric in (results["metric"], results["gain"])
        if one["protocol"] != "published" and metric in one["metrics"]
    ]


def _limits(results: dict[str, Any], variant: str) -> list[str]:
    own, verdict = results["variants"][variant], results["verdict"]
    tested = [one for one in own["evaluations"] if one["protocol"] == "external"]
    limits = [
        f"It failed a check of the gate: {check['failure']}."
        for check in verdict["checks"].get(variant, [])
        if not check["passed"]
    ]
    if all(one["metrics"][results["metric"]]["value"] is None for one in tested):
        limits.append("It has not been tested on an external cohort.")
    if any(one["protocol"] == "contaminated" for one in own["evaluations"]):
        limits.append("A contaminated figure is too good: the genes were discovered in those patients.")
    if variant == verdict["winner"] and verdict["gain"] != own["evaluations"][0]["metrics"][results["gain"]]:
        corrected = with_interval(verdict["gain"], results["gain"])
        limits.append(f"It was picked as the best of several. Corrected for that, its nested gain is {corrected}.")
    return [*limits, *own["notes"], *filter(None, (one["note"] for one in tested)), *results["notes"]]


def _list(lines: list[str]) -> str:
    return "\n".join(f"- {_text(line)}" for line in lines)


def _text(text: str) -> str:
    """Keep names from being read as Markdown, HTML or a link."""
    return MARKUP.sub(lambda found: f"&#{ord(found[0])};", " ".join(text.split()))
