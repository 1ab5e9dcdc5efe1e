"""Calling WEKA, as Debian's `weka` package installs it."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np


def run_weka(task: str, values: np.ndarray, label: np.ndarray, weight: np.ndarray) -> Any:
    """Run a task of `peers/Weka.java`, and parse the JSON that it prints."""
    program = Path(__file__).parent / "peers" / "Weka.java"
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "table.csv"
        np.savetxt(table, np.column_stack([label, weight, values]), "%.17g", ",")
        command = ["java", "-XX:+UseSerialGC", "-cp", "/usr/share/java/weka.jar", program, task, table]
        return json.loads(subprocess.check_output(command))
