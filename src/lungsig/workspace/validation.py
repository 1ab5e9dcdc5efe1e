"""Check cohorts with Great Expectations, against the suites in the workspace's `expectations/`."""

from pathlib import Path
from typing import Any, NamedTuple

import great_expectations as gx
import pandas as pd
import yaml
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.exceptions import GreatExpectationsError
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

from lungsig.cohort.cohort import Cohort
from lungsig.cohort.endpoints import endpoints_among
from lungsig.errors import InputError, some
from lungsig.workspace.paths import Workspace
from lungsig.workspace.summaries import summary_tables

ROWS_NAMED = {"clinical": "patients", "samples": "patients", "genes": "genes"}
OF_RECURRENCE = ("rfs_days", "rfs_event", "rfs_days_look_like_days")


class Finding(NamedTuple):
    """One expectation's result. `rows` are the patients or genes that broke it."""

    cohort: str
    suite: str
    column: str
    expectation: str
    status: str  # passed, warning or failed
    problem: str
    remedy: str
    rows: list[str]
    values: list[Any]
    minor: bool = False  # Of the severity `info`, which a run doesn't mention.

    def summary(self) -> dict[str, Any]:
        """Return the result without patients' ids or values."""
        about = {name: getattr(self, name) for name in ("cohort", "suite", "column", "expectation", "status")}
        return about | {"rows": len(self.rows), "problem": self.problem, "remedy": self.remedy}

    def __str__(self) -> str:
        where = f" {len(self.rows):,} of its {ROWS_NAMED[self.suite]}: {some(self.rows)}." if self.rows else ""
        found = f" Found {some(self.values)}." if self.values and self.status == "failed" else ""
        # A warning about a summary of the expression would name a column that the user's files don't have.
        named = self.suite == "clinical" or self.status == "failed"
        column = f", column {self.column}" if named else ""
        return f"{self.cohort}{column}: {self.problem}{where}{found} {self.remedy}"


def validate_cohort(workspace: Workspace, cohort: Cohort) -> list[Finding]:
    # The default settings make a temporary folder for pages, which a killed process would leave behind.
    context = gx.get_context(DataContextConfig(store_backend_defaults=InMemoryStoreBackendDefaults()), mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    source = context.data_sources.add_pandas("lungsig")
    findings = []
    for name, table in summary_tables(cohort).items():
        path = workspace.expectations / f"{name}.yaml"
        whole = source.add_dataframe_asset(name).add_batch_definition_whole_dataframe(name)
        batch = whole.get_batch({"dataframe": table.reset_index(drop=True)})
        for result in batch.validate(_suite(path, table), result_format="COMPLETE").results:
            findings.append(_finding(cohort.name, path, table, result))
    return findings


def _suite(path: Path, table: pd.DataFrame) -> gx.ExpectationSuite:
    """Read a suite, without the expectations marked `optional` on columns that this cohort lacks."""
    try:
        with path.open("rb") as file:
            entries = yaml.safe_load(file)["expectations"] or []
        entries += _for_further_endpoints(entries, table)
        expectations = [
            ExpectationConfiguration(**entry).to_domain_obj()
            for entry in entries
            if not entry.get("meta", {}).get("optional") or entry["kwargs"].get("column") in table
        ]
    except FileNotFoundError:
        raise InputError(f"The suite {path} is missing. `lungsig init` writes the default one again.") from None
    except (yaml.YAMLError, GreatExpectationsError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"The suite {path} can't be used: {' '.join(str(error).split())}. Correct it.") from error
    return gx.ExpectationSuite(path.stem, expectations)


def _for_further_endpoints(entries: list[dict], table: pd.DataFrame) -> list[dict]:
    """Check as recurrence is checked each endpoint's columns that the suite doesn't name.

    These only warn, since most studies don't read them. One that does refuses an impossible value itself.
    """
    checked = {entry["kwargs"].get("column") for entry in entries}
    copies = []
    for name in endpoints_among(table):
        for entry in (entry for entry in entries if entry["kwargs"].get("column") in OF_RECURRENCE):
            column = entry["kwargs"]["column"].replace("rfs", name)
            if column not in checked and table[column].dtype != object:
                meta = dict(entry.get("meta", {}))
                meta |= {key: meta[key].replace("rfs_", f"{name}_") for key in ("remedy", "about") if key in meta}
                kwargs = entry["kwargs"] | {"column": column}
                copies.append(entry | {"kwargs": kwargs, "meta": meta, "severity": "warning"})
    return copies


def _finding(cohort: str, path: Path, table: pd.DataFrame, result: Any) -> Finding:
    config, details = result.expectation_config, result.result
    column = config.kwargs.get("column", "")
    problem = config.meta.get("problem", f"It breaks {config.type} in {path.name}.")
    remedy = config.meta.get("remedy", "")
    if column and column not in table:
        problem, remedy = (f"{path.name} expects this column, which is absent.", "Add it, or mark the check optional.")
    elif config.meta.get("about") in table:
        column = config.meta["about"]
    status = "passed" if result.success else "failed" if config.severity == "critical" else "warning"
    broken = [] if result.success else details.get("unexpected_index_list", [])
    rows = list(table.index[broken].unique()) if path.stem in ROWS_NAMED else []
    values = table[column].iloc[broken].dropna().unique() if broken else []
    shown = [f"{value:.4g}" if isinstance(value, float) else value for value in values if value not in (False, *rows)]
    return Finding(
        cohort, path.stem, column, config.type, status, problem, remedy, rows, shown, config.severity == "info"
    )
