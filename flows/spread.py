"""Run a study's units of work as Prefect tasks."""

from collections.abc import Callable, Sequence
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.futures import as_completed
from prefect.utilities.annotations import quote

from lungsig.progress import bars


@task(task_run_name="{name}", cache_policy=NO_CACHE, persist_result=False)
def unit(name: str, function: Callable[[Any, Any], Any], job: Any, item: Any) -> Any:
    # Quoted, as the arguments are, so that Prefect doesn't walk through every value.
    return quote(function(job, item))


def spread(label: str, function: Callable[[Any, Any], Any], job: Any, items: Sequence[Any]) -> list[Any]:
    bar = bars.add_task(label, total=len(items))
    futures = [
        unit.submit(f"{label} {number}/{len(items)}", function, quote(job), quote(item))
        for number, item in enumerate(items, 1)
    ]
    for _ in as_completed(futures):
        bars.advance(bar)
    return [future.result().unquote() for future in futures]
