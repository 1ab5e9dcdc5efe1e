"""What many tests do: run a command, start a server, make a small study."""

import io
import json
import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import replace
from typing import NamedTuple

import httpx
import pytest

from lungsig import read_cohort
from lungsig.cli.main import main
from lungsig.cohort.simulate import Design, simulate
from lungsig.engine.enrolment import enrol
from lungsig.engine.executors import in_sequence
from lungsig.engine.experiment import Experiment
from lungsig.engine.lineup import chosen_variants
from lungsig.engine.origins import Origins
from lungsig.engine.run import run_study
from lungsig.engine.training import train_variants
from lungsig.papers.kinds import KINDS

SMALL_PARAMS = """
studies:
  prognosis:
    variants: [cox-seeds-clinical]
demo:
  prognosis: {train: demo-rnaseq, external: demo-array, repeats: 1, candidates: 20, max_genes: 8, random_sets: 50}
"""


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self
        return json.loads(self.out)


def lungsig(*arguments):
    """Run a command in this process."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            return Outcome(stop.code, out.getvalue(), err.getvalue())


@contextmanager
def blank_reports():
    """Leave out the report's chapters and the runs' plots, which take most of a run's time.

    This hides no fault from a test that doesn't read them, since a command only warns if it can't draw.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("lungsig.report.chapter.begin_chapter", lambda subject, knowledge: lambda: ("", "", "", {}))
        patch.setattr("lungsig.flows.training.run_plots_ahead", lambda record: lambda *part: None)
        patch.setattr("lungsig.report.studio.MOST_HELPERS", 0)
        yield


# For a test that asserts nothing about the report or the runs' plots, not even that they exist.
ignores_the_report = pytest.mark.usefixtures("unread_report")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)


@contextmanager
def serving(command, health_url, **options):
    """Run a server, with its children, for the length of the block."""
    process = subprocess.Popen(command, start_new_session=True, **options)

    def answers():
        assert process.poll() is None, f"{command} stopped"
        with suppress(httpx.TransportError):
            return client.get(health_url).status_code == 200

    try:
        # One client, since making one takes far longer than asking.
        with httpx.Client(trust_env=False) as client:
            wait_until(answers)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def study_of(kind, *cohorts, **settings):
    """Make a quick study, by default training on the first cohort."""
    defaults = {"train": [cohorts[0].name], "repeats": 1, "random_sets": 0}
    return KINDS[kind](kind, KINDS[kind].settings_type(**defaults | settings))


def enrolled(kind, *cohorts, **settings):
    return enrol(study_of(kind, *cohorts, **settings), {cohort.name: cohort for cohort in cohorts})


def studied(kind, *cohorts, **settings):
    """Run a study without the workspace, Prefect or MLflow."""
    return run_study(study_of(kind, *cohorts, **settings), {cohort.name: cohort for cohort in cohorts})


def out_of_fold(enrolment, folds):
    """Give each finished variant's out-of-fold predictions, on folds that are fixed whatever the outcomes."""
    variants = {variant.name: variant for variant in chosen_variants(enrolment.study)}
    records = train_variants(Experiment(enrolment, variants, None, folds, in_sequence, None, Origins({})))
    return {name: record.out_of_fold[0] for name, record in records.items() if record.finished and name != "substage"}


def simulated(name="sim", seed=0, **design):
    return simulate(name, Design(**{"patients": 300, "genes": 200, "module_size": 20} | design), seed).cohort


def resected(name="sim", seed=0, **design):
    """A simulated cohort without stage IV, all of whom could have had adjuvant chemotherapy."""
    cohort = simulated(name, seed, **design)
    return replace(cohort, clinical=cohort.clinical.replace({"stage": {"IV": "III"}, "substage": {"IV": "IIIB"}}))


def edited(cohort, **columns):
    """Return the cohort with clinical columns set to values, or to functions of the table."""
    return replace(cohort, clinical=cohort.clinical.assign(**columns))


def raw_table(cohort):
    """Return a row per patient, as `predict` and the endpoint get them."""
    return cohort.clinical.join(cohort.expression.astype(float))


def write_cohort_files(cohort, folder):
    """Write a cohort as a user's files, and return the options that name them."""
    cohort.clinical.drop(columns="substage").to_csv(folder / "clinical.csv")
    cohort.expression.T.rename_axis("gene").to_csv(folder / "expression.tsv", sep="\t")
    return ["--clinical", folder / "clinical.csv", "--expression", folder / "expression.tsv"]


def with_genes(cohort, columns):
    """Return the cohort with only the genes at these positions."""
    return replace(cohort, expression=cohort.expression.iloc[:, columns])


def three_cohorts(**design):
    """RNA-seq of 200 genes, and two arrays of 100 and 67 of them."""
    return [
        simulated("a", **design),
        with_genes(simulated("b", seed=1, assay="array", **design), slice(None, None, 2)),
        with_genes(simulated("c", seed=2, assay="array", **design), slice(None, None, 3)),
    ]


def real_cohort(real_data, name):
    folder = real_data / "cohorts" / name
    annotation = folder / "annotation.tsv"
    files = folder / "clinical.csv", folder / "expression.tsv.gz", annotation if annotation.exists() else None
    return read_cohort(name, *files)
