"""What a user waits for, in the released version and in this one, on the same cohorts and variants.

Each command is a new process on all cores, and its wall time is taken, so the machine must be idle. Needs git's
history, and LUNGSIG_REAL_DATA for all but `first_run`.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp

import pandas as pd
import yaml
from harness import Row, comparison, main, real_data

RELEASE = "eb6e9c6"
CHECKOUT = Path(__file__).parents[1]
SCRATCH = TemporaryDirectory()
REPEATS = 3

# The release's candidates. Baselines run in any case, and the demo lacks the genes of the published lists.
LISTS = "paper-16 lau-2007 shukla-2017 chen-2007 boutros-2009 bianchi-2007"
VARIANTS = {
    "prognosis": "cox-seeds cox-seeds-clinical forest-seeds forest-seeds-clinical panel",
    "stage": "ifs-xgboost ifs-svm ifs-forest xgboost-10 xgboost-74 lasso panel",
    "recurrence": "clinical-tree naive-bayes forest c45 svm average panel",
    "hybrid": "pnn-logistic pnn-cox",
    "benefit": "bagged-cox forest boosted panel",
}
FIVE_COHORTS = ("tcga-luad", "tcga-lusc", "gse50081", "gse68465", "gse14814")
# The release leaves out patients who have no age, and this version would keep them.
ON_TCGA = ("run", "prognosis", "--train", "tcga-luad", "--where", "age >= 0")
QUICK = (*ON_TCGA, "--quick", "--variant", "panel")


@dataclass(frozen=True)
class Installed:
    """One version's source, and a workspace that it works in."""

    source: Path
    root: Path

    def output(self, *arguments: object, **settings: str) -> str:
        environment = {"PYTHONPATH": str(self.source), "PYTHONDONTWRITEBYTECODE": "", "PREFECT_API_URL": ""}
        command = [sys.executable, "-m", "lungsig", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.root, env=os.environ | environment | settings, capture_output=True)
        if done.returncode:
            raise RuntimeError(f"{arguments} failed: {(done.stderr or done.stdout).decode()}")
        return done.stdout.decode()

    def seconds(self, *arguments: object, **settings: str) -> float:
        start = time.perf_counter()
        self.output(*arguments, **settings)
        return time.perf_counter() - start

    def copy(self) -> "Installed":
        return Installed(self.source, shutil.copytree(self.root, new_folder(), dirs_exist_ok=True))


def new_folder() -> Path:
    return Path(mkdtemp(dir=SCRATCH.name))


def released_source() -> Path:
    folder = Path(SCRATCH.name, RELEASE)
    if not folder.exists():
        folder.mkdir()
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=CHECKOUT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        for package in ("flows", "expectations"):
            shutil.move(folder / package, folder / "src/lungsig")
    return folder / "src"


def both_versions(*cohorts: str) -> list[Installed]:
    """Give the release and this version a workspace each, with these real cohorts."""
    versions = [Installed(source, new_folder()) for source in (released_source(), CHECKOUT / "src")]
    for version in versions:
        version.output("init")
        for name in cohorts:
            files = (real_data() / "cohorts" / name).iterdir()
            version.output("add", name, *(f"--{path.name.split('.')[0]}={path}" for path in files))
    return versions


def race(work: str, versions: list[Installed], seconds: Callable[[Installed], float], repeats: int = REPEATS) -> Row:
    """Let the versions take turns, and compare their median times."""
    turns = [[seconds(version) for version in versions] for _ in range(repeats)]
    then, now = map(median, zip(*turns, strict=True))
    print(f"{work}: {turns}", file=sys.stderr)
    return comparison(work, "the release", then, now)


def agreement(versions: list[Installed]) -> Row:
    """Compare the cross-validated C-index or AUC of every variant that both versions ran."""
    values = []
    for version in versions:
        rows = pd.DataFrame(json.loads(version.output("leaderboard", "--json")))
        rows = rows[(rows["protocol"] == "nested") & rows["metric"].isin(["c_index", "auc"])]
        values.append(rows.set_index(["study", "variant", "metric"])["value"])
    differences = (values[0] - values[1]).dropna().abs()
    return {"figures": len(differences), "largest_difference": differences.max()}


def compiling_run(version: Installed) -> float:
    return version.seconds("run", NUMBA_CACHE_DIR=str(new_folder()))


def first_run() -> Iterator[Row]:
    """No kernel is compiled yet. This version's demo has more patients and variants, so it runs both demos."""
    then, now = both_versions()
    own_demo = now.copy()
    then.output("init", "--demo")
    shutil.copytree(then.root / "data", now.root / "data", dirs_exist_ok=True)
    shutil.copy(then.root / "data.dvc", now.root)
    params = yaml.safe_load((then.root / "params.yaml").read_text())
    for study, names in VARIANTS.items():
        params["demo"][study]["variants"] = names.split()
    (now.root / "params.yaml").write_text(yaml.safe_dump(params, sort_keys=False))

    same_work = race("first run", [then, now], compiling_run, 1)
    yield same_work | agreement([then, now])
    yield comparison("first run, own demo", "the release", same_work["peer_seconds"], compiling_run(own_demo))


def studies() -> Iterator[Row]:
    """The kernels are compiled, and each run is the first in its workspace."""
    empty = both_versions("tcga-luad")
    whole = (*ON_TCGA, *(f"--variant={name}" for name in f"{VARIANTS['prognosis']} {LISTS}".split()))
    for version in empty:
        version.copy().output(*whole, "--quick")
    trained = [version.copy() for version in empty]
    yield race("prognosis study", trained, lambda version: version.seconds(*whole), 1) | agreement(trained)
    yield race("one variant", empty, lambda version: version.copy().seconds(*QUICK))

    yield race("leaderboard", trained, lambda version: version.seconds("leaderboard"))
    yield race("unchanged run", trained, lambda version: version.seconds(*whole))
    files = real_data() / "cohorts/tcga-luad"
    predict = ["predict", "prognosis", "--variant", "panel", "-o", "predictions.csv"]
    predict += ["--clinical", "new.csv", "--expression", files / "expression.tsv.gz"]
    for version in trained:
        pd.read_csv(files / "clinical.csv").dropna(subset=["age", "stage"]).to_csv(
            version.root / "new.csv", index=False
        )
    yield race("predict", trained, lambda version: version.seconds(*predict))


def validate() -> Iterator[Row]:
    yield race("validate", both_versions(*FIVE_COHORTS), lambda version: version.copy().seconds("validate"))


if __name__ == "__main__":
    main(__doc__, first_run, studies, validate)
