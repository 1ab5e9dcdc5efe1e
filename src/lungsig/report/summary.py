"""What the report's first screen says of a study."""

from datetime import UTC, datetime
from typing import Any

from lungsig.registry.leaderboard import Results
from lungsig.registry.wording import metric_name, with_interval
from lungsig.report.logged import Logged


def verdict_sentence(results: Results) -> tuple[str, str]:
    """Return the answer in a word or two, and the sentence that it opens."""
    verdict = results["verdict"]
    winner, baseline = verdict["winner"], f"the baseline (“{verdict['baseline']}”)"
    if not winner:
        return "Not tested", verdict["text"][0].lower() + verdict["text"][1:]
    failed = {check["name"]: check["failure"] for check in verdict["checks"][winner] if not check["passed"]}
    if not failed and verdict["gain"]["low"] <= 0:
        return ("Probably", f"the model “{winner}” passes every check, though its gain over {baseline} could be nil.")
    if not failed:
        return "Yes", f"the model “{winner}” does better than {baseline}, and passes every check."
    if not failed.keys() & {"gain", "added_value_p"}:
        return ("Not yet", f"the model “{winner}” seems better than {baseline}, but {' and '.join(failed.values())}.")
    if verdict["text"].startswith("No gain"):
        return "No", f"even the best candidate (“{winner}”) has no worthwhile gain over {baseline}."
    return (
        "Can't tell",
        f"the best candidate (“{winner}”) has no clear gain over {baseline}, but one isn't ruled out.",
    )


def summary(logged: Logged) -> dict[str, Any]:
    record, champion = logged.results, logged.champion
    verdict, gain = record["verdict"], record["gain"]
    gains = {}
    if verdict["winner"]:
        outside = [one for one in logged.held_out(verdict["winner"]) if one.protocol == "external"]
        gains["cross-validated"] = with_interval(verdict["gain"], gain)
        gains |= {f"in {one.cohort}": with_interval(one.metrics.get(gain), gain) for one in outside}
    holder = "none"
    if champion:
        remarks = [f"version {champion.version}"]
        remarks += ["the baseline"] * (champion.tags["role"] == "baseline")
        if not any(own["champion"] for own in record["variants"].values()):
            remarks.append(f"from an earlier run on {champion.tags['cohort']}")
        holder = f"{champion.tags['variant']} ({', '.join(remarks)})"
    crowned = verdict["winner"] and record["variants"][verdict["winner"]]["champion"]
    whose = "champion" if crowned else f"candidate “{verdict['winner']}”"
    answer, sentence = verdict_sentence(record)
    return {
        "study": record["study"],
        "cohort": record["cohort"],
        "simulated": record["simulated"],
        "question": record["question"],
        "answer": answer,
        "sentence": sentence,
        "champion": holder,
        "gain_name": f"{metric_name(gain)}: {whose}",
        "gains": gains,
        "date": f"{datetime.fromtimestamp(logged.ended / 1000, UTC):%Y-%m-%d %H:%M} UTC",
        "run_id": logged.run_id,
    }
