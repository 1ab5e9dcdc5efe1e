"""What the stack costs on the real prognosis study, and what a second core gains. Linux only.

LUNGSIG_REAL_DATA names the folder of real cohorts. The ratios are of wall times, so the machine must be idle.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from harness import Row, comparison, main

from lungsig.engine.enrolment import enrol
from lungsig.engine.lineup import chosen_variants
from lungsig.engine.reuse import fit_splits
from lungsig.engine.splitters import make_folds, splits_of
from lungsig.services.orchestration import prefect_server
from lungsig.workspace.cohorts import open_cohorts
from lungsig.workspace.params import plan_studies
from lungsig.workspace.paths import Workspace

PARAMS = "studies: {prognosis: {train: tcga-luad, external: gse50081}}"
EMPTY_FLOW = "import lungsig, prefect; prefect.flow(lambda: None, name='empty')()"
# The same sums as a run, on as many threads, with none of the stack.
STUDY_ALONE = """
import sys
import lungsig

workspace = lungsig.Workspace(sys.argv[1])
lungsig.run_study("prognosis", workspace.cohort("tcga-luad"), workspace.cohort("gse50081"))
"""


def python(*arguments: object, **settings: str) -> float:
    """Return the wall time of a new process."""
    environment, start = os.environ | {"PREFECT_API_URL": ""} | settings, time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


@contextmanager
def real_workspace() -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory() as folder:
        python("-m", "lungsig", "init", folder)
        for name in ("tcga-luad", "gse50081"):
            files = Path(os.environ["LUNGSIG_REAL_DATA"], "cohorts", name).iterdir()
            python(
                "-m", "lungsig", "-C", folder, "add", name, *(f"--{path.name.split('.')[0]}={path}" for path in files)
            )
        Path(folder, "params.yaml").write_text(PARAMS)
        yield Workspace.open(folder)


def stack() -> Iterator[Row]:
    """A first run meets an empty flow that has a new database too."""
    with real_workspace() as workspace:
        home = {
            "PREFECT_HOME": str(workspace.state / "empty-flow"),
            "PREFECT_SERVER_ALLOW_EPHEMERAL_MODE": "true",
            "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "300",
        }
        # The first may compile the kernels.
        alone = min(python("-c", STUDY_ALONE, workspace.root) for _ in range(2))
        run = ("-m", "lungsig", "-C", workspace.root, "run")
        three_flows = 3 * python("-c", EMPTY_FLOW, **home)
        yield comparison("a run, less its study", "3 empty flows", three_flows, python(*run) - alone, study=alone)


def cores() -> Iterator[Row]:
    """Fit every variant on every fold, as Prefect tasks."""
    with real_workspace() as workspace, prefect_server(workspace) as server:
        local = server.flows("executor")
        (study,) = plan_studies(workspace, [], {})
        enrolment = enrol(study, open_cohorts(workspace, study.settings.cohorts))
        study, patients = enrolment.study, enrolment.training
        variants = [variant for variant in chosen_variants(study) if not variant.reason_to_skip(patients)]
        splits = [np.arange(len(patients)), *(rows for rows, _ in splits_of(make_folds(study, patients)))]
        allowed = sorted(os.sched_getaffinity(0))

        def seconds(count: int, rows: list[np.ndarray]) -> tuple[float, float]:
            os.sched_setaffinity(0, allowed[:count])
            wall, cpu = time.perf_counter(), time.process_time()
            with local.on_local_cores(patients.expression.nbytes) as executor:
                fit_splits(study, variants, patients, rows, executor, None)
            os.sched_setaffinity(0, allowed)
            return time.perf_counter() - wall, time.process_time() - cpu

        seconds(1, splits[:1])
        (one, one_cpu), (two, two_cpu) = seconds(1, splits), seconds(2, splits)
        yield comparison("fitting on two cores", "one core", one, two, cpu_ratio=two_cpu / one_cpu)


if __name__ == "__main__":
    main(__doc__, stack, cores)
