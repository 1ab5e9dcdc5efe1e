"""The commands that show logged results."""

import json
from collections import defaultdict
from itertools import groupby
from typing import Annotated, Any

import typer

from lungsig.cli import options
from lungsig.cli.terminal import out, print_rows, print_table, working, workspace_of

NO_RESULTS = "There are no results yet. Make some with `lungsig run`."
CONTAMINATED = "contaminated: the list was discovered in these patients, so its figure is too good and never promotes."
PUBLISHED = "published: the paper's own procedure, leaks included. It explains the paper's figure and never promotes."


def leaderboard(
    context: typer.Context,
    study: Annotated[str | None, typer.Argument(help="By default, all of them.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show each study's latest results. With --json, every metric."""
    workspace = workspace_of(context)
    with working(workspace):
        from lungsig.registry.leaderboard import latest_results, leaderboard_rows
        from lungsig.registry.store import Store

        latest = latest_results(Store(workspace.mlruns), study)
    if as_json or not latest:
        print_rows([row for results in latest for row in leaderboard_rows(results)], as_json, NO_RESULTS)
        return
    for results in latest:
        print_results(results)


def signature(
    context: typer.Context,
    study: options.Study,
    variant: Annotated[str | None, typer.Option(help="By default, the best gene model.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show a model's genes and weights."""
    workspace = workspace_of(context)
    with working(workspace):
        from lungsig.registry.leaderboard import signature_table
        from lungsig.registry.store import Store

        name, table = signature_table(Store(workspace.mlruns), study, variant)
    if not as_json:
        out.print(f"{study}: {name}{' (SIMULATED DATA)' if table['simulated'].any() else ''}", style="bold")
        table = table.drop(columns=["variant", "simulated"])
    print_rows(json.loads(table.to_json(orient="records", double_precision=15)), as_json, "It uses no genes.")


def print_results(results: dict[str, Any]) -> None:
    """Print who took part, the leaderboard and the verdict."""
    mark = " (SIMULATED DATA)" if results["simulated"] else ""
    out.print(f"\n{results['study']} on {results['cohort']}{mark}", style="bold")
    for cohort, counts in groupby(sorted(results["counts"], key=lambda row: row["cohort"]), lambda row: row["cohort"]):
        numbers = {row["reason"]: row["patients"] for row in counts}
        used, left_out = (numbers.pop("used"), "; ".join(f"{count} {reason}" for reason, count in numbers.items()))
        out.print(f"{cohort}: {used} patients used" + (f". Left out: {left_out}." if left_out else "."))
    out.print()

    metric, gain, rows = results["metric"], results["gain"], []
    finished = {name: own for name, own in results["variants"].items() if own["status"] == "finished"}
    for name, own in sorted(finished.items(), key=lambda item: _rank(item[1], metric)):
        for position, evaluation in enumerate(own["evaluations"]):
            label = (name + " *" * own["champion"], own["genes"]) if position == 0 else ("", "")
            figures = evaluation["metrics"]
            shown = [_interval(figures.get(metric), ""), _interval(figures.get(gain), "+")]
            rows.append([*label, evaluation["protocol"], evaluation["cohort"], *shown])
    print_table(["variant", "genes", "protocol", "cohort", f"{metric} (95%)", f"{gain} (95%)"], rows)
    out.print()
    for note in _notes(results):
        out.print(note)
    out.print(f"\nVerdict: {results['verdict']['text']}", style="bold")


def _rank(own: dict[str, Any], metric: str) -> tuple[bool, float]:
    first = own["evaluations"][0]
    return first["protocol"] != "nested", -(first["metrics"][metric]["value"] or 0)


def _interval(estimate: dict[str, Any] | None, sign: str) -> str:
    if estimate is None:
        return ""
    if estimate["value"] is None:
        return "not scorable" if estimate["note"].startswith("Not scorable") else "not estimable"
    value = f"{estimate['value']:{sign}.3f}"
    return value if estimate["low"] == estimate["high"] else f"{value} ({estimate['low']:.2f}, {estimate['high']:.2f})"


def _notes(results: dict[str, Any]) -> list[str]:
    variants = results["variants"]
    notes = ["* champion"] * any(own["champion"] for own in variants.values()) + results["notes"]
    protocols = {evaluation["protocol"] for own in variants.values() for evaluation in own["evaluations"]}
    notes += [CONTAMINATED] * ("contaminated" in protocols) + [PUBLISHED] * ("published" in protocols)
    names_by_text = defaultdict(list)
    for name, own in variants.items():
        said = [*own["notes"], *(one["note"] for one in own["evaluations"] if one["protocol"] != "published")]
        if own["status"] != "finished":
            said = [f"{own['status']}: {own['reason']}."]
        names_by_text[" ".join(filter(None, said))].append(name)
    notes += [f"{', '.join(names)}: {text}" for text, names in names_by_text.items() if text]
    return notes + [f"Times that {name} has been looked at: {count}." for name, count in results["looks"].items()]
