"""Run a study's units of work as Prefect tasks."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any

import psutil
from joblib import cpu_count
from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from lungsig.progress import bars
from lungsig.studies.reuse import Spread

# At its peak a fold holds about this many copies of the training matrix.
COPIES_PER_FOLD = 7
MOST_BYTES_FOR_FOLDS = 8 * 2**30


def folds_at_once(matrix_bytes: int) -> int:
    """Return one for each core, or fewer if they would take over 8 GB or half of the free memory."""
    budget = min(MOST_BYTES_FOR_FOLDS, psutil.virtual_memory().available // 2)
    return max(1, min(cpu_count(), budget // max(1, COPIES_PER_FOLD * matrix_bytes)))


@task(task_run_name="{name}", cache_policy=NO_CACHE, persist_result=False)
def unit(name: str, work: Callable[[], Any]) -> Any:
    # Prefect and Dask walk through every value of a plain argument or result, and a `quote` can't be pickled.
    return SimpleNamespace(value=work())


@contextmanager
def on_local_cores(matrix_bytes: int) -> Iterator[Spread]:
    with ThreadPoolTaskRunner[Any](folds_at_once(matrix_bytes)) as runner:
        yield partial(spread, runner)


def spread(
    runner: TaskRunner, label: str, function: Callable[[Any, Any], Any], job: Any, items: Sequence[Any]
) -> Iterator[Any]:
    """Yield each result in turn as soon as it is ready, so that the caller can keep it."""
    bar = bars.add_task(label, total=len(items), visible=bool(items))
    futures = deque(
        runner.submit(unit, {"name": f"{label} {number}/{len(items)}", "work": partial(function, job, item)})
        for number, item in enumerate(items, 1)
    )
    while futures:
        result = futures.popleft().result().value
        bars.advance(bar)
        yield result
