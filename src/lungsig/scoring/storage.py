"""A model on disk: `model.json` and `arrays.npz`."""

import hashlib
import json
from pathlib import Path

import numpy as np

from .frozen import flatten, restore
from .migrations import from_format_1
from .model import Model

FORMAT = 2


class FormatError(ValueError):
    """The stored model is newer than this code."""


def save(model: Model, folder: Path) -> None:
    arrays: dict[str, np.ndarray] = {}
    stored = {"format": FORMAT, "model": flatten(model, arrays)}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.json").write_text(json.dumps(stored, indent=1) + "\n", encoding="utf-8")
    np.savez_compressed(folder / "arrays.npz", allow_pickle=False, **arrays)


def load(folder: Path) -> Model:
    stored = json.loads((folder / "model.json").read_text(encoding="utf-8"))
    if stored["format"] > FORMAT:
        raise FormatError(
            f"The model in {folder} has format {stored['format']}, and this lungsig reads up to format {FORMAT}. "
            "Upgrade lungsig to use it."
        )
    if stored["format"] == 1:
        stored["model"] = from_format_1(stored["model"])
    # Given a path, NumPy leaves a damaged file open.
    with (folder / "arrays.npz").open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        return restore(stored["model"], dict(arrays))


def fingerprint(model: Model) -> str:
    """Identify a model by its content."""
    arrays: dict[str, np.ndarray] = {}
    sha = hashlib.sha256(json.dumps(flatten(model, arrays)).encode())
    for array in arrays.values():
        sha.update(array.tobytes())
    return sha.hexdigest()[:16]
