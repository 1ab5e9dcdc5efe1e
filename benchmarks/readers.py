"""Reading simulated cohorts beside pyarrow, and RMA beside Bioconductor's affy (Debian: r-bioc-affy)."""

import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from harness import comparison, main, run_r, timed

from lungsig.cohort.cohort import Cohort
from lungsig.intake.identity import find_same_patients
from lungsig.intake.new_patients import read_patients
from lungsig.intake.reading import read_cohort
from lungsig.workspace.cohort_files import write_cohort

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from source_files import binary_cdf, binary_cel, intensities, probe_sets

pa.set_cpu_count(1)


def simulated(folder, patients, genes):
    """Write a clinical table, and return its path and log2 values of shape (patients, genes)."""
    rng = np.random.default_rng(0)
    index = pd.Index([f"P{number:06d}" for number in range(patients)], name="patient")
    clinical = {
        "os_days": rng.integers(1, 4_000, patients),
        "os_event": rng.integers(2, size=patients),
        "age": rng.integers(40, 90, patients),
        "sex": rng.choice(["Male", "Female"], patients),
        "stage": rng.choice(["Stage IA", "Stage IIB", "Stage IIIA"], patients),
    }
    pd.DataFrame(clinical, index).to_csv(folder / "clinical.csv")
    values = rng.normal(8, 2, (patients, genes)).round(4)
    return folder / "clinical.csv", pd.DataFrame(values, index, [f"G{number}" for number in range(genes)])


def saved(values, path):
    with pa.output_stream(path) as stream:
        pa.csv.write_csv(pa.Table.from_pandas(values.reset_index()), stream, pa.csv.WriteOptions(quoting_style="none"))
    return path


def pyarrow_seconds(*paths):
    """Its time with default blocks or with large ones, which suit wide tables: whichever is less."""
    settings = [pa.csv.ReadOptions(block_size=size) for size in (2**20, 2**27)]
    return min(timed(lambda use=use: [pa.csv.read_csv(path, use) for path in paths])[0] for use in settings)


def add():
    """All of `add` but start-up and DVC: read, take the digest, and write."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        clinical, values = simulated(folder, 500, 20_000)

        def added(path):
            cohort = read_cohort("x", clinical, path)
            write_cohort(cohort, Path(tempfile.mkdtemp(dir=folder), cohort.digest))

        for name, table in (
            ("genes in rows.csv", values.T),
            ("genes in columns.csv", values),
            ("genes in rows.csv.gz", values.T),
        ):
            path = saved(table, folder / name)
            seconds, _ = timed(lambda path=path: added(path))
            yield comparison(f"add 500 x 20,000, {name}", "pyarrow", pyarrow_seconds(path), seconds)


def predict():
    with tempfile.TemporaryDirectory() as scratch:
        clinical, values = simulated(Path(scratch), 100_000, 50)
        for name, table in (("genes in columns", values), ("genes in rows", values.T)):
            path = saved(table, Path(scratch, "values.csv"))
            seconds, _ = timed(lambda path=path: read_patients(clinical, path, genes=list(values.columns)))
            yield comparison(f"read 100,000 x 50, {name}", "pyarrow", pyarrow_seconds(clinical, path), seconds)


def measured(work, who):
    seconds, _ = timed(work, repeats=1)
    return seconds, resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def alone(work, who=resource.RUSAGE_SELF):
    """Do `work` in a new process. Return its time, and the peak gigabytes of that process or of its children."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as process:
        return process.submit(measured, work, who).result()


def save_both_ways(folder, patients, genes):
    _, values = simulated(folder, patients, genes)
    saved(values.T, folder / "rows")
    saved(values, folder / "columns")


def read_with_pyarrow(path, block_size):
    pa.csv.read_csv(path, pa.csv.ReadOptions(block_size=block_size))


def large():
    """All of a large table for `add`, and 50 of its genes for `predict`."""
    panel = [f"G{number}" for number in range(0, 20_000, 400)]
    for patients, genes in ((5_000, 20_000), (500, 60_000)):
        with tempfile.TemporaryDirectory() as scratch:
            # A child starts with its parent's peak, so this case comes first and holds no table itself.
            alone(partial(save_both_ways, Path(scratch), patients, genes))
            for layout in ("rows", "columns"):
                paths = Path(scratch, "clinical.csv"), Path(scratch, layout)
                peer, peer_gb = min(alone(partial(read_with_pyarrow, paths[1], size)) for size in (2**24, 2**27, 2**30))
                for command, read in {
                    "add": partial(read_cohort, "x", *paths),
                    "predict": partial(read_patients, *paths, genes=panel),
                }.items():
                    seconds, gb = alone(read)
                    work = f"read {patients:,} x {genes:,} for {command}, genes in {layout}"
                    yield comparison(work, "pyarrow", peer, seconds, peer_peak_gb=peer_gb, peak_gb=gb)


def same_patients():
    with tempfile.TemporaryDirectory() as scratch:
        _, values = simulated(Path(scratch), 1_000, 20_000)
    cohort = Cohort("x", values[[]], values.astype(np.float32), "log2")
    yield {"work": "same patients, 1,000 x 20,000", "seconds": timed(lambda: find_same_patients([cohort]))[0]}


def arrays(folder, count, side, distinct):
    """Write CEL files, all links past the first `distinct`. Return the clinical table and the CDF."""
    sets = probe_sets(side, probes=11)
    (folder / "toy.cdf").write_bytes(binary_cdf(sets, side))
    np.savetxt(folder / "cells.txt", list(sets.values()), "%d")
    names = [f"GSM{number:03d}" for number in range(count)]
    for name, values in zip(names, intensities(distinct, side * side), strict=False):
        (folder / f"{name}.CEL").write_bytes(binary_cel(values))
    for number in range(distinct, count):
        (folder / f"{names[number]}.CEL").hardlink_to(folder / f"{names[number % distinct]}.CEL")
    (folder / "clinical.csv").write_text("\n".join(["patient", *names]))
    return folder / "clinical.csv", folder / "toy.cdf"


def rma():
    """100 arrays of the HG-U133A's size."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        clinical, cdf = arrays(folder, 100, 712, distinct=100)
        seconds, cohort = timed(lambda: read_cohort("x", clinical, folder, cdf=cdf), repeats=2)
        peer = run_r("rma.R", folder)["seconds"]
        gap = np.abs(np.fromfile(folder / "affy.bin").reshape(100, -1) - cohort.expression.to_numpy()).max()
    yield comparison("RMA, 100 arrays of 712 x 712", "affy::justRMA", peer, seconds, largest_difference=float(gap))


def rma_memory():
    """`lungsig add` on 500 arrays of the HG-U133 Plus 2's size."""
    with tempfile.TemporaryDirectory() as scratch:
        clinical, cdf = arrays(Path(scratch), 500, 1164, distinct=10)
        lungsig = [sys.executable, "-m", "lungsig", "-C", f"{scratch}/workspace"]
        subprocess.run([*lungsig, "init", lungsig[-1]], check=True, capture_output=True)
        command = [*lungsig, "add", "x", "--clinical", clinical, "--expression", scratch, "--cdf", cdf]
        add_arrays = partial(subprocess.run, command, check=True, capture_output=True)
        seconds, peak = alone(add_arrays, resource.RUSAGE_CHILDREN)
    yield {"work": "add 500 arrays of 1164 x 1164", "seconds": seconds, "peak_gb": peak}


if __name__ == "__main__":
    main(__doc__, large, add, predict, same_patients, rma_memory, rma)
