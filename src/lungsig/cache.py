"""Finished work on disk, under keys made from everything that it depends on."""

import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lungsig.atomic import write_atomically
from lungsig.provenance import software

CAPACITY_BYTES = 2**30


def digest(*parts: object) -> str:
    """Identify `parts` by their whole content. A `repr` would not do: it leaves out the middle of a long array."""
    import joblib

    return joblib.hash(parts, hash_name="sha1")[:32]


def key_of(*parts: object) -> str:
    """Digest `parts` together with the versions of the software."""
    return digest(software(), parts)


def json_digest(value: object) -> str:
    """Identify a value that JSON can hold, without waiting for joblib and NumPy to be imported."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Cache:
    """A folder that can be deleted at any time, at the cost of doing the work again."""

    folder: Path

    def get(self, key: str) -> bytes | None:
        try:
            stored = (self.folder / key).read_bytes()
            os.utime(self.folder / key)
        except FileNotFoundError:
            return None
        # A power cut can leave a file that has its name but not its content.
        checksum, content = stored[:32], stored[32:]
        return content if hashlib.sha256(content).digest() == checksum else None

    def put(self, key: str, content: bytes) -> None:
        self.folder.mkdir(exist_ok=True)
        write_atomically(self.folder / key, hashlib.sha256(content).digest() + content)

    def json(self, key: str, make: Callable[[], Any]) -> Any:
        """Return the JSON value under `key`, making it if need be."""
        if (content := self.get(key)) is None:
            self.put(key, content := json.dumps(make()).encode())
        return json.loads(content)

    def trim(self, capacity: int = CAPACITY_BYTES) -> None:
        """Delete what has gone unused for longest, until the rest fits."""
        files = {path: path.stat() for path in self.folder.glob("*")}
        for path in sorted(files, key=lambda path: -files[path].st_mtime_ns):
            # A small file still takes a block.
            capacity -= max(files[path].st_size, 4096)
            if capacity < 0:
                path.unlink()
