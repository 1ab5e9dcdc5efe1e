"""The child process of `checking_ahead`. Its arguments are a workspace and the cohorts to check."""

import gc
import os
import sys

from lungsig.processes import end_with_parent
from lungsig.workspace.checking import checks_of
from lungsig.workspace.paths import Workspace


def main(root: str, *names: str) -> None:
    end_with_parent()
    # Nearly all that it makes is Great Expectations' own classes, which last.
    gc.set_threshold(1_000_000)
    for name in names:
        checks_of(Workspace.open(root), name)
    # Its parent is waiting, and freeing those classes takes long.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
