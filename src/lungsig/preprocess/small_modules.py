"""Weigh the programmes of `consensus`, with any further one that the outcomes point to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lungsig.stats.programmes import Block, read_programmes, read_several, scores_of, within_unit_length
from lungsig.stats.score_direction import Evidence, Residuals, evidence_of

# Among so many of the best genes, at least `FEWEST_IN_MODULE` that still move together are a programme too.
MODULE_CANDIDATES, FEWEST_IN_MODULE = 60, 4
LEAST_MODULE_CORRELATION = 0.3
# No correlation is this many standard errors by chance, even among 20,000 genes.
SURE = 4.5


class Weighed(NamedTuple):
    """The loadings, perhaps with a small module, each cohort's programmes, and the evidence on them."""

    loadings: np.ndarray
    programmes: Sequence[np.ndarray]
    evidence: Evidence


def weigh_programmes(
    loadings: np.ndarray, blocks: Sequence[Block], outcomes: Sequence[Sequence[Residuals]]
) -> list[Weighed]:
    """Weigh by each of several `outcomes` alone, such as those of inner folds. One has every cohort's residuals.

    They go together only so that each step reads the matrices once.
    """
    programmes = [read_programmes(loadings, block) for block in blocks]
    modules = {
        number: module
        for number, tests in enumerate(_gene_tests(len(loadings), blocks, outcomes))
        if (module := _small_module(loadings, blocks, programmes, tests))
    }
    extended = _with_modules(loadings, blocks, list(modules.values()))
    readings = zip(*(read_several(extended, block) for block in blocks), strict=True)
    found = dict(zip(modules, zip(extended, readings, strict=True), strict=True))
    chosen = [found.get(number, (loadings, programmes)) for number in range(len(outcomes))]
    return [
        Weighed(used, values, evidence_of(values, residuals))
        for (used, values), residuals in zip(chosen, outcomes, strict=True)
    ]


def _gene_tests(genes: int, blocks: Sequence[Block], outcomes: Sequence[Sequence[Residuals]]) -> np.ndarray:
    """Return each gene's z, of shape (outcomes, genes)."""
    gradient, information = np.zeros((2, genes, len(outcomes)))
    for block, cohort in zip(blocks, zip(*outcomes, strict=True), strict=True):
        gradient[block.places] += (np.array([seen.residual for seen in cohort], np.float32) @ block.scores).T
        information[block.places] += [seen.variance.sum() for seen in cohort]
    return (gradient / np.sqrt(information + 1e-9)).T


class _Module(NamedTuple):
    members: np.ndarray
    signs: np.ndarray


def _small_module(
    loadings: np.ndarray, blocks: Sequence[Block], programmes: Sequence[np.ndarray], tests: np.ndarray
) -> _Module | None:
    """Find a programme that is too small for a principal component, if the best genes show one."""
    strengths = np.abs(tests)
    strong = np.flatnonzero(strengths >= np.sort(strengths)[-MODULE_CANDIDATES:][0])
    best = strong[np.argsort(-strengths[strong], kind="stable")[:MODULE_CANDIDATES]]
    products, pairs = np.zeros((2, len(best), len(best)))
    for block, values in zip(blocks, programmes, strict=True):
        scores, measured = scores_of(block, best)
        remainder = (scores - values @ loadings[best].T) * measured * np.sign(tests[best])
        remainder /= np.maximum(remainder.std(axis=0), 1e-6)
        products += remainder.T @ remainder
        pairs += len(scores) * np.outer(measured, measured)
    close = (products > LEAST_MODULE_CORRELATION * pairs) & (products > SURE * np.sqrt(pairs))
    members = best[close[close.sum(axis=1).argmax()]]
    return _Module(members, np.sign(tests[members]).astype(np.float32)) if len(members) >= FEWEST_IN_MODULE else None


def _with_modules(loadings: np.ndarray, blocks: Sequence[Block], modules: Sequence[_Module]) -> list[np.ndarray]:
    """Return the loadings with each module in turn as a further programme."""
    if not modules:
        return []
    covariance, patients = np.zeros((2, len(loadings), len(modules)))
    for block in blocks:
        totals = np.array([scores_of(block, members)[0] @ signs for members, signs in modules])
        measured = totals.any(axis=1)
        covariance[block.places] += (totals @ block.scores).T / np.where(measured, totals.std(axis=1), 1)
        patients[block.places] += len(block.scores) * measured
    columns = np.where(np.abs(covariance) > SURE * np.sqrt(patients), covariance / np.maximum(patients, 1), 0)
    extended = []
    for (members, signs), column in zip(modules, columns.T, strict=True):
        # The other programmes give up what they had of it, so that all stay uncorrelated.
        shared = signs @ loadings[members]
        shared /= np.linalg.norm(shared) or 1
        projection = np.eye(len(shared), len(shared) + 1, dtype=np.float32) - np.outer(shared, [*shared, 0])
        widened = loadings @ projection.astype(np.float32)
        widened[:, -1] = column
        extended.append(within_unit_length(widened))
    return extended
