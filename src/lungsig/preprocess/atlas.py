"""The consensus score that lungsig ships, as the first step of a variant."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from lungsig.cohort.patients import Patients
from lungsig.cohort.symbols import positions_among
from lungsig.preprocess.assay import Assay, read_assay
from lungsig.preprocess.calibration import NotScorableError
from lungsig.preprocess.consensus import ScoreInputs, cross_fitted, inner_folds, without_each_fold
from lungsig.preprocess.versions import faithful_version
from lungsig.scoring.full_score import LOADING_STEPS, FullScore
from lungsig.stats.programmes import Block, read_programmes
from lungsig.stats.score_direction import Evidence, Residuals, evidence_of, posterior_direction

SOURCES = ("tcga-luad", "gse50081", "gse68465")


@dataclass(frozen=True, eq=False)
class Atlas:
    """A full score, the evidence that it was learnt from, and its log hazard ratio per standard deviation."""

    score: FullScore
    evidence: Evidence
    slope: float

    def save(self, path: Path) -> None:
        arrays = vars(self.score) | self.evidence._asdict() | {"slope": self.slope}
        np.savez_compressed(path, allow_pickle=False, **arrays)


@cache
def shipped_atlas() -> Atlas:
    with (files("lungsig.signatures") / "atlas.npz").open("rb") as file, np.load(file) as arrays:
        score = FullScore(
            arrays["genes"], arrays["loadings"], arrays["patients"], arrays["direction"], int(arrays["size"])
        )
        return Atlas(score, Evidence(arrays["gradient"], arrays["information"]), float(arrays["slope"]))


class AtlasInputs(ScoreInputs):
    """Read an atlas on each cohort's genes.

    Parameters
    ----------
    size : the most genes in a version, its reference genes included.
    update : whether to add these patients' outcomes to its evidence, or to keep its direction locked.
    atlas : by default, the one that lungsig ships.
    """

    def __init__(
        self,
        covariates: Sequence[str] = (),
        size: int = 50,
        update: bool = False,
        atlas: Atlas | None = None,
        random_state: int = 0,
    ) -> None:
        self.covariates = covariates
        self.size = size
        self.update = update
        self.atlas = atlas
        self.random_state = random_state

    def reason_to_skip(self, patients: Patients) -> str | None:
        if self.atlas is None and patients.simulated:
            return "it was learnt on real patients, and these are simulated"
        for name in patients.cohort_names:
            try:
                faithful_version((self.atlas or shipped_atlas()).score, read_assay(patients, name))
            except NotScorableError as error:
                return str(error).rstrip(".")
        return None

    def _learn(self, assays: Sequence[Assay], residuals: Sequence[Residuals]) -> tuple[FullScore, list[np.ndarray]]:
        atlas = self.atlas or shipped_atlas()
        loadings, genes = atlas.score.loadings / np.float32(LOADING_STEPS), pd.Index(atlas.score.genes)
        programmes = []
        for assay in assays:
            places = positions_among(assay.genes, genes)
            programmes.append(read_programmes(loadings, Block(assay.scores_of(places >= 0), places[places >= 0])))
        if not self.update:
            return replace(atlas.score, size=self.size), [values @ atlas.score.direction for values in programmes]

        def direction(seen: Sequence[Residuals]) -> np.ndarray:
            gradient, information = evidence_of(programmes, seen)
            both = Evidence(atlas.evidence.gradient + gradient, atlas.evidence.information + information)
            return posterior_direction(loadings, both)

        folds = inner_folds(residuals, self.random_state)
        learnt = [(programmes, direction(seen)) for seen in without_each_fold(residuals, folds)]
        full = replace(atlas.score, direction=direction(residuals), size=self.size)
        return full, cross_fitted(learnt, folds)
