"""A folder of patients to score: `<inbox>/<study>/<batch>`, or `<study>@<platform>` for another assay.

A batch is a table, or a folder of files named `clinical*`, `expression*` and `annotation*`. It leaves the
inbox for `scored/` or `rejected/` as the last step, so an interrupted one is simply taken again.
"""

import hashlib
import logging
import shutil
import time
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from lungsig.engine.prediction import reasons_not_scored, score_table
from lungsig.errors import InputError, some
from lungsig.intake.new_patients import read_patients
from lungsig.registry.drift import log_drift
from lungsig.registry.store import Store
from lungsig.scoring.reading import Reading
from lungsig.services.batch_outcome import REJECTED, SCORED, WAITING, BatchOutcome
from lungsig.spreadsheet import write_csv
from lungsig.workspace.cohort_files import read_rma_reference
from lungsig.workspace.models import open_model
from lungsig.workspace.paths import Workspace
from lungsig.workspace.prediction import check_platform, read_for
from lungsig.workspace.reference import GENES, reference_table

log = logging.getLogger(__name__)

MARK = ".lungsig-inbox"
# A file that changed more recently may still be on its way.
SETTLE_SECONDS = 30
# Hidden files, spreadsheets' locks, and copies in progress.
IGNORED = (".*", "~$*", "*.part", "*.partial", "*.filepart", "*.tmp", "*.crdownload", "Thumbs.db", "desktop.ini")


def make_inbox(inbox: Path, studies: list[str]) -> None:
    """Make the inbox, with a folder for each study. Its files get moved, so a folder in other use is refused."""
    if any(inbox.glob("*")) and not (inbox / MARK).exists():
        raise InputError(
            f"{inbox} holds files already, and lungsig didn't make it. Move them away until `lungsig schedule` "
            "has started, or set schedule.inbox in params.yaml to a new folder."
        )
    inbox.mkdir(parents=True, exist_ok=True)
    (inbox / MARK).touch()
    (inbox / ".gitignore").write_text("*\n", encoding="utf-8")
    for study in studies:
        (inbox / study).mkdir(exist_ok=True)


def waiting(inbox: Path) -> list[Path]:
    """List the batches that have finished arriving."""
    folders = [path for path in _listed(inbox) if path.name not in (SCORED, REJECTED)]
    batches = [batch for folder in folders for batch in (_listed(folder) if folder.is_dir() else [folder])]
    latest = time.time() - SETTLE_SECONDS
    return [
        batch for batch in batches if _files(batch) and all(path.stat().st_mtime < latest for path in _files(batch))
    ]


def score_batch(workspace: Workspace, inbox: Path, batch: Path) -> BatchOutcome:
    """Score a batch or set it aside. If the fault isn't the batch's, leave it for the next run."""
    try:
        return _score(workspace, inbox, batch)
    except InputError as error:
        cause = str(error)
    except Exception as error:
        # A library's message may quote the batch.
        log.error("Can't score %s", batch, exc_info=error)
        cause = f"The {type(error).__name__} is in {workspace.log}."
    return BatchOutcome(WAITING, _study_folder(inbox, batch), batch.name, cause=cause)


def _score(workspace: Workspace, inbox: Path, batch: Path) -> BatchOutcome:
    if batch.parent == inbox:
        return _reject(inbox, batch, f"It names no study. Put it in a folder such as {inbox / 'prognosis'}.")
    study, _, named = batch.parent.name.partition("@")
    platform = named or None
    store = Store(workspace.mlruns)
    model, version, *_ = open_model(store, study, None)
    check_platform(workspace, model, platform)
    try:
        read = partial(_read, workspace, batch, platform, model.clinical_columns)
        model, patients = read_for(workspace, model, platform, read)
        answers = score_table(model, version, patients)
        if (reasons := reasons_not_scored(model, answers)).notna().all():
            raise InputError(f"No patient could be scored. {some(reasons.unique(), 1)}")
    except InputError as error:
        return _reject(inbox, batch, str(error))
    except (OSError, MemoryError):
        raise
    except Exception as error:
        log.debug("Can't read %s", batch, exc_info=error)
        return _reject(inbox, batch, f"It can't be read: {type(error).__name__}: {error}")
    identity = _digest(batch, f"{batch.parent.name} {version}")
    counts = len(answers), int(reasons.isna().sum()), int(answers["unusual"].eq(True).sum())
    outcome = BatchOutcome(SCORED, batch.parent.name, batch.name, identity, *counts, version)
    folder = _place(inbox, outcome)
    write_csv(answers, folder / "predictions.csv")
    log_drift(store, study, identity, version, model, patients)
    _move(batch, folder)
    return outcome


def _read(
    workspace: Workspace,
    batch: Path,
    platform: str | None,
    clinical_columns: Collection[str],
    genes: Sequence[str],
    readings: Sequence[Reading] = (),
) -> pd.DataFrame:
    parts = {"clinical": [batch], "expression": [], "annotation": []}
    if batch.is_dir():
        parts = {role: [path for path in _listed(batch) if path.name.lower().startswith(role)] for role in parts}
    if not parts["clinical"] or len(parts["expression"]) > 1 or len(parts["annotation"]) > 1:
        raise InputError(
            "A folder needs a file named clinical, and may have one named expression and one named annotation, "
            f"with any endings. This one has {some(path.name for path in _listed(batch))}."
        )
    return read_patients(
        parts["clinical"],
        next(iter(parts["expression"]), None),
        next(iter(parts["annotation"]), None),
        genes=genes,
        readings=readings,
        clinical_columns=clinical_columns,
        rma_reference=read_rma_reference(workspace.data / platform) if platform else None,
        gene_index=reference_table(workspace, GENES),
    )


def _reject(inbox: Path, batch: Path, reason: str) -> BatchOutcome:
    outcome = BatchOutcome(REJECTED, _study_folder(inbox, batch), batch.name, _digest(batch, ""))
    folder = _place(inbox, outcome)
    (folder / "reason.txt").write_text(f"{reason}\n", encoding="utf-8")
    _move(batch, folder)
    return outcome


def _study_folder(inbox: Path, batch: Path) -> str:
    return "" if batch.parent == inbox else batch.parent.name


def _place(inbox: Path, outcome: BatchOutcome) -> Path:
    folder = inbox / outcome.folder
    (folder / "input").mkdir(parents=True, exist_ok=True)
    return folder


def _move(batch: Path, folder: Path) -> None:
    # Anything there already has the same digest, and so the same content.
    if (target := folder / "input" / batch.name).is_dir():
        shutil.rmtree(target)
    batch.replace(target)


def _digest(batch: Path, context: str) -> str:
    sha = hashlib.sha256(context.encode())
    for path in _files(batch):
        with path.open("rb") as file:
            sha.update(bytes(path.relative_to(batch.parent)) + hashlib.file_digest(file, "sha256").digest())
    return sha.hexdigest()[:12]


def _listed(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not any(map(path.match, IGNORED)))


def _files(batch: Path) -> list[Path]:
    return sorted(path for path in [batch, *batch.rglob("*")] if path.is_file())
