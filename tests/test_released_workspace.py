"""A workspace that the first release made, by running that release from git's history, opens whole."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from support import blank_reports, lungsig, simulated, write_cohort_files

import lungsig as library

RELEASE = "eb6e9c6"
PARAMS = """
studies:
  prognosis: {train: first, external: second, variants: panel, repeats: 1, folds: 3, random_sets: 0}
"""
# One process for all the commands, since each would otherwise import the whole stack again.
SCRIPT = """
import contextlib, json, sys
from lungsig.cli.main import main
for output, arguments in json.loads(sys.argv[1]):
    with open(output, "w") as file, contextlib.redirect_stdout(file):
        try:
            main(arguments)
        except SystemExit as stop:
            assert not stop.code, arguments
"""
QUERIES = {
    "cohorts": ["cohorts", "--json"],
    "leaderboard": ["leaderboard", "--json"],
    "signature": ["signature", "prognosis", "--json"],
    "history": ["history", "prognosis", "--json"],
}


@pytest.fixture(scope="module")
def released(tmp_path_factory, prefect_server):
    """Give the folder with the workspace and what the release printed, and the options that name some patients."""
    folder = tmp_path_factory.mktemp("released")
    archive = subprocess.run(["git", "archive", RELEASE], cwd=Path(__file__).parents[1], capture_output=True)
    if archive.returncode:
        pytest.skip(f"This checkout's history doesn't reach {RELEASE}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as source:
        source.extractall(folder / "code", filter="data")
    for package in ("flows", "expectations"):
        shutil.move(folder / "code" / package, folder / "code/src/lungsig")

    root, files = folder / "study", {}
    root.mkdir()
    (root / "params.yaml").write_text(PARAMS)
    for seed, name in enumerate(["first", "second"]):
        (folder / name).mkdir()
        cohort = simulated(name, seed, hazard_ratio=2.2, assay=["rnaseq", "array"][seed])
        files[name] = write_cohort_files(cohort, folder / name)
    commands = {
        "init": ["init"],
        **{f"add-{name}": ["add", name, *options] for name, options in files.items()},
        "run": ["run"],
        "predict": ["predict", "prognosis", *files["first"], "-o", folder / "then.csv"],
        "promote": ["promote", "prognosis", "--variant", "clinical", "--reason", "No RNA"],
        **QUERIES,
    }
    jobs = [(str(folder / f"{name}.txt"), list(map(str, ["-C", root, *words]))) for name, words in commands.items()]
    environment = os.environ | {"PYTHONPATH": str(folder / "code/src")}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, json.dumps(jobs)], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert all("format" not in json.loads(path.read_text()) for path in root.rglob("results.json"))
    return folder, files["first"]


@pytest.mark.parametrize("query", QUERIES)
def test_it_lists_what_it_did(released, query):
    folder, _ = released
    assert lungsig("-C", folder / "study", *QUERIES[query]).json == json.loads((folder / f"{query}.txt").read_text())


def test_it_reports_rolls_back_predicts_the_same_and_trains_again(released, tmp_path):
    folder, patients = released
    root = shutil.copytree(folder / "study", tmp_path / "copy")
    assert lungsig("-C", root, "report").status == 0
    assert "Nadeau and Bengio" in (root / "reports/manuscript/prognosis/methods.txt").read_text("utf-8")
    with blank_reports():
        assert "(panel on first)" in lungsig("-C", root, "rollback", "prognosis").out
    assert lungsig("-C", root, "predict", "prognosis", *patients, "-o", tmp_path / "now.csv", "--report").status == 0
    then = pd.read_csv(folder / "then.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "now.csv")[then.columns], then)
    assert lungsig("-C", root, "export", "prognosis", "-o", tmp_path / "model").status == 0
    assert lungsig("predict", "--model", tmp_path / "model", *patients, "-o", tmp_path / "away.csv").status == 0
    assert (tmp_path / "away.csv").read_bytes() == (tmp_path / "now.csv").read_bytes()
    assert library.Workspace(root).result("prognosis").verdict.finding == "gain"
    assert "The predictions match" in lungsig("-C", root, "reproduce", "prognosis").out
    with blank_reports():
        assert "@champion is version 3 (panel on first)" in lungsig("-C", root, "run").out
