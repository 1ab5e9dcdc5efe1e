"""Read a study's latest results back from MLflow."""

from typing import Any

import pandas as pd

from lungsig.errors import InputError
from lungsig.registry.champions import aliased
from lungsig.registry.store import Store

Results = dict[str, Any]


def latest_results(store: Store, study: str | None = None) -> list[Results]:
    """Return the logged `results.json` of one study or of all, each variant marked as champion or not."""
    studies = [study] if study else [name for name in store.studies() if store.study_runs(name, limit=1)]
    latest = []
    for name in studies:
        results = store.read_json(store.latest_run(name).info.run_id, "results.json")
        champion = aliased(store, name)
        for variant, own in results["variants"].items():
            identity = {"fingerprint": own["fingerprint"], "variant": variant}
            own["champion"] = champion is not None and identity.items() <= champion.tags.items()
        latest.append(results)
    return latest


def leaderboard_rows(results: Results) -> list[dict[str, Any]]:
    """Return a row per variant, protocol, cohort and metric. A failed variant has one, with no value."""
    rows = []
    for variant, own in results["variants"].items():
        evaluations = own["evaluations"]
        if own["status"] == "failed":
            nothing = {"value": None, "low": None, "high": None, "note": f"Failed: {own['reason']}"}
            evaluations = [{"protocol": "nested", "cohort": results["cohort"], "metrics": {results["metric"]: nothing}}]
        rows += [
            {
                "study": results["study"],
                "variant": variant,
                "protocol": evaluation["protocol"],
                "cohort": evaluation["cohort"],
                "metric": metric,
                **{key: estimate[key] for key in ("value", "low", "high")},
                "run_id": own["run_id"],
                "champion": own.get("champion"),
                "simulated": results["simulated"],
                "note": estimate["note"],
            }
            for evaluation in evaluations
            for metric, estimate in evaluation["metrics"].items()
        ]
    return rows


def headline_metrics(results: Results) -> dict[str, Any]:
    """Return each variant's main figure and gain, for `dvc metrics`."""
    figures: dict[str, Any] = {"simulated": results["simulated"]}
    for row in leaderboard_rows(results):
        if row["metric"] in (results["metric"], results["gain"]) and row["value"] is not None:
            place = row["protocol"] if row["cohort"] == results["cohort"] else f"{row['protocol']}_{row['cohort']}"
            figures.setdefault(row["variant"], {}).setdefault(place, {})[row["metric"]] = round(row["value"], 4)
    return figures


def best_gene_variant(results: Results) -> str | None:
    """Return the gene model with the best nested figure or, failing any, the best contaminated one."""
    figures = {
        row["variant"]: (row["protocol"] == "nested", row["value"])
        for row in leaderboard_rows(results)
        if row["protocol"] in ("nested", "contaminated")
        and (row["cohort"], row["metric"]) == (results["cohort"], results["metric"])
        and row["value"] is not None
        and results["variants"][row["variant"]]["genes"]
    }
    return max(figures, key=figures.__getitem__, default=None)


def signature_table(store: Store, study: str, variant: str | None) -> tuple[str, pd.DataFrame]:
    """Return a variant's name and genes: by default, those of the best gene model."""
    (results,) = latest_results(store, study)
    if not (variant := variant or best_gene_variant(results)):
        raise InputError(f"The latest run of {study} has no gene model. Run it on a cohort with expression.")
    table = store.read_table(store.variant_run(study, variant).info.run_id, "genes.csv")
    return variant, table.assign(variant=variant, simulated=results["simulated"])
