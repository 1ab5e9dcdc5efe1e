"""A study's folder of files for a manuscript, which lungsig shares with the user."""

import hashlib
import json
import logging
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from lungsig.atomic import write_atomically
from lungsig.spreadsheet import csv_bytes

log = logging.getLogger(__name__)
# The chapter as last drawn, with the checksum of each file that was written for it.
KEPT = ".chapter.json"
# How far apart a copy of the folder may put its files' times.
COPYING_SECONDS = 10


def kept_chapter(folder: Path) -> dict[str, Any]:
    try:
        return json.loads((folder / KEPT).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


def replace_chapter(folder: Path, chapter: Mapping[str, Any], files: Mapping[str, bytes | pd.DataFrame]) -> None:
    """Put a chapter's files in the place of the last one's. Whatever the user wrote or edited is kept."""
    folder.mkdir(parents=True, exist_ok=True)
    contents = {name: file if isinstance(file, bytes) else csv_bytes(file) for name, file in files.items()}
    _clear(folder)
    for name, content in contents.items():
        if (folder / name).exists() and (folder / name).read_bytes() != content:
            _set_aside(folder / name)
    checksums = {name: _checksum(content) for name, content in contents.items()}
    # The list goes first, without the chapter, so that the next run knows the files of one that is cut short.
    _keep(folder, {"files": checksums})
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, content)
    _keep(folder, {**chapter, "files": checksums})


def remove_chapter(folder: Path) -> None:
    """Remove what lungsig wrote for a study that has no results any more."""
    _clear(folder)
    (folder / KEPT).unlink()
    if not any(folder.iterdir()):
        folder.rmdir()


def _clear(folder: Path) -> None:
    """Remove the files that are still as lungsig wrote them, and the folders that this empties."""
    written = kept_chapter(folder).get("files", {})
    for path in [path for path in folder.rglob("*") if path.is_file()]:
        if (name := path.relative_to(folder).as_posix()) not in written:
            continue
        if isinstance(written, dict):
            is_edited = written[name] != _checksum(path.read_bytes())
        else:
            # Format 1 listed its files without checksums.
            is_edited = path.stat().st_mtime > (folder / KEPT).stat().st_mtime + COPYING_SECONDS
        if is_edited:
            _set_aside(path)
            continue
        path.unlink()
        while (path := path.parent) != folder and not any(path.iterdir()):
            path.rmdir()


def _set_aside(path: Path) -> None:
    names = (path.with_stem(f"{path.stem}.edited-{number}") for number in count(1))
    free = next(name for name in names if not name.exists())
    path.rename(free)
    log.warning("%s is not as lungsig wrote it, so it is kept as %s.", path, free.name)


def _keep(folder: Path, chapter: Mapping[str, Any]) -> None:
    write_atomically(folder / KEPT, json.dumps(chapter).encode())


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
