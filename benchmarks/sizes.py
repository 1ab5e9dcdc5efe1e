"""The four sizes of simulated cohort on which everything is timed, and how time and memory are taken."""

import json
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv
from harness import Row, named

from lungsig.cohort.cohort import Cohort
from lungsig.cohort.simulate import Design, simulate

SIZES = {"small": (60, 500), "usual": (500, 20_000), "many_patients": (5_000, 20_000), "many_genes": (500, 60_000)}
SEED = 2027
SAMPLE_SECONDS = 0.05


def cases(rows_of: Callable[[Cohort], Iterator[Row]]) -> list[Callable[[], Iterator[Row]]]:
    """Make a case of each size. These take long, so each row goes to standard error as soon as it is known."""

    def case(patients: int, genes: int) -> Iterator[Row]:
        design = Design(patients, genes, module_size=40, chemo="confounded", interaction_hazard_ratio=0.6)
        for row in rows_of(simulate("simulated", design, SEED).cohort):
            print(json.dumps(row := {"size": f"{patients:,} x {genes:,}", **row}), file=sys.stderr, flush=True)
            yield row

    return [named(name, partial(case, *size)) for name, size in SIZES.items()]


def write_files(cohort: Cohort, folder: Path) -> None:
    """Write `clinical.csv`, and `expression.tsv` with a row of counts for each gene."""
    cohort.clinical.drop(columns="substage").to_csv(folder / "clinical.csv")
    genes, patients = cohort.expression.columns, cohort.expression.index
    table = pa.table([genes, *cohort.expression.to_numpy(np.int64)], ["gene", *patients])
    pyarrow.csv.write_csv(table, folder / "expression.tsv", pyarrow.csv.WriteOptions(delimiter="\t"))


@dataclass
class Cost:
    seconds: float = 0.0
    peak_gb: float = 0.0


@contextmanager
def watching(pid: int) -> Iterator[Cost]:
    """Time the block, and sample the resident memory of a process and its children."""
    cost, stopped, start, process = Cost(), threading.Event(), time.perf_counter(), psutil.Process(pid)

    def sample() -> None:
        while True:
            with suppress(psutil.NoSuchProcess):
                resident = sum(one.memory_info().rss for one in [process, *process.children(recursive=True)])
                cost.peak_gb = max(cost.peak_gb, resident / 2**30)
            if stopped.wait(SAMPLE_SECONDS):
                return

    threading.Thread(target=sample).start()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - start
        stopped.set()
