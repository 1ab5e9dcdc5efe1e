"""Write a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(path: Path, draft: str) -> Iterator[Path]:
    """Give a file named after `draft` to write, which takes the place of `path` if the block succeeds."""
    partial = path.with_name(f".{draft}.partial")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        if error.errno and partial.name in str(error):
            # The user has never heard of the draft.
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
        raise
    finally:
        with suppress(OSError):  # A read-only disk refuses this even where there is no such file.
            partial.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    """For a file with one writer at a time. What a kill leaves of one attempt, the next overwrites."""
    with replacing(path, path.name) as partial:
        partial.write_bytes(content)
