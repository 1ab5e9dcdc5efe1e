import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from prefect.settings import temporary_settings
from support import free_port, ignores_the_report, lungsig, study_of, three_cohorts, wait_until

from lungsig.engine import executors
from lungsig.engine.run import run_study
from lungsig.errors import InputError
from lungsig.registry.results import latest_records
from lungsig.registry.store import Store

distributed = pytest.importorskip("distributed")
cluster = pytest.importorskip("lungsig.flows.cluster")


@pytest.fixture
def dask(tmp_path):
    """A scheduler and two workers, each a process in a folder of its own."""
    address = f"tcp://127.0.0.1:{free_port()}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = {"scheduler": ["scheduler", "--port", address.rpartition(":")[2]]}
    commands |= {name: ["worker", address, "--name", name, "--nthreads", "1", "--no-nanny"] for name in "ab"}
    with ExitStack() as stack:
        processes = {}
        for name, command in commands.items():
            (tmp_path / name).mkdir()
            log = stack.enter_context((tmp_path / f"{name}.log").open("w"))
            settings = {key: value for key, value in os.environ.items() if not key.startswith("PREFECT_")}
            settings["PREFECT_HOME"] = str(tmp_path / name)
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *command, *local], cwd=tmp_path / name, env=settings, stderr=log
            )
            processes[name] = stack.enter_context(process)
            stack.callback(process.kill)
        client = stack.enter_context(distributed.Client(address, timeout=120, set_as_default=False))
        client.wait_for_workers(2, 120)
        yield client, processes


def logged_figures(root):
    (record,) = latest_records(Store(root / "mlruns"))
    return figures(record)


def figures(record):
    return {name: (own.fingerprint, [one.metrics for one in own.evaluations]) for name, own in record.variants.items()}


@ignores_the_report
def test_results_are_the_same_on_workers_of_which_one_is_killed(trained, empty_workspace, dask, tmp_path):
    client, processes = dask
    shutil.copy(trained / "params.yaml", empty_workspace)

    def kill_a_busy_worker():
        workers = client.scheduler_info()["workers"]
        (victim,) = [address for address, about in workers.items() if about["name"] == "a"]
        wait_until(lambda: client.processing()[victim], seconds=120)
        processes["a"].kill()

    with ThreadPoolExecutor() as background:
        killed = background.submit(kill_a_busy_worker)
        outcome = lungsig("-C", empty_workspace, "run", "--dask", client.scheduler.address)
        assert outcome.status == 0, outcome
        killed.result()
    assert logged_figures(empty_workspace) == logged_figures(trained)
    assert (tmp_path / "b.log").read_text().count("Starting Worker plugin lungsig/") == 1
    wait_until(lambda: "Removing Worker plugin lungsig/" in (tmp_path / "b.log").read_text(), seconds=30)

    # Workers on other machines can't reach a server that is on this one's loopback.
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with (
            temporary_settings({"api.url": f"http://127.0.0.1:{held.getsockname()[1]}/api"}),
            cluster.on_cluster(client.scheduler.address) as on_workers,
        ):
            assert list(on_workers("repeating", lambda job, times: job * times, ("x",), [2])) == [("x", "x")]


def test_left_out_cohorts_and_the_grids_pairs_are_fitted_on_workers(prefect_server):
    cohorts = {cohort.name: cohort for cohort in three_cohorts(patients=100, genes=60)}
    # Every selector and every learner has to travel there, and its model back.
    pairs = ["screen-then-lasso", "forest-then-ridge", "lasso-then-boosted", "forward-then-componentwise"]
    pairs += ["elastic-net-then-forest", "elastic-net", "superpc", "pls", "svm", "network"]
    study = study_of("prognosis", *cohorts.values(), train=list(cohorts), variants=["consensus", *pairs], trees=20)
    on_loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **on_loopback) as workers,
        cluster.on_cluster(workers.scheduler_address) as on_workers,
    ):
        record = run_study(study, cohorts, executor=on_workers)
        # Each cohort left out, and the final fit.
        assert workers.workers[0].state.executed_count == len(cohorts) + 1
    assert not record.failed
    assert len(record.variants["forest-then-ridge"].left_out) == len(cohorts)
    assert figures(record) == figures(run_study(study, cohorts))


def test_a_worker_with_other_code_is_refused():
    with pytest.raises(InputError, match="A Dask worker has lungsig"):
        cluster._check_software({"lungsig": "0.0.1+other"})


def test_a_missing_scheduler_is_refused(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as held, pytest.raises(InputError, match="No Dask worker answers"):
        held.bind(("127.0.0.1", 0))
        cluster.on_cluster(f"127.0.0.1:{held.getsockname()[1]}").__enter__()


def test_many_cores_dont_multiply_a_large_matrix(monkeypatch):
    monkeypatch.setattr(executors, "cpu_count", lambda: 64)
    assert executors.folds_at_once(1000) == 64
    assert executors.folds_at_once(5000 * 20_000 * 4) <= 3
    assert executors.folds_at_once(2**40) == 1
