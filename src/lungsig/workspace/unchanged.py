"""Remember a command's answer for as long as the files that it came from stay as they are.

Asking MLflow and DVC whether anything has changed takes seconds of imports. Like `make`, this asks the file system.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from lungsig.cache import json_digest
from lungsig.provenance import software
from lungsig.registry.database import DATABASE
from lungsig.registry.remote import is_own_store
from lungsig.workspace.paths import Workspace

# Each watched file or folder, and a digest of its state.
Stamps = dict[str, str]


def stamps_of(paths: Iterable[Path]) -> Stamps:
    return {str(path): _stamp(path) for path in paths}


def input_stamps(workspace: Workspace) -> Stamps:
    """Stamp all that a run reads. Do so before it starts, so that an edit made meanwhile counts as a change."""
    others = [workspace.root / name for name in ("reference", ".dvcignore")]
    return stamps_of([workspace.params, workspace.data_record, workspace.data, workspace.expectations, *others])


def database_stamps(workspace: Workspace) -> Stamps:
    return stamps_of(workspace.mlruns / f"{DATABASE}{ending}" for ending in ("", "-wal"))


def remember(workspace: Workspace, question: object, answer: Any, stamps: Stamps) -> None:
    if is_own_store(workspace.mlruns):
        # Another command may be doing the same, and this only saves time.
        with suppress(OSError):
            workspace.cache.put(_key(workspace, question), json.dumps([stamps, answer], default=str).encode())


def recall(workspace: Workspace, question: object) -> Any | None:
    """Return the answer remembered, unless a file has changed since. What a server holds can change unseen."""
    with suppress(OSError):
        if is_own_store(workspace.mlruns) and (content := workspace.cache.get(_key(workspace, question))):
            stamps, answer = json.loads(content)
            if stamps == stamps_of(map(Path, stamps)):
                return answer
    return None


def _key(workspace: Workspace, question: object) -> str:
    return json_digest([software(), str(workspace.root), question])


def _stamp(path: Path) -> str:
    states = []
    for file in sorted([path, *path.rglob("*")]):
        if file.is_file():
            # The change time can't be set back, as a copy sets back the time of modification.
            status = file.stat()
            states.append([str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns])
    return json_digest(states)
