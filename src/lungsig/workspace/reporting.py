"""Keep `reports/` in step with MLflow: the report, and each study's files for a manuscript."""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lungsig.atomic import write_atomically
from lungsig.cache import key_of
from lungsig.engine.leaderboard import headline_metrics
from lungsig.engine.record import StudyRecord
from lungsig.engine.review_text import EVALUATION
from lungsig.errors import InputError, some
from lungsig.registry.aliases import BY_HAND, aliased, history
from lungsig.registry.packaging import load_frozen
from lungsig.registry.results import latest_records, read_record, record_of_model, with_artifacts
from lungsig.registry.store import DamagedRunError, Store
from lungsig.report.studio import current_studio, open_studio
from lungsig.workspace.manuscript_folder import KEPT, kept_chapter, remove_chapter, replace_chapter
from lungsig.workspace.paths import Workspace
from lungsig.workspace.reference import PATHWAYS, reference_table

if TYPE_CHECKING:
    from lungsig.report.chapter import Chapter
    from lungsig.report.gene_sections import Knowledge
    from lungsig.report.subject import Choices, Subject

log = logging.getLogger(__name__)
REPORT, MANUSCRIPT = "report.html", "manuscript"


def current_report(workspace: Workspace, store: Store) -> Path | None:
    """Return the report, if its first line says that it was made from the latest results."""
    path = workspace.reports / REPORT
    stamp = key_of(_keys(workspace, store)).encode()
    return path if path.is_file() and stamp in path.read_bytes()[:100] else None


def refresh_report(workspace: Workspace) -> None:
    """Redraw what a run or a promotion has changed. That is finished, so a failure here only warns."""
    try:
        store = Store(workspace.mlruns)
        if not current_report(workspace, store):
            _write(workspace, store, _keys(workspace, store), read_knowledge(workspace), choices=None)
    except Exception as error:
        log.debug("The report failed", exc_info=error)
        log.warning(
            "The results are logged, but the report could not be made (%s: %s). Try again with `lungsig report`.",
            type(error).__name__,
            error,
        )


def draw_ahead(workspace: Workspace, store: Store, study: str) -> None:
    """Begin a study's chapter in the open studio, so that its figures are drawn while the next study runs."""
    try:
        key = _keys(workspace, store)[study]
        if kept_chapter(workspace.reports / MANUSCRIPT / study).get("key") != key:
            from lungsig.report.chapter import begin_chapter

            subject = read_subject(store, study)
            current_studio().drafts[key] = subject, begin_chapter(subject, read_knowledge(workspace))
    except Exception as error:
        # The report tries again, and says what is wrong.
        log.debug("A chapter could not be begun", exc_info=error)


def write_metrics(workspace: Workspace, store: Store) -> None:
    """Write the file that `dvc metrics` reads."""
    metrics = {record.study: headline_metrics(record) for record in latest_records(store)}
    workspace.reports.mkdir(exist_ok=True)
    write_atomically(workspace.reports / "metrics.json", f"{json.dumps(metrics, indent=1)}\n".encode())


def rebuild_report(workspace: Workspace, knowledge: "Knowledge", choices: "Choices") -> Path:
    store = Store(workspace.mlruns)
    if not (keys := _keys(workspace, store)):
        raise InputError("There are no results to report yet. Make some with `lungsig run`.")
    if choices.variants:
        _check_variants([record for record in latest_records(store) if record.kind != EVALUATION], choices.variants)
    return _write(workspace, store, keys, knowledge, choices)


def _check_variants(records: list[StudyRecord], names: tuple[str, ...]) -> None:
    finished = dict.fromkeys(variant.name for record in records for variant in record.leaderboard)
    for name in (name for name in names if name not in finished):
        for record in (record for record in records if name in record.variants):
            variant = record.variants[name]
            raise InputError(f"{name} has no result in {record.study} ({variant.status}: {variant.reason}).")
        remedy = f"Choose among {some(finished, 40)}" if finished else "Train some with `lungsig run`"
        raise InputError(f"No study's latest run has a variant {name!r}. {remedy}.")


