"""Per-patient normalisation: from one patient's measured values to standard scores."""

from dataclasses import dataclass

import numpy as np

from .frozen import Frozen
from .scales import LOG_SCALES, Scale

# No log2 expression value comes near this, and hardly a well-expressed gene's read count stays below it.
LOG2_CEILING = 30.0


def log2_values(values: np.ndarray, scale: Scale) -> np.ndarray:
    """Take logs without an offset, so that a change of depth is exactly a shift."""
    if scale in LOG_SCALES:
        return values
    floored = np.maximum(values, 2.0**-10)
    return np.log2(floored, out=floored)


def loading(reference_values: np.ndarray, reference_levels: np.ndarray, scale: Scale) -> np.ndarray:
    """Return how far each patient's reference genes lie above their usual levels, in log2 units."""
    excess = np.ascontiguousarray(log2_values(reference_values, scale) - reference_levels)
    return np.nansum(excess, axis=1) / np.maximum((~np.isnan(excess)).sum(axis=1), 1)


def normalise(values: np.ndarray, loadings: np.ndarray, scale: Scale) -> np.ndarray:
    """Return log2 expression at the usual loading, in the precision of `values`."""
    shift = loadings.astype(values.dtype)[:, None]
    if scale in LOG_SCALES:
        return values - shift
    scaled = np.maximum(values, 0)
    scaled *= np.exp2(-shift)
    scaled += 1
    return np.log2(scaled, out=scaled)


@dataclass(frozen=True, eq=False)
class Platform(Frozen):
    """How one assay in one laboratory measures a model's genes, learnt from a cohort without its outcomes.

    Attributes
    ----------
    centre, spread : arrays of shape (genes,)
        Of normalised log2 expression. A gene that this platform doesn't measure has infinite spread.
    references, reference_levels : arrays of shape (reference genes,)
        The positions of the genes that tell a patient's loading, and their usual log2 values.
    """

    name: str
    scale: Scale
    centre: np.ndarray
    spread: np.ndarray
    references: np.ndarray
    reference_levels: np.ndarray

    @property
    def measured(self) -> np.ndarray:
        needed = np.isfinite(self.spread)
        needed[self.references] = True
        return needed

    def loading(self, values: np.ndarray) -> np.ndarray:
        return loading(values[:, self.references], self.reference_levels, self.scale)

    def standardise(self, values: np.ndarray) -> np.ndarray:
        """Map values of shape (patients, genes) to standard scores; a gap becomes 0, the platform's mean."""
        scores = normalise(values, self.loading(values), self.scale)
        scores -= self.centre
        scores /= self.spread
        scores[np.isnan(scores)] = 0
        return scores

    def distance(self, scores: np.ndarray) -> np.ndarray:
        """Return how far a patient's genes lie from the platform's usual values: about 0.8 for its own."""
        # Capped, so that one or two extreme genes don't pass for another assay. An unmeasured gene scores 0.
        sizes = np.minimum(np.abs(scores, order="C"), 5)
        overall = sizes.sum(axis=1) / max(self.measured.sum(), 1)
        # Reference genes vary least, so they show another assay first. Being few, they count a little less.
        steady = sizes.take(self.references, axis=1).sum(axis=1) / (len(self.references) + 1)
        return np.maximum(overall, steady)

    def on_another_scale(self, values: np.ndarray) -> np.ndarray:
        """Mark the patients whose values are plainly on another scale, such as logs for counts."""
        depth, measured = self.loading(values), self.measured
        if self.scale in LOG_SCALES:
            return ((values > LOG2_CEILING) & measured).any(axis=1) | (np.abs(depth) > 3)
        foreign = ((values < 0) & measured).any(axis=1)
        # Shallow sequencing lowers every count, but only logs bring them all down this far.
        low = np.flatnonzero(depth < -3)
        foreign[low] |= ~((values[low] > LOG2_CEILING) & measured).any(axis=1)
        if self.scale == "counts":
            # Fractions at about a fiftieth of the usual depth are TPM or FPKM, which gene lengths distort.
            foreign[low] |= (depth[low] < -5.5) & ((values[low] % 1 > 0) & measured).any(axis=1)
        return foreign
