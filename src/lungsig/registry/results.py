"""Read a study's record back from MLflow."""

import logging
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pandas as pd

from lungsig.engine.record import Recipe, RecordedSettings, StudyRecord, VariantRecord
from lungsig.engine.record_files import from_json
from lungsig.engine.review_text import EVALUATION
from lungsig.errors import InputError
from lungsig.evaluation.estimates import Tables
from lungsig.registry.aliases import aliased, history
from lungsig.registry.packaging import FROZEN, read_model
from lungsig.registry.store import DamagedRunError, Store
from lungsig.spreadsheet import read_csv

log = logging.getLogger(__name__)

RESULTS = "results.json"


def read_record(store: Store, run_id: str) -> StudyRecord:
    """Return the record of a study's run, without its tables and models."""
    with store.readable(run_id, RESULTS) as path:
        record = from_json(path.read_bytes())
    record = replace(record, run_id=run_id)
    if not (champion := aliased(store, record.study)):
        return record
    variant = record.variants.get(champion.tags["variant"])
    if variant and variant.fingerprint in (champion.tags["fingerprint"], champion.tags.get("trained_fingerprint", "")):
        record = replace(record, serving=variant.name)
    if record.verdict.champion is None and (moves := history(store, record.study)):
        started = store.client.get_run(run_id).info.start_time / 1000
        record = replace(record, overruled=datetime.fromisoformat(moves[-1]["time"]).timestamp() > started)
    return record


def record_of_model(store: Store, run_id: str) -> tuple[StudyRecord, str]:
    """Return the record that a variant's run belongs to, and that variant's name."""
    tags = store.client.get_run(run_id).data.tags
    return read_record(store, tags["mlflow.parentRunId"]), tags["variant"]


def read_recipe(store: Store, run_id: str) -> Recipe:
    stored = store.read_json(run_id, "recipe.json")
    return Recipe(stored["variant"], RecordedSettings(**stored["settings"]), stored.get("own", False))


def latest_record(store: Store, study: str) -> StudyRecord:
    return read_record(store, store.latest_run(study).info.run_id)


def latest_records(store: Store) -> list[StudyRecord]:
    """Return each study's latest record. A damaged one is named and left out, unless there is no other."""
    records, damage = [], []
    for run in (run for study in store.studies() for run in store.study_runs(study, limit=1)):
        try:
            records.append(read_record(store, run.info.run_id))
        except DamagedRunError as error:
            damage.append(error)
    if damage and not records:
        raise DamagedRunError(str(damage[0]), details=map(str, damage[1:]))
    for cause in damage:
        log.warning("%s", cause)
    return records


def with_artifacts(store: Store, record: StudyRecord) -> StudyRecord:
    """Fill in a logged record's tables and models."""
    with store.readable(str(record.run_id), "") as folder:
        tables = _read_tables(folder)
    variants = {name: _with_artifacts(store, variant) for name, variant in record.variants.items()}
    return replace(record, tables=tables, variants=variants)


def signature_table(
    store: Store, study: str, variant: str | None, platform: str | None = None
) -> tuple[str, pd.DataFrame]:
    """Return a variant's name and genes: by default, those of the best gene model."""
    record = latest_record(store, study)
    if record.kind == EVALUATION:
        raise InputError(f"{study} is an evaluation, and trained no model. The report lists the genes that it read.")
    if not variant:
        if not (best := record.best_gene_model):
            raise InputError(f"The latest run of {study} has no gene model. Run it on a cohort with expression.")
        variant = best.name
    with store.readable(store.variant_run(study, variant).info.run_id, "") as folder:
        table = read_csv(folder / "genes.csv")
        if platform and (folder / "versions.csv").exists():
            versions = read_csv(folder / "versions.csv")
            if (table := versions[versions["platform"] == platform]).empty:
                raise InputError(
                    f"{variant} has versions for {', '.join(versions['platform'].unique())}. "
                    f"For another, run the study with --platform {platform}."
                )
    return variant, table.assign(variant=variant, simulated=record.simulated)


def _with_artifacts(store: Store, variant: VariantRecord) -> VariantRecord:
    if not variant.finished:
        return variant
    with store.readable(str(variant.run_id), "") as folder:
        evaluations = tuple(
            replace(evaluation, tables=_read_tables(folder / evaluation.folder)) for evaluation in variant.evaluations
        )
        model = read_model(folder / FROZEN) if variant.servable else None
        return replace(variant, tables=_read_tables(folder), evaluations=evaluations, model=model)


def _read_tables(folder: Path) -> Tables:
    return {path.stem: read_csv(path) for path in sorted(folder.glob("*.csv")) if path.stat().st_size > 1}
