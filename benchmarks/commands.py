"""Time every command and the endpoint, for all five studies at their default settings, at four sizes.

Each command is a new process, on all cores. Run the demo first, so that the kernels are compiled. The last column
is the time over that of a new process that reads the cohort's files with pyarrow.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import psutil
from harness import Row, free_port, main, timed, wait_for
from sizes import Cost, cases, watching, write_files

from lungsig.cohort.cohort import Cohort
from lungsig.papers.kinds import KINDS
from lungsig.workspace.models import open_workspace_model
from lungsig.workspace.paths import Workspace

READ = """
import pyarrow.csv as csv
csv.read_csv("clinical.csv")
csv.read_csv("expression.tsv", csv.ReadOptions(block_size=2**24), csv.ParseOptions(delimiter="\\t"))
"""
FILES = "--clinical clinical.csv --expression expression.tsv"
# Each study's own model, and then any that is costlier to predict with.
PREDICTORS = {
    "prognosis": ("panel",),
    "benefit": ("panel", "forest"),
    "stage": ("panel", "ifs-svm"),
    "recurrence": ("panel", "average"),
    "hybrid": ("pnn-cox",),
}
REQUESTS = 50


def start(folder: Path, arguments: list[str]) -> psutil.Popen:
    environment = os.environ | {"PREFECT_API_URL": "", "MLFLOW_TRACKING_URI": ""}
    command = [sys.executable, *arguments]
    return psutil.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)


def finished(folder: Path, arguments: list[str]) -> Cost:
    process = start(folder, arguments)
    with watching(process.pid) as cost:
        _, complaint = process.communicate()
    if process.returncode:
        raise RuntimeError(f"{arguments} failed: {complaint.decode()}")
    return cost


@contextmanager
def listening(folder: Path, command: str, path: str) -> Iterator[tuple[Cost, str, int]]:
    """Start a server. Give what it cost until its first answer, its address and its process id."""
    address = f"http://127.0.0.1:{(port := free_port())}"
    process = start(folder, ["-m", "lungsig", *command.split(), "--port", str(port)])
    try:
        with watching(process.pid) as cost:
            wait_for(address + path)
        yield cost, address, process.pid
    finally:
        for one in [*process.children(recursive=True), process]:
            one.kill()


def endpoint(folder: Path, cohort: Cohort, study: str, variant: str) -> Iterator[tuple[str, Cost]]:
    model = open_workspace_model(Workspace.open(folder), study, None).model
    table = cohort.clinical[[field.name for field in model.fields]].join(cohort.expression[list(model.genes)])
    with (
        listening(folder, f"serve {study}", "/ping") as (cost, address, pid),
        httpx.Client(trust_env=False, headers={"Content-Type": "application/json"}, timeout=None) as client,
    ):
        yield f"serve {study} ({variant}), to its first answer", cost

        def ask(rows: slice) -> float:
            body = json.dumps({"dataframe_split": table[rows].to_dict("split", index=False)})
            return timed(lambda: client.post(f"{address}/invocations", content=body).raise_for_status(), 1)[0]

        with watching(pid) as cost:
            single = np.median([ask(slice(row, row + 1)) for row in range(REQUESTS)])
        yield f"endpoint {study} ({variant}), one patient", Cost(single, cost.peak_gb)
        with watching(pid) as cost:
            seconds = ask(slice(None))
        yield f"endpoint {study} ({variant}), all patients", Cost(seconds, cost.peak_gb)


def costs(folder: Path, cohort: Cohort) -> Iterator[tuple[str, Cost]]:
    def lungsig(command: str, name: str = "") -> tuple[str, Cost]:
        return name or command, finished(folder, ["-m", "lungsig", *command.split()])

    yield from map(lungsig, ["--help", "init"])
    yield lungsig(f"add simulated {FILES}", "add")
    yield from map(lungsig, ["cohorts", "validate", "data accept", "data restore"])
    yield from map(lungsig, [f"run {study}" for study in KINDS])
    yield lungsig(f"run {' '.join(KINDS)}", "run, all five already trained")
    yield lungsig(f"run {' '.join(KINDS)}", "run, unchanged")
    yield from map(lungsig, ["leaderboard", "signature prognosis", "report"])
    for study, variants in PREDICTORS.items():
        for variant in variants:
            yield lungsig(f"promote {study} --variant {variant} --reason timing", f"promote {study} ({variant})")
            yield lungsig(f"predict {study} {FILES} -o predictions.csv", f"predict {study} ({variant})")
            yield from endpoint(folder, cohort, study, variant)
            if variant == variants[0]:
                yield lungsig(f"reproduce {study}", f"reproduce {study} ({variant})")
    yield from map(lungsig, ["history stage", "rollback stage", "power simulated"])
    yield lungsig("export prognosis -o exported", "export")
    yield lungsig(f"predict --model exported {FILES} -o predictions.csv", "predict --model")
    (folder / "genes.csv").write_text("\n".join(["gene", *cohort.expression.columns[:200:4]]))
    yield lungsig("evaluate genes.csv --on simulated", "evaluate")
    yield lungsig("run prognosis --gene-set genes.csv --grid --quick", "run prognosis, the grid on a gene set")
    for command, path in {"ui": "/health", "schedule": "/api/health"}.items():
        with listening(folder, command, path) as (cost, *_):
            yield f"{command}, to its first answer", cost


def rows(cohort: Cohort) -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        write_files(cohort, folder := Path(scratch))
        reading = min((finished(folder, ["-c", READ]) for _ in range(3)), key=lambda cost: cost.seconds)
        yield {"work": "reading the files with pyarrow", **asdict(reading)}
        for work, cost in costs(folder, cohort):
            yield {"work": work, **asdict(cost), "times_reading": cost.seconds / reading.seconds}


if __name__ == "__main__":
    main(__doc__, *cases(rows))
