"""Read a full score on one assay: a version of a few of its genes, derived without outcomes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from lungsig.cohort.symbols import positions_among
from lungsig.preprocess.assay import Assay
from lungsig.preprocess.calibration import NotScorableError, fit_platform, widened, with_limits
from lungsig.scoring.composed import with_linear_part
from lungsig.scoring.fields import CLINICAL_PREFIX
from lungsig.scoring.full_score import LOADING_STEPS, FullScore
from lungsig.scoring.model import Model
from lungsig.scoring.platform import REFERENCE_GENES, Platform
from lungsig.scoring.predictors import Linear
from lungsig.scoring.scales import NORMALISED_SCALES
from lungsig.stats.programmes import reading_weights, uniqueness

LEAST_FIDELITY = 0.6
CANDIDATE_GENES = 400
MOST_GAPS = 0.01
# Spreads the weight over many genes, so that no one of them decides a patient's score.
RIDGE = 1.0
# The programmes' account of how genes correlate counts as much as this many of the assay's own patients.
PRIOR_PATIENTS = 30
# A gene's correlation with the score is taken as nil within this many standard errors.
NOISE_ERRORS = 3.0
# The genes that follow the score best must correlate with each other at least this share as well as they should.
LEAST_COHERENCE, COHERENCE_GENES, FEWEST_FOR_COHERENCE = 0.25, 20, 30


class Version(NamedTuple):
    """The genes to measure on one assay, and their platform, which has their weights.

    Genes that aren't `coherent` don't move together as their names say, and carry next to none of the score.
    """

    genes: tuple[str, ...]
    platform: Platform
    coherent: bool = True


def derive_version(full: FullScore, assay: Assay, learnt_here: bool = False) -> Version:
    """Read the score from all the assay's genes, and then find the few that best give that reading there.

    `learnt_here` says that the assay's own patients helped to define the score.
    """
    places = positions_among(assay.genes, pd.Index(full.genes))
    known = np.flatnonzero(places >= 0)
    references = assay.references(REFERENCE_GENES)
    if not len(known) or (assay.scale not in NORMALISED_SCALES and not len(references)):
        raise _refusal(assay, f"it measures {len(known)} of the genes that the score was learnt on, too few to read it")
    loadings, scores = full.loadings[places[known]] / np.float32(LOADING_STEPS), assay.scores_of(places >= 0)
    expected = loadings @ full.direction
    coherent = _is_coherent(scores, loadings, expected)

    reading_weight = reading_weights(loadings) @ full.direction.astype(np.float32)
    reading = scores @ reading_weight
    reading /= reading.std() or 1
    trust = len(scores) / (len(scores) + PRIOR_PATIENTS)
    agreement = trust * reading @ scores / len(scores) + (1 - trust) * expected
    pool = np.argsort(-np.abs(agreement), kind="stable")[:CANDIDATE_GENES]
    # A patient who lacks one of a version's genes can't be scored, so it shuns those that often fail.
    if (reliable := np.isnan(assay.values[:, known[pool]]).mean(axis=0) <= MOST_GAPS).sum() >= full.size:
        pool = pool[reliable]
    values = assay.values[:, np.append(known[pool], references)]
    served = fit_platform(assay.name, assay.scale, values, len(pool) + np.arange(len(references)))
    # As they will be served: against a few reference genes, and not limited.
    candidates = served.standardise(values.astype(np.float64))[:, : len(pool)]
    implied = loadings[pool] @ loadings[pool].T + np.diag(uniqueness(loadings[pool]))
    correlations = trust * candidates.T @ candidates / len(scores) + (1 - trust) * implied
    targets = trust * reading @ candidates / len(scores) + (1 - trust) * expected[pool]
    chosen, weights = _forward_ridge(correlations, targets, full.size - min(len(references), REFERENCE_GENES))

    # Among thousands of genes, some seem to follow the score by the chance of its training patients.
    sure = learnt_here | (np.abs(expected) * np.sqrt(full.patients[places[known]]) > NOISE_ERRORS)
    implied_sd = np.sqrt(weights @ implied[np.ix_(chosen, chosen)] @ weights) or 1
    fidelity = float(np.clip(weights @ (expected * sure)[pool[chosen]] / implied_sd * coherent, 0.01, 1))
    # The expected score varies less than the score, by as much as the genes fall short of it.
    weights *= fidelity / (candidates[:, chosen] @ weights).std()
    return _version(assay, known[pool[chosen]], weights, references, round(fidelity, 2))._replace(coherent=coherent)


def faithful_version(full: FullScore, assay: Assay) -> Version:
    """Derive a version for an assay whose outcomes can't vouch for it, or refuse the assay."""
    version = derive_version(full, assay)
    if not version.coherent:
        raise _refusal(assay, "its genes don't move together as they do in the cohorts that the score was learnt on")
    if (fidelity := version.platform.fidelity or 0) < LEAST_FIDELITY:
        raise _refusal(
            assay, f"its genes would correlate with the full score at {fidelity:.2f}, and that needs {LEAST_FIDELITY}"
        )
    return version


