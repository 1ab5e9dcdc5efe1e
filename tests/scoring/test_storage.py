"""What a release stored must open in every later one."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from lungsig.errors import InputError
from lungsig.scoring import storage
from lungsig.scoring.predict import predict
from lungsig.workspace import cohort_files

REFERENCES = Path(__file__).parents[1] / "references"
MODELS, COHORTS = (sorted(REFERENCES.glob(f"{kind}-format-*/*")) for kind in ("model", "cohort"))


def test_every_format_has_a_committed_example():
    assert {path.parent.name for path in MODELS} == {f"model-format-{n + 1}" for n in range(storage.FORMAT)}
    assert {path.parent.name for path in COHORTS} == {f"cohort-format-{n + 1}" for n in range(cohort_files.FORMAT)}


@pytest.mark.parametrize("folder", MODELS, ids=lambda path: path.name)
def test_a_stored_model_answers_as_it_did(folder):
    expected = json.loads((folder / "expected.json").read_text())
    found = predict(storage.load(folder), pd.DataFrame(expected["patients"]), "1")
    for name, values in expected["answers"].items():
        assert found[name].tolist() == pytest.approx(values, nan_ok=True)


@pytest.mark.parametrize("folder", COHORTS, ids=lambda path: path.parent.name)
def test_a_stored_cohort_keeps_the_digest_that_it_is_named_after(folder):
    assert cohort_files.read_stored_cohort(folder).digest == folder.name


@pytest.mark.parametrize(
    ("folder", "name", "load", "error"),
    [
        (MODELS[-1], "model.json", storage.load, storage.FormatError),
        (COHORTS[-1], "cohort.json", cohort_files.read_stored_cohort, InputError),
    ],
)
def test_a_newer_format_is_refused(folder, name, load, error, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / name).write_text(json.dumps(json.loads((copy / name).read_text()) | {"format": 99}))
    with pytest.raises(error, match="Upgrade lungsig"):
        load(copy)
