"""Each cohort's checks, made once for a version of its data and of the suites, on another core if that is sooner."""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from lungsig.cache import json_digest
from lungsig.processes import start_helper
from lungsig.provenance import software
from lungsig.workspace.cohorts import open_cohorts
from lungsig.workspace.paths import Workspace
from lungsig.workspace.versions import recorded_cohorts, verified_hash

Check = dict[str, Any]

# The processes that are making checks now.
_checkers: list[subprocess.Popen] = []


def checks_of(workspace: Workspace, name: str) -> list[Check]:
    """Return each check's result, with its message for the user, which may name patients."""

    def check() -> list[Check]:
        from lungsig.workspace.validation import validate_cohort

        findings = validate_cohort(workspace, open_cohorts(workspace, [name])[name])
        return [finding.summary() | {"message": str(finding), "minor": finding.minor} for finding in findings]

    for checker in _checkers:
        checker.wait()
    return workspace.cache.json(_key(workspace, name), check)


@contextmanager
def checking_ahead(workspace: Workspace, names: Iterable[str]) -> Iterator[None]:
    """Have another process import Great Expectations and check cohorts, while this one imports the rest.

    Whatever that process fails to check, `checks_of` checks itself, and so meets the error where it can be shown.
    """
    recorded = recorded_cohorts(workspace)
    unchecked = [name for name in names if name in recorded and workspace.cache.get(_key(workspace, name)) is None]
    if not unchecked or "great_expectations" in sys.modules:
        yield
        return
    with start_helper("lungsig.workspace.checking_process", workspace.root, *unchecked) as checker:
        _checkers.append(checker)
        try:
            # Results are kept under the recorded digest, so it reads no data until that is known to match.
            verified_hash(workspace)
            assert checker.stdin
            with suppress(BrokenPipeError):
                os.write(checker.stdin.fileno(), b"\n")
            yield
        finally:
            _checkers.remove(checker)
            checker.kill()


def _key(workspace: Workspace, name: str) -> str:
    suites = {path.name: path.read_bytes().hex() for path in sorted(workspace.expectations.glob("*.yaml"))}
    return json_digest(["checks", software(), name, recorded_cohorts(workspace).get(name), suites])
