"""A study's latest run, as MLflow holds it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from mlflow.entities.model_registry import ModelVersion

from lungsig.registry.champions import aliased
from lungsig.registry.leaderboard import Results, best_gene_variant, latest_results
from lungsig.registry.packaging import load_frozen
from lungsig.registry.store import Store
from lungsig.scoring.model import Model

Tables = dict[str, pd.DataFrame]
# A site named 05, or a gene named NA, is text.
LABELS = ("gene", "partner", "cohort", "site", "level", "variable", "term", "column", "group")


class Evaluated(NamedTuple):
    """One variant under one protocol on one cohort."""

    variant: str
    protocol: str
    cohort: str
    note: str
    folder: str
    metrics: dict[str, dict[str, Any]]
    tables: Tables

    @property
    def label(self) -> str:
        return f"{self.protocol}, {self.cohort}"


@dataclass(frozen=True, eq=False)
class Logged:
    """`tables` are the parent run's, `fitted` each finished variant's, and `models` those whose formula is shown.

    `signature` is the best variant with genes. `champion` may come from an earlier run.
    """

    results: Results
    tags: dict[str, str]
    run_id: str
    ended: int  # in milliseconds since 1970
    tables: Tables
    fitted: dict[str, Tables]
    evaluations: list[Evaluated]
    signature: str | None
    champion: ModelVersion | None
    models: dict[str, Model]

    @property
    def featured(self) -> str | None:
        """The variant that the verdict is about."""
        verdict = self.results["verdict"]
        return verdict["winner"] or verdict["baseline"]

    def held_out(self, variant: str | None) -> list[Evaluated]:
        return [one for one in self.evaluations if one.variant == variant and one.protocol != "published"]


def read_logged(store: Store, study: str) -> Logged:
    run, (results,) = store.latest_run(study), latest_results(store, study)
    with store.downloaded(run.info.run_id, "") as folder:
        tables = read_tables(folder)
    fitted, evaluations = {}, []
    for name, own in results["variants"].items():
        if own["status"] == "finished":
            with store.downloaded(own["run_id"], "") as folder:
                fitted[name] = read_tables(folder)
                evaluations += [
                    Evaluated(name, tables=read_tables(folder / one["folder"]), **one) for one in own["evaluations"]
                ]
    champion, signature = aliased(store, study), best_gene_variant(results)
    runs = {signature: results["variants"][signature]["run_id"]} if signature else {}
    if champion and not (signature and results["variants"][signature]["champion"]):
        simulated = ", simulated" if champion.tags["simulated"] == "true" else ""
        runs[f"the champion (version {champion.version}, {champion.tags['variant']}{simulated})"] = champion.run_id
    models = {name: load_frozen(store, run_id)[0] for name, run_id in runs.items()}
    about = run.data.tags, run.info.run_id, run.info.end_time
    return Logged(results, *about, tables, fitted, evaluations, signature, champion, models)


def read_tables(folder: Path, names: Iterable[str] | None = None) -> Tables:
    """Read a folder's tables, or those named. One that holds patients' ids is never returned."""
    paths = sorted(folder.glob("*.csv")) if names is None else [folder / f"{name}.csv" for name in names]
    tables = {path.stem: _read(path) for path in paths if path.exists() and path.stat().st_size > 1}
    return {name: table for name, table in tables.items() if "patient" not in table}


def _read(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, dtype=dict.fromkeys(LABELS, str), keep_default_na=False, na_values=[""])
    for name in table.columns[table.dtypes == "object"]:
        if pd.api.types.infer_dtype(table[name]) == "string":
            # Take off the apostrophe that `write_csv` puts before a formula.
            table[name] = table[name].str.replace(r"^'(?=[=+\-@\t\r])", "", regex=True)
    return table
