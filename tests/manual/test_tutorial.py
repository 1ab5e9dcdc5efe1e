"""Follow the tutorial from its Markdown, and then run the manual's Python blocks in the folder where it ends."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, chdir
from pathlib import Path

import mlflow
import pytest
from manual_pages import ROOT, blocks, code_in, commands, lungsig_arguments, pages_with
from support import free_port, ignores_the_report, lungsig, serving

INSTALLING = {"uv sync", "source .venv/bin/activate"}
TUTORIAL_PORT = "5001"
NUMBER = r"(?<![\w.])([-+]?\d+\.\d+)"


class Terminal:
    """Runs commands as a reader would. lungsig's run in this process, which has its libraries loaded."""

    def __init__(self, servers):
        self.servers, self.port = servers, str(free_port())

    def run(self, command):
        """Return the exit status, and what was printed."""
        command = command.replace(TUTORIAL_PORT, self.port)
        arguments = lungsig_arguments(command)
        if command in INSTALLING:
            return 0, ""
        if command.startswith("cd "):
            os.chdir(command.removeprefix("cd "))
            return 0, ""
        if arguments and arguments[0] == "serve":
            server = serving([sys.executable, "-m", "lungsig", *arguments], f"http://127.0.0.1:{self.port}/ping")
            self.servers.enter_context(server)
            return 0, ""
        if arguments:
            outcome = lungsig(*arguments)
            return outcome.status, outcome.out + outcome.err
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        environment = os.environ | {"PATH": path, "no_proxy": "127.0.0.1"}
        done = subprocess.run(command, shell=True, capture_output=True, text=True, env=environment)
        return done.returncode, done.stdout + done.stderr


def shows(printed, promised):
    """Whether each promised line was printed, in order. `...` is anything, and a decimal may be off by rounding."""
    printed = " ".join(printed.split())
    for fragment in filter(str.strip, re.split(r"\.\.\.|\n", promised)):
        parts = re.split(NUMBER, " ".join(fragment.split()))
        numbers = pytest.approx([float(number) for number in parts[1::2]], abs=0.002)
        matches = re.finditer(NUMBER.join(map(re.escape, parts[::2])), printed)
        match = next((match for match in matches if [float(number) for number in match.groups()] == numbers), None)
        if match is None:
            return False
        printed = printed[match.end() :]
    return True


def test_other_words_numbers_or_order_are_noticed():
    printed = "panel   0.6764 (+0.063)\nclinical 0.613"
    assert shows(printed, "panel 0.676 ...\nclinical")
    assert not any(shows(printed, promised) for promised in ["lasso 0.676", "panel 0.686", "clinical\npanel"])


def follow(page, terminal):
    """Run each shell block. A text block is a part of what the one before it prints."""
    found = blocks(page)
    for block, following in zip(found, [*found[1:], found[0]], strict=True):
        if block.language == "sh":
            promised = following.code if following.language == "text" else ""
            statuses, outputs = zip(*map(terminal.run, commands(block.code)), strict=True)
            printed = "\n".join(outputs)
            assert max(statuses) == (1 if promised.startswith("Error:") else 0), f"{block.code}\n{printed}"
            assert shows(printed, promised), f"{block.code}\nThe page has:\n{promised}\nIt printed:\n{printed}"


@ignores_the_report
@pytest.mark.skipif(not shutil.which("curl"), reason="The tutorial needs curl")
def test_the_tutorial_and_the_python_blocks_run_as_written(tmp_path, prefect_server):
    clone = tmp_path / "clone"
    shutil.copytree(ROOT / "examples", clone / "examples")
    with chdir(clone), ExitStack() as cleanup:
        follow(ROOT / "docs/tutorial.md", Terminal(cleanup))
        # One page points MLflow at the current folder, for the whole process.
        cleanup.callback(mlflow.set_tracking_uri, None)
        for page in pages_with("python"):
            namespace = {"__name__": page.stem}
            for code in code_in(page, "python"):
                exec(compile(code, f"a block of {page.name}", "exec"), namespace)
