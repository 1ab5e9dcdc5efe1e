"""A frozen model as an MLflow model that runs without lungsig."""

import hashlib
import json
import logging
import os
import shutil
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow.pyfunc
import numpy as np
import pandas as pd
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

import lungsig.scoring
from lungsig.cohort.symbols import other_names
from lungsig.engine.model_folder import UNREGISTERED
from lungsig.errors import InputError
from lungsig.intake.clinical_columns import NAMES
from lungsig.registry.check_patients import check_patients, training_time_outputs
from lungsig.registry.store import Store
from lungsig.scoring import storage
from lungsig.scoring.checks import check
from lungsig.scoring.gene_aliases import ALIASES, write_aliases
from lungsig.scoring.model import Model
from lungsig.scoring.predict import CONTEXT
from lungsig.scoring.spellings import bare

FROZEN = "model/artifacts/frozen"
EXAMPLE_REQUEST = "serving_input_example.json"
OUTCOME_WORDS = ("os", "rfs", "dfs", "dfi", "dss", "pfs", "pfi", "time", "event", "status")
REQUIREMENTS = ("mlflow", "numpy", "pandas")
MLFLOW_TYPES = {float: "double", str: "string", bool: "boolean"}


def package(model: Model, folder: Path) -> None:
    """Write the MLflow model to `folder/model`, and beside it the answers that it must reproduce."""
    save_mlflow_model(model, folder / "model", gene_aliases(model))
    patients = check_patients(model)
    expected = training_time_outputs(model, patients).astype(object)
    record = {"patients": patients.to_dict("records"), "answers": expected.where(expected.notna()).to_dict("records")}
    (folder / "probes.json").write_text(json.dumps(record), encoding="utf-8")


def save_mlflow_model(model: Model, folder: Path, aliases: Mapping[str, str], registered: str = UNREGISTERED) -> None:
    # Otherwise a uv.lock in the current folder is copied into the model.
    os.environ.update(MLFLOW_UV_AUTO_DETECT="false", MLFLOW_LOG_UV_FILES="false")
    example = example_patients(model)[:1]
    with tempfile.TemporaryDirectory() as scratch, _without_advice():
        frozen, code = Path(scratch, "frozen"), _copy_scoring(Path(scratch))
        storage.save(model, frozen)
        (frozen / "version.txt").write_text(registered, encoding="utf-8")
        write_aliases(aliases, frozen / ALIASES)
        mlflow.pyfunc.save_model(
            folder,
            # A copy, since MLflow records the path, which may name the user.
            python_model=str(shutil.copy(Path(__file__).with_name("entry.py"), scratch)),
            artifacts={"frozen": str(frozen)},
            code_paths=[str(code)],
            model_config={"package": code.name},
            signature=signature(model),
            pip_requirements=list(_pinned_requirements()),
            metadata={"simulated": model.simulated, "format": storage.FORMAT, "inputs": list(example)},
        )
    (folder / EXAMPLE_REQUEST).write_text(json.dumps({"dataframe_records": example.to_dict("records")}), "utf-8")


@cache
def _pinned_requirements() -> tuple[str, ...]:
    return tuple(f"{name}=={version(name)}" for name in REQUIREMENTS)


@contextmanager
def _without_advice() -> Iterator[None]:
    """Keep MLflow from asking a notebook's user for an input example, and for pip's version."""
    logger = logging.getLogger("mlflow.utils.environment")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*input example was not provided")
            yield
    finally:
        logger.setLevel(level)


def signature(model: Model) -> ModelSignature:
    """Declare the outputs alone. The model checks its own inputs.

    Given their schema, MLflow would refuse integers, drop genes under other names, and repeat every column's name.
    """
    outputs: list[Any] = [ColSpec(MLFLOW_TYPES[kind], name) for name, kind in (model.output.served | CONTEXT).items()]
    return ModelSignature(outputs=Schema(outputs))


def gene_aliases(model: Model, gene_index: Path | None = None) -> dict[str, str]:
    """Give the genes' other names, but for those that could head a clinical column, such as AGE."""
    taken = {*map(bare, model.clinical_columns), *" ".join(NAMES.values()).split(), *OUTCOME_WORDS}
    return {name: gene for name, gene in other_names(model.genes, gene_index).items() if bare(name) not in taken}


def example_patients(model: Model) -> pd.DataFrame:
    """Make up patients of the first platform, with just the columns that it needs. Those with no warning come first."""
    patients = check_patients(model)
    patients = patients[patients["platform"] == patients["platform"].iloc[0]]
    checked = check(model, patients)
    patients = patients.iloc[np.lexsort((checked.warnings != "", checked.problems != ""))]
    if model.platforms:
        platform, genes = model.platforms[0], np.array(model.genes)
        patients = patients.drop(columns=genes[~platform.measured])
        if platform.scale == "counts":
            patients = patients.round(dict.fromkeys(genes, 0)).astype(dict.fromkeys(genes[platform.measured], int))
    # A model without inputs needs a column, or a request would have no rows.
    return patients.drop(columns="platform") if patients.shape[1] > 1 else patients


def read_model(folder: Path) -> Model:
    try:
        return storage.load(folder)
    except storage.FormatError as error:
        raise InputError(str(error)) from error


def load_frozen(store: Store, run_id: str) -> tuple[Model, str]:
    """Return a run's model and its registered version."""
    with store.readable(run_id, FROZEN) as folder:
        return read_model(folder), (folder / "version.txt").read_text(encoding="utf-8")


def verify(store: Store, run_id: str) -> None:
    """Load a run's packaged model as a server would, and check that it answers as it did in training."""
    try:
        record = store.read_json(run_id, "probes.json")
        with store.downloaded(run_id, "model") as folder:
            answers = mlflow.pyfunc.load_model(str(folder)).predict(pd.DataFrame(record["patients"]))
        for name, expected in pd.DataFrame(record["answers"]).items():
            found = answers[name].astype(expected.dtype)
            pd.testing.assert_series_equal(found, expected, rtol=1e-9, atol=1e-12, obj=name)
    except Exception as error:
        raise InputError(
            f"The model of run {run_id} doesn't reproduce its training-time predictions, so the champion is "
            f"unchanged. Train it again with `lungsig run`. ({str(error).strip().splitlines()[0][:200]})"
        ) from error


def _copy_scoring(folder: Path) -> Path:
    """Copy the scoring package under a name made from its source, so that no other version can shadow it."""
    sources = sorted(Path(lungsig.scoring.__file__).parent.glob("*.py"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
    copy = folder / f"lungsig_scoring_{digest}"
    copy.mkdir()
    for path in sources:
        shutil.copyfile(path, copy / path.name)
    return copy
