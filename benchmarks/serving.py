"""Time a 50-gene panel behind MLflow's stock server, on loopback, and through `predict`'s files."""
# ruff: noqa: B023 (each lambda is timed at once)

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import mlflow.pyfunc
import numpy as np
import pandas as pd
import psutil
import pyarrow.csv
from harness import Row, free_port, main, timed, wait_for

from lungsig import run_study
from lungsig.cohort.simulate import Design, simulate
from lungsig.engine.prediction import score_table
from lungsig.intake.new_patients import read_patients
from lungsig.registry.packaging import package, signature
from lungsig.scoring.model import Model
from lungsig.spreadsheet import write_csv

DO_NOTHING = """
import mlflow.models, mlflow.pyfunc

class Nothing(mlflow.pyfunc.PythonModel):
    def predict(self, context, model_input, params=None):
        return [0.0] * len(model_input)

mlflow.models.set_model(Nothing())
"""
CLIENTS, REQUESTS = 8, 10_000


@cache
def panel() -> tuple[Model, pd.DataFrame]:
    """Return a model of simulated patients, and their values for its inputs."""
    cohort = simulate("simulated", Design(patients=500, genes=2000, module_size=50), seed=0).cohort
    model = run_study("prognosis", cohort, variants=["panel"], repeats=1, random_sets=0).model("panel")
    return model, cohort.clinical[["stage", "age", "sex"]].join(cohort.expression[list(model.genes)].astype(int))


@contextmanager
def served(folder: Path) -> Iterator[tuple[str, psutil.Process]]:
    port = free_port()
    command = ["mlflow", "models", "serve", "-m", folder, "--env-manager", "local", "--port", str(port)]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = psutil.Popen(command, cwd=folder.parent, env=os.environ | {"PATH": path}, **quiet)
    try:
        wait_for(f"http://127.0.0.1:{port}/ping")
        yield f"http://127.0.0.1:{port}/invocations", server
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()


def ask(client: httpx.Client, address: str, record: dict) -> httpx.Response:
    body = json.dumps({"dataframe_records": [record]})
    return client.post(address, content=body, headers={"Content-Type": "application/json"}, timeout=60)


def latency() -> Iterator[Row]:
    model, patients = panel()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        package(model, folder)
        (folder / "nothing.py").write_text(DO_NOTHING)
        script = str(folder / "nothing.py")
        mlflow.pyfunc.save_model(
            folder / "nothing", python_model=script, signature=signature(model), pip_requirements=[]
        )
        with (
            served(folder / "model") as ours,
            served(folder / "nothing") as nothing,
            httpx.Client(trust_env=False) as client,
        ):
            seconds = [
                [timed(lambda: ask(client, address, record).raise_for_status(), 1)[0] for address, _ in (ours, nothing)]
                for record in patients[:300].to_dict("records")
            ]
    own, floor = np.median(seconds, axis=0)
    yield _cost("one patient at the endpoint", own, "a do-nothing model with the same signature", floor)


def files() -> Iterator[Row]:
    model, patients = panel()
    many = patients.sample(100_000, replace=True, random_state=0)
    many.index = pd.Index([f"P{number}" for number in range(len(many))], name="patient")
    with TemporaryDirectory() as scratch:
        clinical, expression, output = (Path(scratch, name) for name in ("clinical.csv", "genes.csv", "out.csv"))
        many.iloc[:, :3].to_csv(clinical)

        def predict() -> None:
            table = read_patients(clinical, expression, genes=model.genes)
            write_csv(score_table(model, "1", table), output)

        for layout, genes in {"columns": many.iloc[:, 3:], "rows": many.iloc[:, 3:].T.rename_axis("gene")}.items():
            genes.to_csv(expression)
            own, _ = timed(predict)
            answers = pyarrow.csv.read_csv(output)
            assert answers["risk_score"].null_count == 0
            options = pyarrow.csv.ReadOptions(block_size=2**26 if layout == "rows" else None)
            reading, _ = timed(lambda: [pyarrow.csv.read_csv(path, options) for path in (clinical, expression)])
            writing, _ = timed(lambda: pyarrow.csv.write_csv(answers, output))
            work = f"100,000 patients through predict, genes in {layout}"
            yield _cost(work, own, "pyarrow reading and writing the files", reading + writing)


def load() -> Iterator[Row]:
    model, patients = panel()
    records, expected = (patients.to_dict("records"), score_table(model, "1", patients)["risk_score"].tolist())
    faults = [(model.genes[0], None), (model.genes[1], "high"), ("age", float("inf")), ("stage", "V")]
    memory = []

    def client_turn(first: int) -> list[tuple[int, bool]]:
        outcomes = []
        with httpx.Client(trust_env=False) as client:
            for number in range(first, REQUESTS, CLIENTS):
                row, (field, value) = number % len(records), faults[number // 10 % len(faults)]
                if number % 10:
                    response = ask(client, address, records[row])
                    right = response.is_success and response.json()["predictions"][0]["risk_score"] == expected[row]
                else:
                    response = ask(client, address, records[row] | {field: value})
                    right = response.status_code == 400 and field in response.text
                outcomes.append((response.status_code, right))
                if number % 1000 == 999:
                    memory.append(sum(child.memory_info().rss for child in server.children(recursive=True)) / 2**20)
        return outcomes

    with TemporaryDirectory() as scratch:
        package(model, Path(scratch))
        with served(Path(scratch, "model")) as (address, server), ThreadPoolExecutor(CLIENTS) as clients:
            outcomes = [outcome for turn in clients.map(client_turn, range(CLIENTS)) for outcome in turn]
    wrong, errors = sum(not right for _, right in outcomes), sum(status >= 500 for status, _ in outcomes)
    yield {
        "work": f"{len(outcomes):,} requests from {CLIENTS} clients, a tenth of them bad",
        "wrong": wrong,
        "server_errors": errors,
        "mb_after_1000": memory[0],
        "mb_at_end": memory[-1],
    }


def _cost(work: str, seconds: float, floor: str, floor_seconds: float) -> Row:
    times = {"seconds": seconds, "floor": floor, "floor_seconds": floor_seconds, "times_floor": seconds / floor_seconds}
    return {"work": work, **times}


if __name__ == "__main__":
    main(__doc__, latency, files, load)
