"""Draw figures on several cores, and none twice.

matplotlib holds the GIL, so the other cores need processes. Each helper takes the next order when it is free, and
the caller draws whatever is left while it waits. So a helper that starts late, or dies, costs no figure.
"""

import io
import pickle
import subprocess
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from importlib.metadata import version
from queue import Empty, SimpleQueue
from threading import Event, Lock, Thread
from typing import Any

from lungsig.cache import Cache, key_of
from lungsig.processes import start_helper

Files = dict[str, bytes]

MOST_HELPERS = 3
# A helper takes as long to start as this many figures take to draw.
WORTH_A_HELPER = 8


class Order:
    """A pure function, not yet called, that gives a figure's files. `key` names them in a cache."""

    def __init__(self, draw: Callable[[], Files], key: str = "") -> None:
        self.draw, self.key = draw, key
        self.files: Files | None = None
        self.claim, self.returned = Lock(), Event()


class Studio:
    """Takes orders, and gives their files. `helpers` is the most processes that it starts.

    `drafts` is where its users leave work that waits for figures, under a key of all that it was made from.
    """

    def __init__(self, cache: Cache | None = None, helpers: int = 0) -> None:
        self._cache, self._helpers = cache, helpers
        self._waiting: SimpleQueue[Order | None] = SimpleQueue()
        self._started: list[tuple[subprocess.Popen, Thread]] = []
        self._ordered = 0
        self.drafts: dict[str, Any] = {}

    def order(self, draw: Callable[[], Files]) -> Callable[[], Files]:
        """Have `draw` called, and return a function that waits for its files."""
        # joblib would walk through the tables in Python, and take a fifth as long as the drawing.
        order = Order(draw, key_of("figure", _matplotlib(), pickle.dumps(draw)) if self._cache else "")
        if self._cache and (kept := self._cache.get(order.key)):
            return lambda: _unzipped(kept)
        if self._helpers:
            self._waiting.put(order)
        self._ordered += 1
        if self._ordered == WORTH_A_HELPER:
            self.start_helpers()
        return lambda: self._collect(order)

    def start_helpers(self) -> None:
        """Call this well before the first order, so that the helpers have imported matplotlib by then."""
        with suppress(OSError):
            while len(self._started) < self._helpers:
                helper = start_helper("lungsig.report.studio_helper", stdout=subprocess.PIPE)
                feeder = Thread(target=self._feed, args=[helper], daemon=True)
                feeder.start()
                self._started.append((helper, feeder))

    def close(self) -> None:
        for helper, _ in self._started:
            helper.kill()
            self._waiting.put(None)
        for _, feeder in self._started:
            feeder.join()

    def _collect(self, order: Order) -> Files:
        if not order.claim.acquire(blocking=False):
            while not order.returned.is_set() and self._draw_another():
                pass
            order.returned.wait()
        order.returned.set()
        if order.files is None:
            # Nobody has drawn it, or else somebody failed to, and now the error is raised where it belongs.
            order.files = order.draw()
        if self._cache:
            self._cache.put(order.key, _zipped(order.files))
        return order.files

    def _draw_another(self) -> bool:
        try:
            order = self._waiting.get_nowait()
        except Empty:
            return False
        if order and order.claim.acquire(blocking=False):
            with suppress(Exception):
                order.files = order.draw()
            order.returned.set()
        return True

    def _feed(self, helper: subprocess.Popen) -> None:
        assert helper.stdin and helper.stdout
        with suppress(Exception), helper:
            pickle.load(helper.stdout)  # It is ready.
            for order in iter(self._waiting.get, None):
                if order.claim.acquire(blocking=False):
                    try:
                        helper.stdin.write(pickle.dumps(order.draw))
                        helper.stdin.flush()
                        order.files = pickle.load(helper.stdout)
                    finally:
                        order.returned.set()


_open: ContextVar[Studio | None] = ContextVar("studio", default=None)


@contextmanager
def open_studio(cache: Cache | None) -> Iterator[Studio]:
    """Have one studio draw all that is ordered within, or leave it to the one that is open already."""
    if studio := _open.get():
        yield studio
        return
    from joblib import cpu_count

    studio = Studio(cache, min(MOST_HELPERS, cpu_count() - 1))
    token = _open.set(studio)
    try:
        yield studio
    finally:
        _open.reset(token)
        studio.close()


def current_studio() -> Studio:
    """Return the studio that is open, or else one that draws in this process and keeps nothing."""
    return _open.get() or Studio()


@cache
def _matplotlib() -> str:
    return version("matplotlib")


def _zipped(files: Files) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, file in files.items():
            archive.writestr(name, file)
    return content.getvalue()


def _unzipped(content: bytes) -> Files:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
