"""The child process of `checking_ahead`. Its arguments are a workspace and the cohorts to check.

It begins on them when it is sent a byte.
"""

import gc
import importlib
import os
import sys

from lungsig.processes import end_with_parent
from lungsig.workspace.checking import checks_of
from lungsig.workspace.paths import Workspace


def main(root: str, *names: str) -> None:
    # Nearly all that it makes is Great Expectations' own classes, which last.
    gc.set_threshold(1_000_000)
    importlib.import_module("lungsig.workspace.validation")
    if not os.read(0, 1):
        return
    end_with_parent()
    for name in names:
        checks_of(Workspace.open(root), name)
    # Its parent is waiting, and freeing those classes takes long.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
