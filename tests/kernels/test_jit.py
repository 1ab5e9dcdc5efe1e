import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lungsig.kernels import jit

HEAD = "from lungsig.kernels.jit import kernel\n"
CALLEE = HEAD + "@kernel\ndef callee():\n    return {}\n"
CALLER = HEAD + "from lungsig.kernels.callee import callee\n@kernel\ndef caller():\n    return callee()\n"
RUN = "from lungsig.kernels.caller import caller; print(caller(), len(caller.stats.cache_hits))"


@pytest.fixture
def kernels(tmp_path):
    """Two kernels in a package that not even root can cache in, because a file is in the way."""
    folder = tmp_path / "lungsig" / "kernels"
    folder.mkdir(parents=True)
    (folder.parent / "__init__.py").touch()
    (folder / "__pycache__").touch()
    shutil.copy(jit.__file__, folder)
    (folder / "callee.py").write_text(CALLEE.format(1))
    (folder / "caller.py").write_text(CALLER)
    return folder


def run(kernels: Path, home: Path):
    """Return the caller's answer, and whether it came from the cache."""
    places = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "NUMBA_CACHE_DIR": ""}
    output = subprocess.check_output([sys.executable, "-c", RUN], cwd=kernels.parents[1], env=os.environ | places)
    return tuple(map(int, output.split()))


def test_a_read_only_install_caches_in_the_home_until_a_callee_changes(kernels, tmp_path):
    assert run(kernels, tmp_path) == (1, False)
    assert run(kernels, tmp_path) == (1, True)
    (kernels / "callee.py").write_text(CALLEE.format(2))
    assert run(kernels, tmp_path) == (2, False)


def test_runs_with_nowhere_to_cache(kernels):
    assert run(kernels, home=kernels / "__pycache__") == (1, False)
