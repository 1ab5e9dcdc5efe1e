"""The sections on how well a study's models did: honestly, by the paper's procedure, and in full."""

from collections.abc import Sequence

import pandas as pd

from lungsig.cohort.endpoints import EVENTS
from lungsig.registry.wording import metric_name, with_interval
from lungsig.report import comparisons
from lungsig.report.canvas import Panel
from lungsig.report.logged import Evaluated, Logged
from lungsig.report.plots import FOREST, OF_THE_PATIENTS, PLOTS, RANDOM_SETS
from lungsig.report.sheet import Sheet

CHECKS = {
    "gain": "Gain over the baseline, corrected for picking the best",
    "added_value_p": "p that it adds nothing to the covariates",
    "within_sites_p": "p that it adds nothing within sites",
    "random_p": "p against random gene sets",
    "calibration_slope": "Calibration slope",
    "calibration_ratio": "Observed over predicted risk",
    "external_gain_high": "Upper limit of the gain on",
    "lead": "Lead over the champion's recipe",
}
# The figures of the papers' tables, wherever a study has them.
PAPERS_METRICS = (
    "c_index",
    "auc",
    "policy_value",
    "hazard_ratio",
    "log_rank_p",
    "accuracy",
    "sensitivity",
    "specificity",
)
# These have a figure of their own.
DRAWN_ELSEWHERE = ("per_fold", "random_sets", "subgroups")
# These are too long to show but among every variant's tables.
LONG_LISTS = ("bags", "forest_tuning")
PREVIEW_ROWS, MOST_PANELS = 6, 12
LEAKY = "The paper's procedure, leaks included"


def results(sheet: Sheet, logged: Logged) -> None:
    record = logged.results
    sheet.section("Results")
    sheet.say(record["verdict"]["text"])
    sheet.figure("leaderboard", comparisons.leaderboard_panels(record), data=comparisons.leaderboard(record))
    _variants(sheet, logged)
    for variant, checks in record["verdict"]["checks"].items():
        sheet.table("gate", pd.DataFrame(map(_check, checks)), of=variant, file=f"gate_{variant}")
    _random_sets(sheet, logged)
    if not (variant := logged.featured):
        return
    evaluations = logged.held_out(variant)
    cohorts = comparisons.across_cohorts(record, evaluations)
    if cohorts["pooled"].any():
        panels = [Panel(FOREST, own) for _, own in cohorts.groupby("metric", sort=False)]
        sheet.figure("cohorts", panels, of=variant, data=cohorts)
    if len(subgroups := comparisons.within_subgroups(evaluations)):
        sheet.figure("subgroups", comparisons.subgroup_panels(subgroups), of=variant, data=subgroups)
    sheet.say(
        f"The curves are those of {variant}, with any clinical variables that it uses, so they show the whole "
        "model and not its gain. A nested panel has each patient's held-out prediction from the first repeat."
    )
    _evaluations(sheet, logged, evaluations, variant)
    sheet.fold(f"Every measure of {variant}")
    sheet.table("metrics", _metrics(evaluations), of=variant)


def _variants(sheet: Sheet, logged: Logged) -> None:
    record, rows = logged.results, []
    for name in comparisons.leaderboard(record)["variant"].unique():
        own = record["variants"][name]
        for place, one in enumerate(logged.held_out(name)):
            about = {"variant": name + " (champion)" * own["champion"], "genes": own["genes"]} if not place else {}
            figures = {metric_name(m): with_interval(one.metrics.get(m), m) for m in (record["metric"], record["gain"])}
            rows.append({**about, "tested": one.label, **figures})
    sheet.table("variants", pd.DataFrame(rows), data=comparisons.leaderboard(record), rows=200)
    unfinished = {name: own for name, own in record["variants"].items() if own["status"] != "finished"}
    lines = [
        f"{name} {'failed' if own['status'] == 'failed' else 'was skipped'}: {own['reason']}."
        for name, own in unfinished.items()
    ]
    lines += _evaluation_notes(logged.held_out(logged.featured))
    lines += [f"Times that a study has been tested on {name}: {count}." for name, count in record["looks"].items()]
    sheet.listing(lines)


def _evaluation_notes(evaluations: Sequence[Evaluated]) -> list[str]:
    return [f"{one.variant} ({one.label}): {one.note}" for one in evaluations if one.note]


def _check(check: dict) -> dict:
    name, _, cohort = check["name"].partition(".")
    return {
        "check": f"{CHECKS.get(name, name)} {cohort}".strip(),
        "figure": check["figure"],
        "needs": check["rule"],
        "result": "✓ passed" if check["passed"] else f"✗ failed: {check['failure']}",
    }


def _random_sets(sheet: Sheet, logged: Logged) -> None:
    for one in logged.held_out(logged.signature):
        if (null := one.tables.get("random_sets")) is not None:
            own = null.assign(own=one.metrics[logged.results["metric"]]["value"])
            note = f"p = {with_interval(one.metrics['random_p'], 'random_p')}, from {len(null):,} sets."
            sheet.figure("random_sets", [Panel(RANDOM_SETS, own, one.label)], of=one.variant, note=note, data=null)


def _metrics(evaluations: Sequence[Evaluated]) -> pd.DataFrame:
    columns = {
        one.label: {metric_name(name): with_interval(estimate, name) for name, estimate in one.metrics.items()}
        for one in evaluations
    }
    return pd.DataFrame(columns).rename_axis("measure").reset_index()


