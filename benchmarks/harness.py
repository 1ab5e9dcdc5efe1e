"""What the benchmarks share: timing, waiting for a server, calling R, and printing rows as a table or as JSON."""

import argparse
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import Any

import httpx
import numpy as np
from rich.console import Console
from rich.table import Table
from threadpoolctl import threadpool_limits

Row = dict[str, Any]
PEERS = Path(__file__).parent / "peers"
RESULTS = Path(__file__).parent / "results"


def timed(work: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """Return the best wall time of `work` in seconds, and its result. The best of several leaves out compiling."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(address: str, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    with httpx.Client(trust_env=False, timeout=seconds) as client:
        while time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                client.get(address)
                return
            time.sleep(0.05)
    raise TimeoutError(f"{address} never answered.")


def run_r(script: str, *arguments: object) -> Any:
    """Run a script in `benchmarks/peers` on one thread, and parse the JSON that it prints."""
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "RF_CORES": "1", "MC_CORES": "1"}
    command = ["Rscript", str(PEERS / script), *map(str, arguments)]
    return json.loads(subprocess.check_output(command, env=os.environ | one_thread))


def in_r(work: str, y: np.ndarray, script: str = "cox.R", **arrays: np.ndarray) -> tuple[float, np.ndarray]:
    """Hand arrays to one of a script's functions, and return its time and its answer."""
    arrays |= {"time": y["time"], "event": y["event"]}
    with TemporaryDirectory() as folder:
        for name, array in arrays.items():
            np.ascontiguousarray(array.T, np.float64).tofile(Path(folder, name))
        Path(folder, "shapes.json").write_text(json.dumps({name: array.shape for name, array in arrays.items()}))
        result = run_r("run.R", PEERS / script, work, folder)
    return result["seconds"], np.array(result["answer"], float)


def forest_in_r(
    X: np.ndarray, y: np.ndarray, training: int, trees: int, peer: str = "randomForestSRC", importance: bool = False
) -> Any:
    """Fit a survival forest on the first `training` rows. It predicts for any others."""
    with NamedTemporaryFile() as file:
        np.vstack([y[y.dtype.names[1]], y["event"], X.T]).tofile(file.name)
        return run_r("forest.R", peer, file.name, training, X.shape[1], trees, importance)


def real_data() -> Path:
    if not (folder := Path(os.environ.get("LUNGSIG_REAL_DATA", ""))).joinpath("cohorts").is_dir():
        sys.exit("This case needs LUNGSIG_REAL_DATA to name a folder of real cohorts.")
    return folder.resolve()


@cache
def real_cohort(name: str) -> Any:
    import lungsig

    folder = real_data() / "cohorts" / name
    return lungsig.read_cohort(name, **{file.name.split(".")[0]: file for file in folder.iterdir()})


def cpu_seconds(work):
    """The least CPU time of five runs, which other programs disturb less than they do wall time."""
    seconds = []
    for _ in range(5):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return min(seconds)


def comparison(work: str, peer: str, peer_seconds: float, seconds: float, **agreement: Any) -> Row:
    times = {"peer_seconds": peer_seconds, "seconds": seconds, "ratio": peer_seconds / seconds}
    return {"work": work, "peer": peer, **times, **agreement}


def as_json(rows: Any) -> str:
    return json.dumps(rows, indent=1, default=lambda value: value.item())


def save(rows_by_case: dict[str, list[Row]]) -> None:
    """Replace these cases' rows in the running script's results, from which `page.py` writes the manual's page."""
    file = RESULTS / Path(sys.argv[0]).with_suffix(".json").name
    RESULTS.mkdir(exist_ok=True)
    earlier = json.loads(file.read_text()) if file.exists() else {}
    file.write_text(as_json(earlier | rows_by_case) + "\n")


def named(name: str, case: Any) -> Callable[[], Iterable[Row]]:
    case.__name__ = name
    return case


def main(description: str | None, *cases: Callable[[], Iterable[Row]]) -> None:
    """Run the cases named on the command line, or all, on one thread."""
    by_name = {case.__name__: case for case in cases}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("cases", nargs="*", help=f"any of: {', '.join(by_name)}")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--save", action="store_true", help="keep the rows for the manual's page")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(by_name):
        parser.error(f"unknown cases: {', '.join(unknown)}")
    with threadpool_limits(1):
        rows_by_case = {name: list(by_name[name]()) for name in options.cases or by_name}
    if options.save:
        save(rows_by_case)
    rows = [row for case in rows_by_case.values() for row in case]
    if options.json:
        print(as_json(rows))
        return
    columns = list(dict.fromkeys(key for row in rows for key in row))
    table = Table(*columns)
    for row in rows:
        cells = (row.get(column, "") for column in columns)
        table.add_row(*(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells))
    Console(width=200).print(table)