def read_knowledge(
    workspace: Workspace, pathways: Path | None = None, edges: Path | None = None, fetch_string: bool = False
) -> "Knowledge":
    from lungsig.intake.readers.download import Downloader
    from lungsig.intake.readers.files import read_file
    from lungsig.intake.readers.gmt import gene_sets, read_pathways
    from lungsig.intake.readers.networks import read_edges, string_network
    from lungsig.report.gene_sections import Knowledge

    pathways = pathways or reference_table(workspace, PATHWAYS)
    sets = gene_sets(read_pathways(pathways)) if pathways else None
    if fetch_string:
        return Knowledge(sets, lambda genes: string_network(Downloader(workspace.state / "downloads"), genes))
    if edges:
        network = read_edges(read_file(edges))
        return Knowledge(sets, lambda genes: network)
    return Knowledge(sets)


def _keys(workspace: Workspace, store: Store) -> dict[str, str]:
    """Identify what each study's chapter is made from."""
    pathways, keys = reference_table(workspace, PATHWAYS), {}
    known = key_of(pathways and pathways.read_bytes())
    for study in store.studies():
        for run in store.study_runs(study, limit=1):
            champion = aliased(store, study)
            keys[study] = key_of(run.info.run_id, champion and str(champion.version), known)
    return keys


def _write(
    workspace: Workspace, store: Store, keys: dict[str, str], knowledge: "Knowledge", choices: "Choices | None"
) -> Path:
    """Redraw every chapter with the user's `choices`, or without any only those whose key has changed."""
    from lungsig.report.templating import fill

    chapters, manuscript = [], workspace.reports / MANUSCRIPT
    with open_studio(workspace.cache) as studio:
        for study, key in keys.items():
            chapter = kept_chapter(manuscript / study)
            if choices is None and key in studio.drafts:
                subject, finish = studio.drafts.pop(key)
                chapter = _keep(subject, finish(), manuscript / study, key)
            elif choices is not None or chapter.get("key") != key:
                from lungsig.report.chapter import write_chapter

                try:
                    subject = read_subject(store, study)
                except DamagedRunError as damage:
                    log.warning("The report leaves out %s. %s", study, damage)
                    continue
                subject = subject if choices is None else replace(subject, choices=choices)
                chapter = _keep(subject, write_chapter(subject, knowledge), manuscript / study, key)
            chapters.append(chapter)
    for kept in list(manuscript.glob(f"*/{KEPT}")):
        if kept.parent.name not in keys:
            remove_chapter(kept.parent)
    path = workspace.reports / REPORT
    write_atomically(path, fill("report", chapters=chapters, stamp=key_of(keys)).encode())
    return path


def read_subject(store: Store, study: str) -> "Subject":
    from lungsig.report.subject import Registered, Subject

    run = store.latest_run(study)
    record, champion = with_artifacts(store, read_record(store, run.info.run_id)), None
    if version := aliased(store, study):
        model, moves = load_frozen(store, str(version.run_id))[0], history(store, study)
        by_hand = moves[-1]["reason"] if moves and moves[-1]["action"] in BY_HAND else ""
        variant, role, cohort = (version.tags[key] for key in ("variant", "role", "cohort"))
        earlier = None if record.serving else _earlier_record(store, str(version.run_id))
        card = str(version.description)
        champion = Registered(str(version.version), variant, role, cohort, card, model, by_hand, earlier)
    return Subject(record, run.data.tags["code_version"], run.data.tags["dvc_hash"], run.info.end_time, champion)


def _earlier_record(store: Store, run_id: str) -> StudyRecord:
    """Read the run that made a model, with only that variant and the baseline."""
    record, name = record_of_model(store, run_id)
    variants = {key: variant for key, variant in record.variants.items() if key in (name, record.verdict.baseline)}
    return with_artifacts(store, replace(record, variants=variants))


def _keep(subject: "Subject", written: "Chapter", folder: Path, key: str) -> dict[str, Any]:
    """Write a study's files, and return what the report's page takes from its chapter."""
    answer, card, html, files = written
    chapter = {"key": key, "study": subject.record.study, "simulated": subject.record.simulated}
    chapter |= {"answer": answer, "card": card, "html": html}
    replace_chapter(folder, chapter, files)
    return chapter
