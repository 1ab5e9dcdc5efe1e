"""Running again: what is reused, what is decided afresh, and what a killed run left behind."""

import json
import os
import subprocess
import sys
from pathlib import Path

from prefect.client.orchestration import get_client
from prefect.states import Running
from support import ignores_the_report, lungsig

from lungsig.registry.aliases import champion, versions
from lungsig.registry.store import Store
from lungsig.workspace import unchanged
from lungsig.workspace.paths import Workspace
from lungsig.workspace.unchanged import recall, remember, stamps_of

LIST_IMPORTS = """
import atexit, sys
atexit.register(lambda: print("imported:", *{name.partition(".")[0] for name in sys.modules}))
from lungsig.cli.main import main
main()
"""


def counts(root):
    store = Store(root / "mlruns")
    return len(store.study_runs("prognosis")), len(versions(store, "prognosis"))


def test_an_unchanged_run_prints_its_results_without_learners_runs_or_versions(workspace):
    command = [sys.executable, "-c", LIST_IMPORTS, "-C", workspace, "run"]
    printed, _, imported = subprocess.check_output(command, text=True).partition("imported:")
    assert "cox-seeds-clinical *" in printed
    assert "@champion is version 1" in printed
    assert counts(workspace) == (1, 1)
    assert {"great_expectations", "numba", "sklearn", "dvc"} & set(imported.split()) == {"dvc"}


def in_a_new_process(root, *arguments):
    """Return what a command printed, and which heavy libraries it imported."""
    command = [sys.executable, "-c", LIST_IMPORTS, "-C", root, *arguments]
    printed, _, imported = subprocess.check_output(command, text=True).partition("imported:")
    return printed, {"prefect", "mlflow", "dvc", "numpy"} & set(imported.split())


def test_the_same_answers_come_without_the_stack_until_a_file_changes(workspace):
    shown = {words: lungsig("-C", workspace, *words).out for words in [("leaderboard",), ("leaderboard", "--json")]}
    shown["run",] = lungsig("-C", workspace, "run").out
    for words, printed in shown.items():
        assert in_a_new_process(workspace, *words) == (printed, set())

    (workspace / "reports/report.html").unlink()
    assert lungsig("-C", workspace, "run").out == shown["run",]
    assert (workspace / "reports/report.html").exists()

    lungsig("-C", workspace, "promote", "prognosis", "--variant", "clinical", "--reason", "A trial.")
    for words, said in (["leaderboard"], "cox-seeds-clinical"), (["history", "prognosis"], "A trial."):
        printed, imported = in_a_new_process(workspace, *words)
        assert (said in printed, "cox-seeds-clinical *" in printed, imported) == (True, False, set())


def test_any_change_to_what_a_run_read_or_wrote_ends_its_standing(workspace):
    paths, question = Workspace.open(workspace), ["run", [], {}]
    lungsig("-C", workspace, "run")
    assert recall(paths, question) and not recall(paths, ["run", [], {"seed": 1}])
    stamps, _ = json.loads(paths.cache.get(unchanged._key(paths, question)))
    watched = ["params.yaml", "data.dvc", "data/*/clinical.csv", "expectations/*.yaml", "mlruns/mlflow.db"]
    for pattern in [*watched, "mlruns/**/arrays.npz", "mlruns/**/results.json", "reports/metrics.json"]:
        remember(paths, question, "stands", stamps_of(map(Path, stamps)))
        assert recall(paths, question) == "stands"
        # The same size and time of modification, as after an edit that a copy has brought in.
        before = (path := next(workspace.glob(pattern))).stat()
        path.write_bytes(path.read_bytes()[::-1])
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert recall(paths, question) is None, pattern


@ignores_the_report
def test_a_changed_threshold_is_judged_on_the_same_fits(workspace, capfd):
    with (workspace / "params.yaml").open("a") as file:
        file.write("gate: {min_gain: 0.5}\n")
    outcome = lungsig("-C", workspace, "run")
    assert "is the challenger" in outcome.out
    assert "reusing 18 of 18 fits" in capfd.readouterr().err


def test_a_changed_suite_is_checked(workspace):
    (workspace / "expectations" / "cohort.yaml").write_text(
        "expectations: [{type: expect_column_values_to_be_between, kwargs: {column: patients, max_value: 3}}]"
    )
    outcome = lungsig("-C", workspace, "run")
    assert (outcome.status, "Validation failed" in outcome.err) == (1, True)


@ignores_the_report
def test_a_champion_set_by_hand_stays_through_the_next_run(workspace):
    lungsig("-C", workspace, "promote", "prognosis", "--variant", "clinical", "--reason", "A trial.")
    assert "was replaced by hand" in lungsig("-C", workspace, "run").out
    assert champion(Store(workspace / "mlruns"), "prognosis").tags["variant"] == "clinical"
    assert counts(workspace) == (2, 2)


@ignores_the_report
def test_settings_edited_midway_count_from_the_next_run(workspace, monkeypatch):
    from lungsig.flows import main_job

    params, validate = workspace / "params.yaml", main_job.validate
    before = params.read_text() + "gate: {min_gain: 0.02}\n"
    params.write_text(before)

    def edit_then_validate(*arguments):
        params.write_text(before.replace("0.02", "0.5"))
        return validate(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(main_job, "validate", edit_then_validate)
        assert "passes every check" in lungsig("-C", workspace, "run").out
    assert "is the challenger" in lungsig("-C", workspace, "run").out


def test_runs_left_open_are_marked_but_not_another_workspaces(workspace):
    from lungsig.flows.main_job import run

    store = Store(workspace / "mlruns")
    left = store.client.create_run(store.experiment("prognosis"), tags={"workspace": "before a move"})
    with get_client(sync_client=True) as client:
        ours, theirs = (
            client.create_flow_run(run, tags=[f"writes:{identity}"], state=Running())
            for identity in (Workspace.open(workspace).identity, "another")
        )
        assert lungsig("-C", workspace, "run").status == 0
        assert [client.read_flow_run(one.id).state_name for one in (ours, theirs)] == ["Crashed", "Running"]
    assert store.client.get_run(left.info.run_id).info.status == "KILLED"
