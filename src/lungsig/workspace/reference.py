"""The reference tables in a workspace's `reference/`: gene names and pathways."""

import tempfile
from pathlib import Path

from lungsig.workspace.paths import Workspace

GENES, PATHWAYS = "genes.csv", "pathways.gmt"


def reference_table(workspace: Workspace, name: str) -> Path | None:
    """The path of `GENES` or `PATHWAYS`, if it has been fetched."""
    path = workspace.root / "reference" / name
    return path if path.is_file() else None


def store_reference(workspace: Workspace, name: str, text: str) -> Path:
    folder = workspace.root / "reference"
    with workspace.locked(), tempfile.TemporaryDirectory(dir=workspace.state) as scratch:
        Path(scratch, name).write_bytes(text.encode())
        folder.mkdir(exist_ok=True)
        return Path(scratch, name).replace(folder / name)
