"""Log a study to MLflow: a parent run, and a child run for each variant."""

import json
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from mlflow.entities import Metric, Param

from lungsig.errors import some
from lungsig.evaluation.estimates import Evaluation
from lungsig.provenance import code_version
from lungsig.registry.packaging import package
from lungsig.registry.store import Store, safe_name
from lungsig.scoring.storage import fingerprint
from lungsig.spreadsheet import write_csv
from lungsig.studies.gate import Verdict
from lungsig.studies.results import StudyResult, VariantResult

LONGEST_PARAMETER = 6000
# Given a folder of logged tables and a title, add plots of them to the folder.
Draw = Callable[[Path, str], None]


class DataVersion(NamedTuple):
    dvc_hash: str
    digests: dict[str, str]  # by cohort
    workspace: str = ""  # the identity of the one that holds it


def log_study(
    store: Store,
    result: StudyResult,
    verdict: Verdict,
    data: DataVersion,
    tables: Mapping[str, pd.DataFrame],
    draw: Draw,
) -> str:
    """Log everything, with the further `tables` on the parent run, and return that run's id."""
    enrolment = result.enrolment
    study, training = enrolment.study, enrolment.training
    tags = {
        "study": study.name,
        "kind": study.kind,
        "cohort": training.name,
        "simulated": str(training.simulated).lower(),
        "code_version": code_version(),
        "workspace": data.workspace,
        "dvc_hash": data.dvc_hash,
        "data_digest": "+".join(data.digests[name] for name in study.settings.train),
    }
    looks = _count_looks(store, result, data)
    parent_tags = tags | {f"looked_at.{key}": name for name, (key, _) in looks.items()} | {"level": "study"}
    parent_tags |= {"winner": verdict.winner or "none", "baseline": verdict.baseline or "none"}
    label = f"{study.name} on {training.name}" + (" (simulated)" if training.simulated else "")
    label += f", tested on {some(enrolment.external, 2)}" * bool(enrolment.external)
    label += f", where {str(study.settings.where)[:40]}" * bool(study.settings.where)
    parameters = study.settings.model_dump() | {f"digest.{name}": digest for name, digest in data.digests.items()}
    with _run(store, study.name, label, parent_tags, verdict.text, parameters) as (parent, folder):
        variants = {}
        for own in result.variants.values():
            child = None
            if own.status != "skipped":
                child = _log_variant(store, result, own, tags | {"mlflow.parentRunId": parent}, draw)
            variants[own.name] = _variant_record(own, child)
        folds = {f"repeat_{number}": repeat + 1 for number, repeat in enumerate(result.folds, 1)}
        own_tables = {"folds": pd.DataFrame(folds, training.clinical.index), "patient_counts": enrolment.counts}
        _write_tables(folder, own_tables | dict(tables))
        record = {
            "study": study.name,
            "kind": study.kind,
            "question": study.question,
            "cohort": training.name,
            "simulated": training.simulated,
            "metric": result.judge.metric,
            "gain": result.judge.gain,
            "settings": study.settings.model_dump(),
            "counts": enrolment.counts.to_dict("records"),
            "notes": enrolment.notes,
            "looks": {name: count for name, (_, count) in looks.items()},
            "verdict": asdict(verdict)
            | {"checks": {name: [check._asdict() for check in own] for name, own in verdict.checks.items()}},
            "variants": variants,
        }
        _write_json(folder / "results.json", record)
        store.client.log_batch(parent, list(_verdict_metrics(result, verdict)))
        draw(folder, label)
    return parent


def _count_looks(store: Store, result: StudyResult, data: DataVersion) -> dict[str, tuple[str, int]]:
    """For each external cohort, give its tag and how often any study has been evaluated on it, this time too."""
    earlier = [run.data.tags for study in store.studies() for run in store.study_runs(study)]
    looks = {}
    for name, patients in result.enrolment.external.items():
        key = "_".join(data.digests[cohort] for cohort in patients.cohort_names) + name.removeprefix(patients.name)
        key = safe_name(key.lower())
        looks[name] = key, 1 + sum(f"looked_at.{key}" in tags for tags in earlier)
    return looks


