import sqlite3
import subprocess
import sys

import pytest
from support import lungsig, wait_until

from lungsig.errors import InputError
from lungsig.workspace import disk


def on_a_full_disk(limit, *arguments):
    """Run a command whose files can't pass `limit` bytes. Without -B, Python would keep cut-off bytecode."""
    resource = pytest.importorskip("resource")
    return subprocess.run(
        [sys.executable, "-B", "-m", "lungsig", *map(str, arguments)],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )


def test_a_full_disk_is_one_line_even_if_the_log_is_full_too(empty_workspace):
    state = empty_workspace / ".lungsig"
    state.mkdir(exist_ok=True)
    (state / "lungsig.log").write_bytes(bytes(20_000))
    outcome = on_a_full_disk(20_000, "-C", empty_workspace, "leaderboard")
    assert outcome.returncode == 1
    (line,) = outcome.stderr.splitlines()
    assert line.startswith(f"Error: Can't write in {state}: File too large. Free some space")


def test_init_on_a_full_disk_loses_nothing_and_can_be_given_again(tmp_path):
    (tmp_path / ".gitignore").write_text("secrets.txt\n")
    assert on_a_full_disk(0, "init", tmp_path).returncode == 1
    assert lungsig("init", tmp_path).status == 0
    assert "studies:" in (tmp_path / "params.yaml").read_text()

    (tmp_path / ".gitignore").write_text("secrets.txt\n")
    assert on_a_full_disk(0, "init", tmp_path).returncode == 1
    assert (tmp_path / ".gitignore").read_text() == "secrets.txt\n"


def test_a_half_made_dvc_folder_still_keeps_its_cache_out_of_git(tmp_path):
    (tmp_path / ".dvc").mkdir()
    assert lungsig("init", tmp_path).status == 0
    assert "/cache" in (tmp_path / ".dvc/.gitignore").read_text()


def test_a_database_that_ran_out_of_room_is_named_behind_a_librarys_error(tmp_path):
    with pytest.raises(InputError, match="disk is full"), disk.blaming_a_full_disk(tmp_path):
        try:
            sqlite3.connect(":memory:").executescript("PRAGMA max_page_count = 1; CREATE TABLE runs (id)")
        except sqlite3.Error as error:
            raise RuntimeError("A library's own words") from error


def test_another_fault_is_not_blamed_on_the_disk(tmp_path):
    with pytest.raises(KeyError), disk.blaming_a_full_disk(tmp_path):
        raise KeyError("gene")


def test_the_log_is_rotated_while_a_writer_holds_it_open(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "LOG_BYTES", 4)
    monkeypatch.setattr(disk, "LOG_CHECK_SECONDS", 0.01)
    log, earlier = tmp_path / "a.log", tmp_path / "a.log.1"
    with log.open("ab", buffering=0) as writer, disk.bounded(log):
        writer.write(b"0123456789")
        wait_until(lambda: earlier.exists() and earlier.read_bytes() == b"6789", seconds=10)
        writer.write(b"new")
    assert log.read_bytes() == b"new"
