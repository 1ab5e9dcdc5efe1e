"""Logged estimates side by side: across variants, across cohorts and across subgroups."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lungsig.evaluation.estimates import Z_95
from lungsig.registry.leaderboard import Results, leaderboard_rows
from lungsig.report.canvas import Panel
from lungsig.report.logged import Evaluated
from lungsig.report.plots import FOREST, LEADERBOARD

ENDS = ["value", "low", "high"]


def leaderboard(results: Results) -> pd.DataFrame:
    """Give the main metric and its gain. Variants with a nested figure come first, from the best down."""
    columns = ["variant", "protocol", "cohort", "metric", *ENDS]
    table = pd.DataFrame(leaderboard_rows(results), columns=columns).astype(dict.fromkeys(ENDS, float))
    table = table[table["metric"].isin([results["metric"], results["gain"]])]
    first = table.drop_duplicates("variant")
    order = first["variant"].iloc[np.lexsort((-first["value"], first["protocol"] != "nested"))]
    return table.iloc[np.argsort(pd.Index(order).get_indexer(table["variant"]), kind="stable")]


def leaderboard_panels(results: Results) -> list[Panel]:
    """The panels have the same rows, so that a variant's figure stands beside its gain."""
    table = leaderboard(results).set_index(["metric", "variant", "protocol", "cohort"])
    panels = []
    for metric in (name for name in (results["metric"], results["gain"]) if name in table.index.unique("metric")):
        own = table.xs(metric).reindex(table.xs(results["metric"]).index)
        if own["value"].notna().any():
            panels.append(Panel(LEADERBOARD, own.reset_index().assign(metric=metric)))
    return panels


def across_cohorts(results: Results, evaluations: Sequence[Evaluated]) -> pd.DataFrame:
    """Give a variant's honest figures in each cohort and, where there are several, their pooled estimate."""
    rows, verdict = [], results["verdict"]
    for metric, corrected in {results["metric"]: verdict["figure"], results["gain"]: verdict["gain"]}.items():
        own = []
        for one in (one for one in evaluations if one.protocol in ("nested", "external")):
            picked = one.protocol == "nested" and one.variant == verdict["winner"]
            estimate = corrected if picked else one.metrics.get(metric)
            if estimate and estimate["value"] is not None and estimate["low"] < estimate["high"]:
                own.append({"label": one.label, "pooled": False, **{end: estimate[end] for end in ENDS}})
        if len(own) > 1:
            own.append({"label": "pooled", "pooled": True, **pooled(pd.DataFrame(own))})
        rows += [{"metric": metric, **row} for row in own]
    return pd.DataFrame(rows, columns=["metric", "label", "pooled", *ENDS])


def pooled(estimates: pd.DataFrame) -> dict[str, float]:
    """Pool by random effects, with Paule and Mandel's variance. Each error is read from its interval."""
    from statsmodels.stats.meta_analysis import combine_effects

    errors = (estimates["high"] - estimates["low"]).to_numpy() / (2 * Z_95)
    with np.errstate(divide="ignore", invalid="ignore"):  # Equal estimates have no I-squared.
        found = combine_effects(estimates["value"].to_numpy(), errors**2, method_re="iterated")
    mean, margin = found.mean_effect_re, Z_95 * found.sd_eff_w_re
    return {"value": mean, "low": mean - margin, "high": mean + margin}


def within_subgroups(evaluations: Sequence[Evaluated]) -> pd.DataFrame:
    tables = [
        one.tables["subgroups"].assign(evaluation=one.label)
        for one in evaluations
        if len(one.tables.get("subgroups", ()))
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def subgroup_panels(table: pd.DataFrame) -> list[Panel]:
    counts = " (" + table["events"].astype(str) + "/" + table["patients"].astype(str) + ")"
    labelled = table.assign(label=(table["variable"] + ": " + table["level"]).str[:19] + counts)
    return [Panel(FOREST, own, key[0]) for key, own in labelled.groupby(["evaluation", "metric"], sort=False)]
