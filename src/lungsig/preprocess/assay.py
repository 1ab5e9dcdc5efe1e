"""One cohort's expression on every gene that it measures, as standard scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from lungsig.cohort.patients import Patients, once_per_patients
from lungsig.preprocess.calibration import fit_and_standardise, reference_genes, stability_in
from lungsig.scoring.cycles import are_undetected
from lungsig.scoring.scales import LOG_SCALES, Scale

# Nothing is served from these scores, so the size factor can rest on more genes than a laboratory would measure.
SIZE_FACTOR_GENES = 100
# A gene that is more often unread or missing than this mostly tells the depth of sequencing.
MOST_ZERO_SHARE = 0.2
LARGEST_SCORE = 4.0


class Assay(NamedTuple):
    """`values` are as measured and `scores` standardised, each of shape (patients, genes)."""

    name: str
    scale: Scale
    genes: pd.Index
    values: np.ndarray
    scores: np.ndarray
    stabilities: np.ndarray
    named_references: tuple[str, ...] = ()

    def references(self, most: int) -> np.ndarray:
        """Return the positions of the reference genes that were named, or else of the `most` stablest genes."""
        named = np.flatnonzero(self.genes.isin(self.named_references))
        return named if len(named) else reference_genes(self.stabilities, most, [self.scale])

    def scores_of(self, marked: np.ndarray) -> np.ndarray:
        """Return the scores of the genes that are marked, without a copy if all are."""
        return self.scores if marked.all() else self.scores.compress(marked, axis=1)

    def only(self, genes: Sequence[str]) -> "Assay":
        kept = self.genes.isin(genes)
        values, scores = self.values[:, kept], self.scores[:, kept]
        return self._replace(genes=self.genes[kept], values=values, scores=scores, stabilities=self.stabilities[kept])


@once_per_patients
def read_assay(patients: Patients, cohort: str) -> Assay:
    """Keep the genes that are well measured, and limit their scores, so that no one patient makes a programme."""
    (values, genes), scale = patients.measured(cohort), patients.scales[cohort]
    read = ~np.isnan(values) if scale in LOG_SCALES else values > 0
    if scale == "ct":
        read &= ~are_undetected(values)
    unread_share = (len(values) - read.sum(axis=0, dtype=np.int32)) / len(values)
    kept = (unread_share <= MOST_ZERO_SHARE) & (np.fmax.reduce(values) > np.fmin.reduce(values))
    if not kept.all():
        values, genes = values.compress(kept, axis=1), genes[kept]
    # The genes that are dropped could be no reference, so they leave the others' ratings as they are.
    stabilities, named = stability_in(patients, cohort)[kept], patients.reference_genes.get(cohort, ())
    assay = Assay(cohort, scale, genes, values, np.empty(values.shape, values.dtype), stabilities, named)
    fit_and_standardise(cohort, scale, values, assay.references(SIZE_FACTOR_GENES), assay.scores)
    np.clip(assay.scores, -LARGEST_SCORE, LARGEST_SCORE, out=assay.scores)
    return assay
