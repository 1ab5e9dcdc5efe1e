import itertools
import os
from contextlib import suppress
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock
from support import lungsig

from lungsig.cohort.cohort import Cohort
from lungsig.workspace import versions
from lungsig.workspace.cohorts import check_new_name, present_cohorts, store
from lungsig.workspace.journal import Journal
from lungsig.workspace.paths import Workspace


def cohort(name, age=60.0):
    return Cohort(name, pd.DataFrame({"age": [age]}, pd.Index(["p1"], name="patient")))


def contents(journal):
    files = [journal.record, *journal.data.glob("*/*")]
    return {path.relative_to(journal.record.parent).as_posix(): path.read_text() for path in files}


def write(folder):
    folder.mkdir(parents=True)
    (folder / "file").write_text("new")


def die_after(survived, patch):
    """As after a kill, let no later step reach the disk."""
    steps = itertools.count()

    def step(real, *arguments, **options):
        if next(steps) >= survived:
            raise SystemExit
        return real(*arguments, **options)

    for name in ("rename", "replace", "unlink", "mkdir"):
        patch.setattr(os, name, partial(step, getattr(os, name)))


def test_a_change_that_dies_at_any_step_is_whole_or_absent(tmp_path, monkeypatch):
    before = {"record": "old", "data/a/file": "old"}
    after = {"record": "new", "data/a/file": "new", "data/b/file": "new"}
    outcomes = []
    for survived in range(20):
        root = tmp_path / str(survived)
        journal = Journal(root / "journal", root / "data", root / "record")
        (root / "data" / "a").mkdir(parents=True)
        for name, text in before.items():
            (root / name).write_text(text)

        with monkeypatch.context() as patch, suppress(SystemExit):
            die_after(survived, patch)
            with journal.change({"a": write, "b": write}):
                journal.record.write_text("new")
        journal.undo()
        outcomes.append(contents(journal))
    assert all(outcome in (before, after) for outcome in outcomes)
    assert (outcomes[0], outcomes[-1]) == (before, after)


def test_the_next_writer_undoes_a_killed_add(empty_workspace, monkeypatch):
    workspace = Workspace.open(empty_workspace)
    version = store(workspace, [cohort("first")])
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        # Between DVC's record of the files and the record that they were accepted.
        write_record = versions._write
        patch.setattr(versions, "_write", lambda *given: (die_after(0, patch), write_record(*given)))
        store(workspace, [cohort("first", age=70.0), cohort("second")], replace=True)
    assert present_cohorts(workspace) == ["first", "second"]
    check_new_name(workspace, "second", replace=False)
    with workspace.locked():
        assert (present_cohorts(workspace), versions.verified_hash(workspace)) == (["first"], version)


def test_an_emptied_list_of_dvc_locks_does_no_harm(empty_workspace):
    workspace = Workspace.open(empty_workspace)
    store(workspace, [cohort("first")])
    Path(empty_workspace, ".dvc/tmp/rwlock").write_text("")
    assert store(workspace, [cohort("second")]) == versions.verified_hash(workspace)


def test_a_second_writer_is_refused_and_a_reader_is_not(empty_workspace):
    with FileLock(Workspace.open(empty_workspace).state / "write.lock", thread_local=False):
        assert "Another lungsig command is writing" in lungsig("-C", empty_workspace, "run").err
        assert lungsig("-C", empty_workspace, "cohorts").status == 0
