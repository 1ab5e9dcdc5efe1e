"""Open a model's folder: an export, or one that was downloaded from MLflow. None of the code in it is run."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

from lungsig.errors import InputError, some
from lungsig.scoring import storage
from lungsig.scoring.checksums import CHECKSUMS, DESCRIPTION, ChecksumError, verify_checksums
from lungsig.scoring.gene_aliases import ALIASES
from lungsig.scoring.model import Model

UNREGISTERED = "unregistered"
FROZEN = "artifacts/frozen"
# Where a model's own files lie: in MLflow's folder for it, in the run's, or in the folder itself.
MODEL_FOLDERS = (FROZEN, f"model/{FROZEN}", ".")
CARD, RMA_REFERENCES, PAGE_TEXT = "model_card.md", "rma", "page_text.json"


@dataclass(frozen=True)
class Description:
    """What an export says of its model's study. `sources` and `at_horizon` are as in `Trained`."""

    study: str
    variant: str
    cohort: str
    endpoint: str
    horizon: float
    at_horizon: bool
    sources: list[str]


@dataclass(frozen=True)
class ModelFolder:
    """`frozen` is where the model's own files lie. Only an export has a `description`."""

    path: Path
    frozen: Path
    model: Model
    version: str
    description: Description | None

    @property
    def name(self) -> str:
        return self.description.variant if self.description else self.path.resolve().name

    @property
    def gene_index(self) -> Path | None:
        return self.frozen / ALIASES if (self.frozen / ALIASES).is_file() else None

    def rma_folder(self, platform: str | None) -> Path:
        """Where the RMA reference of a platform lies, if it has one."""
        known = list(dict.fromkeys([*self.model.cohorts, *self.model.trained_on]))
        if platform is not None and platform not in known:
            raise InputError(
                f"The model in {self.path} has no platform {platform}; it has {some(known, 20)}. For another assay or "
                "laboratory, its makers add a reference cohort and export it again with --platform."
            )
        return self.frozen / RMA_REFERENCES / (platform or "")


def frozen_in(path: Path) -> Path | None:
    # Path's own test raises on a long name.
    if os.path.isfile(path / CHECKSUMS) and os.path.isfile(path / "MLmodel"):  # noqa: PTH113
        return path / FROZEN
    return next((path / inner for inner in MODEL_FOLDERS if os.path.isfile(path / inner / "model.json")), None)  # noqa: PTH113


def open_folder(path: Path) -> ModelFolder:
    """Read a model's JSON and arrays, once an export's checksums have been verified."""
    if (frozen := frozen_in(path)) is None:
        raise InputError(f"{path} holds no model. Name the folder that `lungsig export` wrote, unpacked.")
    try:
        verify_checksums(frozen)
        model = storage.load(frozen)
        version, described = frozen / "version.txt", frozen / DESCRIPTION
        return ModelFolder(
            path,
            frozen,
            model,
            version.read_text(encoding="utf-8") if version.exists() else UNREGISTERED,
            Description(**json.loads(described.read_bytes())) if described.exists() else None,
        )
    except (storage.FormatError, ChecksumError) as error:
        raise InputError(str(error)) from error
    except (OSError, ValueError, LookupError, TypeError, ImportError, AttributeError, EOFError, BadZipFile) as error:
        raise InputError(
            f"The model in {frozen} can't be read ({error}). Copy or export it again, or upgrade lungsig."
        ) from error