def _evaluations(sheet: Sheet, logged: Logged, evaluations: Sequence[Evaluated], variant: str = "") -> None:
    """Show each kind of table that `evaluations` have: those of one `variant`, or else of the published protocol."""
    names = dict.fromkeys(name for one in evaluations for name in one.tables)
    for name in sorted(names, key=[*PLOTS, *names].index):
        if name in DRAWN_ELSEWHERE:
            continue
        having = [one for one in evaluations if name in one.tables]
        if name in OF_THE_PATIENTS:
            # The baseline may have them for a cohort that this variant can't score.
            others = logged.held_out(logged.results["verdict"]["baseline"]) if variant else []
            having = list({one.cohort: one for one in [*others, *having] if name in one.tables}.values())
        stacked = pd.concat({(one.variant, one.label): one.tables[name] for one in having}, names=["variant", "tested"])
        stacked = stacked.reset_index(["variant", "tested"])
        of = "" if name in OF_THE_PATIENTS else variant or "published protocol"
        file = name if variant else f"published_{name}"
        if name in PLOTS:
            panels = [Panel(PLOTS[name], one.tables[name], _title(name, one)) for one in having[:MOST_PANELS]]
            note, warning = _reading_note(logged, name, having), "" if variant else LEAKY
            sheet.figure(name, panels, of, note, file, stacked, warning)
        elif name not in LONG_LISTS and "gene" not in stacked:
            idle = [own for own in ("variant", "tested") if name in OF_THE_PATIENTS or stacked[own].nunique() == 1]
            sheet.table(name, stacked.drop(columns=idle), of, file=file)


def _title(name: str, evaluation: Evaluated) -> str:
    if name in OF_THE_PATIENTS:
        return evaluation.cohort
    return f"{evaluation.variant}, {evaluation.cohort}" if evaluation.protocol == "published" else evaluation.label


def _reading_note(logged: Logged, name: str, evaluations: Sequence[Evaluated]) -> str:
    notes = []
    if name == "kaplan_meier" and logged.results["kind"] == "benefit":
        notes.append("Those who followed the rule against those who didn't, which is confounded.")
    if len(evaluations) > MOST_PANELS:
        notes.append(f"The first {MOST_PANELS} of {len(evaluations)}: the table has all, and MLflow their plots.")
    if name.endswith("kaplan_meier"):
        notes.append(f"The event is {EVENTS[logged.results['settings']['endpoint']]}.")
    if name == "kaplan_meier" and evaluations[0].protocol != "published":
        notes += [
            f"In {one.cohort} the hazard ratio is {with_interval(one.metrics['hazard_ratio'])}, and the log-rank p "
            f"is {with_interval(one.metrics['log_rank_p'], 'log_rank_p')}."
            for one in evaluations
            if "hazard_ratio" in one.metrics
        ]
    return " ".join(notes)


def paper(sheet: Sheet, logged: Logged) -> None:
    sheet.section("The paper's method")
    for name, plot in PLOTS.items():
        panels = [Panel(plot, tables[name], variant) for variant, tables in logged.fitted.items() if name in tables]
        sheet.figure(name, panels, note="Fitted on all training patients.", file=f"fitted_{name}")
    if not (published := [one for one in logged.evaluations if one.protocol == "published"]):
        sheet.say(
            f"The paper's own procedure was not run. For its figures and tables, add --published to "
            f"`lungsig run {logged.results['study']}`."
        )
        return
    sheet.say(
        "What follows repeats the paper's own procedure, leaks included. It explains the paper's figures, and is no "
        "evidence of how a model will do on new patients."
    )
    shown = [name for name in PAPERS_METRICS if any(name in one.metrics for one in published)]
    rows = [
        {"variant": one.variant, "cohort": one.cohort}
        | {metric_name(name): with_interval(one.metrics.get(name), name) for name in shown}
        for one in published
    ]
    sheet.table("published", pd.DataFrame(rows))
    _evaluations(sheet, logged, published)
    if lists := {one.variant: one.tables["genes"] for one in reversed(published) if "genes" in one.tables}:
        sheet.fold("The genes and weights that this procedure gives")
        for variant, genes in reversed(lists.items()):
            sheet.table("published_genes", genes, of=variant, file=f"published_genes_{variant}", rows=100)


def everything(sheet: Sheet, logged: Logged) -> None:
    """Show the head of every logged table, but for those with patients' ids."""
    sheet.section("Every variant")
    sheet.say("All that was logged for each variant, but for the tables that name patients.")
    for variant, tables in logged.fitted.items():
        own = logged.results["variants"][variant]
        evaluations = [one for one in logged.evaluations if one.variant == variant]
        sheet.fold(f"{variant}: {own['about']}")
        sheet.listing([*own["notes"], *_evaluation_notes(evaluations)])
        sheet.table("metrics", _metrics(evaluations), file=f"{variant}/metrics")
        places = [("", variant, tables), *((one.label, f"{variant}/{one.folder}", one.tables) for one in evaluations)]
        for label, folder, found in places:
            for name, table in found.items():
                # A heat map has a column for each group of patients.
                head = table.iloc[:, :PREVIEW_ROWS] if name == "heat_map" else table
                sheet.table(name, head, of=label, file=f"{folder}/{name}", data=table, rows=PREVIEW_ROWS)
    sheet.fold("The study's own tables")
    for name, table in logged.tables.items():
        sheet.table(name, table, file=f"logged_{name}", rows=PREVIEW_ROWS)
