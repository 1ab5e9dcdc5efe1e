"""Run the studies behind the manual's tables of real patients, and give their main figures. Needs LUNGSIG_REAL_DATA."""

import sys
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import replace
from functools import partial

from harness import Row, main, named, real_cohort, real_data

import lungsig
from lungsig.cohort.cohort import Cohort

THREE = ["tcga-luad", "gse50081", "gse68465-panel"]
ADENOCARCINOMA = "histology == 'adenocarcinoma'"
ON_ARRAYS = {"train": ["tcga-luad"], "external": ["gse50081"], "genes_from": ["gse50081"]}
OTHERS = ["gse50081", "gse68465-panel", "beer2002", "gse14814-panel", "gse19188-panel", "lau2007-panel", "tcga-lusc"]
BOTH_TCGA = ["tcga-luad", "tcga-lusc"]

# A name is the page's, and then the table's.
STUDIES = {
    "cohorts-left-out": ("prognosis", {"train": THREE, "where": ADENOCARCINOMA}),
    "cohorts-recurrence": ("recurrence", {"train": THREE, "where": ADENOCARCINOMA, "endpoint": "os"}),
    "cohorts-external": ("prognosis", {"train": ["tcga-luad"], "external": OTHERS, "variants": ["consensus"]}),
    "cohorts-arrays": ("prognosis", {"train": THREE[1:], "where": ADENOCARCINOMA, "variants": ["consensus"]}),
    "prognosis-squamous": ("prognosis", {"train": ["tcga-luad"], "external": ["tcga-lusc"], "published": True}),
    "prognosis-arrays": ("prognosis", {**ON_ARRAYS, "published": True}),
    "atlas-squamous": ("prognosis", {"train": ["tcga-lusc"], "variants": ["panel", "atlas"]}),
    "stage": ("stage", {"train": BOTH_TCGA, "published": True}),
    "stage-sites": (
        "stage",
        {"train": BOTH_TCGA, "split_by": "site", "variants": ["panel", "consensus", "xgboost-74"]},
    ),
    "recurrence-split": (
        "recurrence",
        {"train": ["gse68465"], "endpoint": "os", "holdout_sites": ["MSKCC", "DFCI"], "published": True},
    ),
    "recurrence-tcga": ("recurrence", {**ON_ARRAYS, "published": True}),
    "hybrid": ("hybrid", {"train": ["gse68465"], "where": "stage == 'I'", "published": True}),
    "benefit-hospitals": ("benefit", {"train": ["gse68465"], "published": True}),
    "benefit-trial": ("benefit", {"train": ["gse14814"]}),
    "benefit-pooled": ("benefit", {"train": ["gse68465", "gse14814"]}),
    "signature-paper": (
        "prognosis",
        {
            **ON_ARRAYS,
            "where": ADENOCARCINOMA,
            "gene_sets": ["HALLMARK_GLYCOLYSIS"],
            "variants": ["lasso", "ridge", "boosted", "panel", "consensus"],
        },
    ),
}


def cohort(name: str) -> Cohort:
    return replace(real_cohort(name), randomised=name.startswith("gse14814"))


def result_of(name: str) -> lungsig.Result:
    kind, settings = STUDIES[name]
    cohorts = {role: list(map(cohort, settings.get(role, []))) for role in ("train", "external", "genes_from")}
    # Gene sets are looked for in the working folder.
    with chdir(real_data() / "reference"):
        return lungsig.run_study(kind, **settings | cohorts)


def figures(name: str) -> Iterator[Row]:
    result = result_of(name)
    print(f"{name}: {result.verdict.text}", file=sys.stderr)
    table, metrics = result.leaderboard(), result.record.metrics
    table = table[table["metric"].isin([metrics.primary, metrics.gain])]
    yield from table[["variant", "protocol", "cohort", "metric", "value", "low", "high"]].to_dict("records")


if __name__ == "__main__":
    main(__doc__, *(named(name, partial(figures, name)) for name in STUDIES))