def with_version(model: Model, version: Version) -> Model:
    """Add a platform's version to a model of clinical terms and a score. Each gene has the score's slope."""
    linear = model.predictor.linear_part
    assert linear is not None
    terms = sum(name.startswith(CLINICAL_PREFIX) for name in model.features)
    genes = pd.Index(dict.fromkeys([*model.genes, *version.genes]))
    signature = dict.fromkeys([*model.signature, *np.array(version.genes)[version.platform.weights != 0].tolist()])
    others = [widened(other, genes.get_indexer(model.genes), len(genes)) for other in model.platforms]
    platform = widened(version.platform, genes.get_indexer(version.genes), len(genes))
    weights = np.append(linear.weights[:terms], np.full(len(signature), linear.weights[-1]))
    return replace(
        model,
        genes=tuple(genes),
        units=np.ones(len(genes)),
        platforms=(*(other for other in others if other.name != platform.name), platform),
        features=(*model.features[:terms], *signature),
        typical=np.append(model.typical[:terms], np.zeros(len(signature))),
        predictor=with_linear_part(model.predictor, Linear(weights, linear.intercept)),
    )


def _refusal(assay: Assay, reason: str) -> NotScorableError:
    return NotScorableError(
        f"{assay.name} can't carry the score: {reason}. Check its gene names, or measure more genes."
    )


def _is_coherent(scores: np.ndarray, loadings: np.ndarray, expected: np.ndarray) -> bool:
    best = np.argsort(-np.abs(expected), kind="stable")[:COHERENCE_GENES]
    if len(best) < 3 or len(scores) < FEWEST_FOR_COHERENCE:
        return True
    pairs = np.triu_indices(len(best), 1)
    implied = (loadings[best] @ loadings[best].T)[pairs]
    observed = (scores[:, best].T @ scores[:, best] / len(scores))[pairs]
    return bool(np.abs(implied).mean() <= 0.1 or observed @ implied >= LEAST_COHERENCE * implied @ implied)


def _forward_ridge(correlations: np.ndarray, targets: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Add one gene at a time to a ridge regression, each time the one that explains most of what is left."""
    penalised = correlations + RIDGE * np.eye(len(targets))
    left, variances = targets.copy(), penalised.diagonal().copy()
    chosen: list[int] = []
    cholesky = np.zeros((min(most, len(targets)), len(targets)))
    for step, column in enumerate(cholesky):
        gains = left**2 / np.maximum(variances, 1e-9)
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        column[:] = (penalised[best] - cholesky[:step, best] @ cholesky[:step]) / np.sqrt(variances[best])
        left -= column * left[best] / column[best]
        variances -= column**2
    return np.array(chosen), np.linalg.solve(penalised[np.ix_(chosen, chosen)], targets[chosen])


def _version(
    assay: Assay, signature: np.ndarray, weights: np.ndarray, references: np.ndarray, fidelity: float
) -> Version:
    columns = pd.Index(np.append(signature, references)).unique()
    values = assay.values[:, columns]
    platform = with_limits(fit_platform(assay.name, assay.scale, values, columns.get_indexer(references)), values)
    weights = np.append(weights, np.zeros(len(columns) - len(weights)))
    return Version(tuple(assay.genes[columns]), replace(platform, weights=weights, fidelity=fidelity))
