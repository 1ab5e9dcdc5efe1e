"""The sections on a study's signature, and on its biology."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from lungsig.report.canvas import Panel
from lungsig.report.enrichment import enrichment
from lungsig.report.formula import DIGITS, hand_formula
from lungsig.report.logged import Logged, Tables
from lungsig.report.plots import BARS, ENRICHMENT, HEAT_MAP, NETWORK, SHARED_GENES
from lungsig.report.sheet import Sheet

MOST_GENES, NETWORK_GENES, PARTNERS, MOST_PATHWAYS = 50, 20, 2, 10
# The steps that make a study's first, broad choice of genes.
SEED_TABLES = ("seeds", "screen", "wilcoxon", "vote")
BENEFIT_WEIGHTS = "Here the score is chemotherapy's log hazard ratio, so a negative weight means more benefit."
NUMBERS = (
    "A gene's number is its weight per log2 unit, and a reference gene's is its usual log2 level. Use the column of "
    "the cohort that was measured as the patient was, and skip its blanks."
)


class Knowledge(NamedTuple):
    """What is known of genes from outside the run. `edges` gives STRING's for a list of genes."""

    pathways: Mapping[str, Collection[str]] | None = None
    edges: Callable[[Sequence[str]], pd.DataFrame] | None = None


def signature(sheet: Sheet, logged: Logged) -> None:
    sheet.section("Signature" if logged.signature else "Model")
    if variant := logged.signature:
        _genes(sheet, logged, variant)
    for name, model in logged.models.items():
        if (formula := hand_formula(model)) is None:
            sheet.say(f"There is no formula for {name}, whose result is no weighted sum. Use `lungsig predict`.")
            continue
        file = "formula" if name == variant else "formula_champion"
        sheet.listing(formula.steps, "steps", f"To work out by hand the result of {name}")
        sheet.table(
            "formula", formula.terms, of=name, note=NUMBERS * bool(model.genes), file=file, rows=200, digits=DIGITS
        )
        steps = ["SIMULATED DATA."] * model.simulated + formula.steps
        sheet.files[f"{file}.txt"] = "\n".join([*steps, ""]).encode()


def _genes(sheet: Sheet, logged: Logged, variant: str) -> None:
    own, tables = logged.results["variants"][variant], logged.fitted[variant]
    standing = "It is the champion." if own["champion"] else "It is not the champion."
    if logged.held_out(variant)[0].protocol == "contaminated":
        standing += " Its genes were discovered in these patients, so its figures are too good."
    about = [
        f"The best model with genes is {variant}, which has {own['genes']} of them.",
        own["about"],
        *own["notes"],
        standing,
    ]
    sheet.say(" ".join(about))
    genes = tables["genes"]
    chosen = genes[genes["role"] == "signature"].head(MOST_GENES).rename(columns=lambda name: name.replace("_", " "))
    panels = [Panel(BARS, chosen[["gene", name]].dropna()) for name in ("weight", "selection frequency")]
    of_benefit = logged.results["kind"] == "benefit"
    sheet.figure("genes", panels, of=variant, note=BENEFIT_WEIGHTS * of_benefit, data=genes)
    if "heat_map" in tables:
        note, table = (f"The predicted {'benefit' if of_benefit else 'risk'} rises to the right.", tables["heat_map"])
        sheet.figure("heat_map", [Panel(HEAT_MAP, table)], of=variant, note=note, data=table)
    signatures = {name: set(genes) for name, own in logged.fitted.items() if (genes := _signature(own))}
    if len(signatures) > 1:
        counts = [[name, *(len(own & other) for other in signatures.values())] for name, own in signatures.items()]
        shared = pd.DataFrame(counts, columns=["variant", *(f"with {name}" for name in signatures)])
        sheet.figure("shared_genes", [Panel(SHARED_GENES, shared)], data=shared)


def _signature(tables: Tables) -> list[str]:
    return list(tables["genes"].query("role == 'signature'")["gene"])


def biology(sheet: Sheet, logged: Logged, knowledge: Knowledge) -> None:
    if not (variant := logged.signature):
        return
    sheet.section("Biology")
    genes = _signature(logged.fitted[variant])
    if knowledge.pathways is None:
        sheet.say("No pathways were tested. Run `lungsig fetch pathways`, or `lungsig report --pathways FILE.gmt`.")
    elif "measured_genes" in logged.tables:
        _pathways(sheet, logged, {f"Final genes of {variant}": genes, **_seeds(logged)}, knowledge.pathways)
    if knowledge.edges:
        name, edges = "string", neighbourhood(knowledge.edges(genes[:NETWORK_GENES]), genes)
    else:
        name, edges = "coexpression", logged.fitted[variant].get("coexpression", pd.DataFrame())
    if edges.empty:
        sheet.say(
            f"The genes of {variant} have no {'edge in STRING' if knowledge.edges else 'strong correlation'} to draw."
        )
        return
    edges = edges.assign(both_in_signature=edges["partner"].isin(genes))
    sheet.figure(name, [Panel(NETWORK, edges)], of=variant, file="network", data=edges)


def _seeds(logged: Logged) -> dict[str, list[str]]:
    """Name each distinct list of seed genes after the first variant that has it."""
    lists: dict[tuple[str, ...], str] = {}
    for variant, tables in logged.fitted.items():
        for table in (tables[name] for name in SEED_TABLES if name in tables):
            lists.setdefault(tuple(table["gene"][table["kept"]] if "kept" in table else table["gene"]), variant)
    return {f"Seed genes of {variant}": list(genes) for genes, variant in lists.items() if genes}


def _pathways(
    sheet: Sheet, logged: Logged, lists: dict[str, list[str]], pathways: Mapping[str, Collection[str]]
) -> None:
    measured = list(logged.tables["measured_genes"]["gene"])
    found = {f"{name} ({len(genes):,})": enrichment(genes, measured, pathways) for name, genes in lists.items()}
    sheet.listing([f"{name}: no tested pathway holds any of them." for name, table in found.items() if table.empty])
    panels = [Panel(ENRICHMENT, table.head(MOST_PATHWAYS), name) for name, table in found.items()]
    data = pd.concat(found, names=["list"]).reset_index("list")
    sheet.figure("enrichment", panels, note=f"The background is {len(measured):,} genes.", data=data)


def neighbourhood(edges: pd.DataFrame, genes: Sequence[str]) -> pd.DataFrame:
    """Keep the edges among a signature's first genes, and each one's strongest few to genes outside it."""
    both_ways = pd.concat([edges, edges.rename(columns={"gene": "partner", "partner": "gene"})], ignore_index=True)
    own = both_ways[both_ways["gene"].isin(genes[:NETWORK_GENES])].sort_values("score", ascending=False, kind="stable")
    own = own.drop_duplicates(["gene", "partner"])
    among = own[own["partner"].isin(genes[:NETWORK_GENES]) & (own["gene"] < own["partner"])]
    return pd.concat([among, own[~own["partner"].isin(genes)].groupby("gene").head(PARTNERS)], ignore_index=True)