def _log_variant(store: Store, result: StudyResult, own: VariantResult, tags: dict[str, str], draw: Draw) -> str:
    study, variant = result.enrolment.study, own.variant
    tags = tags | {"level": "variant", "variant": own.name, "role": variant.role}
    tags |= {"fingerprint": fingerprint(own.model)} if own.model else {"failure": own.reason[:LONGEST_PARAMETER]}
    shared = study.settings.model_dump(include={"seed", "folds", "repeats", "endpoint", "horizon", "train"})
    parameters = shared | {key: tags[key] for key in ("variant", "data_digest", "dvc_hash")} | variant.parameters
    about = " ".join([variant.about, *own.notes, own.reason]).strip()
    status = "FINISHED" if own.model else "FAILED"
    with _run(store, study.name, own.name, tags, about, parameters, status) as (run_id, folder):
        if own.model is None:
            return run_id
        store.client.log_batch(run_id, [metric for one in own.evaluations for metric in _metrics(one, result)])
        repeats = dict(enumerate(own.out_of_fold, 1))
        out_of_fold = pd.concat(repeats, names=["repeat"])[list(own.model.answer.served)]
        out_of_fold.insert(0, "fold", result.folds.ravel() + 1)
        _write_tables(folder, own.tables | {"out_of_fold": out_of_fold})
        mark = " (simulated)" if own.model.simulated else ""
        draw(folder, f"{own.name}, fitted on {result.enrolment.training.name}{mark}")
        for evaluation in own.evaluations:
            place = folder / evaluation_folder(evaluation)
            _write_tables(place, evaluation.tables)
            draw(place, f"{own.name}, {evaluation.protocol}, {evaluation.cohort}{mark}")
        name, settings = variant.made_by or (own.name, study.settings)
        _write_json(folder / "recipe.json", {"variant": name, "settings": settings.model_dump()})
        package(own.model, folder)
    return run_id


def evaluation_folder(evaluation: Evaluation) -> str:
    return f"{evaluation.protocol}/{safe_name(evaluation.cohort)}"


def _metrics(evaluation: Evaluation, result: StudyResult) -> Iterator[Metric]:
    """Name metrics `nested.c_index` or `external.<cohort>.c_index`, with `_low` and `_high` beside them."""
    prefix, now = evaluation.protocol, int(time.time() * 1000)
    if evaluation.cohort != result.enrolment.training.name:
        prefix += f".{safe_name(evaluation.cohort)}"
    for name, estimate in evaluation.metrics.items():
        for suffix, value in (("", estimate.value), ("_low", estimate.low), ("_high", estimate.high)):
            if value is not None:
                yield Metric(f"{prefix}.{name}{suffix}", value, now, 0)
    if "per_fold" in evaluation.tables:
        for name, values in evaluation.tables["per_fold"].set_index("fold").items():
            yield from (Metric(f"{prefix}.fold.{name}", value, now, step) for step, value in values.dropna().items())


def _verdict_metrics(result: StudyResult, verdict: Verdict) -> Iterator[Metric]:
    """Give a study's run the winner's corrected figures, as `winner.c_index`, so that runs can be compared."""
    figures = {result.judge.metric: verdict.figure, result.judge.gain: verdict.gain}
    return _metrics(Evaluation("winner", result.enrolment.training.name, figures), result)


def _variant_record(own: VariantResult, run_id: str | None) -> dict[str, Any]:
    evaluations = [
        {
            "protocol": one.protocol,
            "cohort": one.cohort,
            "note": one.note,
            "folder": evaluation_folder(one),
            "metrics": {name: asdict(estimate) for name, estimate in one.metrics.items()},
        }
        for one in own.evaluations
    ]
    return {
        "run_id": run_id,
        "about": own.variant.about,
        "role": own.variant.role,
        "status": own.status,
        "reason": own.reason,
        "notes": own.notes,
        "genes": len(own.model.signature) if own.model else None,
        "fingerprint": fingerprint(own.model) if own.model else None,
        "evaluations": evaluations,
    }


@contextmanager
def _run(
    store: Store,
    study: str,
    name: str,
    tags: Mapping[str, str],
    about: str,
    parameters: Mapping[str, Any],
    status: str = "FINISHED",
) -> Iterator[tuple[str, Path]]:
    """Start a run, and yield its id and a folder whose files become its artifacts."""
    client, tags = store.client, {**tags, "mlflow.note.content": about}
    run_id = client.create_run(store.experiment(study), tags=tags, run_name=name).info.run_id
    try:
        client.log_batch(run_id, params=[Param(key, str(x)[:LONGEST_PARAMETER]) for key, x in parameters.items()])
        with tempfile.TemporaryDirectory() as folder:
            yield run_id, Path(folder)
            client.log_artifacts(run_id, folder)
    except BaseException as error:
        status = "FAILED" if isinstance(error, Exception) else "KILLED"
        raise
    finally:
        client.set_terminated(run_id, status)


def _write_tables(folder: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")


def _write_json(path: Path, content: Any) -> None:
    path.write_text(json.dumps(content, indent=1, allow_nan=False, default=np.generic.item), encoding="utf-8")
