"""A factor model of genes that several cohorts measure in part: its factors are the programmes that genes follow."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from sklearn.utils.extmath import randomized_svd

# Another assay measures a gene with more noise than its loadings allow for. This is added to its own variance.
ASSAY_NOISE = 0.3
LEAST_UNIQUENESS = 0.1
# The ridge, per patient, with which a later cohort's new genes are regressed on the programmes found before.
EXTENSION_RIDGE = 0.3
# Within these bounds, the patients' products with each other cost less than iterating over the genes.
MOST_PATIENTS_FOR_ROOT, LEAST_GENES_PER_PATIENT = 800, 10
# Centred scores' products are singular. This share of their mean diagonal outweighs single precision's rounding.
JITTER = 1e-4


class Block(NamedTuple):
    """One cohort's standard scores, of shape (patients, its genes), and those genes' places among all."""

    scores: np.ndarray
    places: np.ndarray


def fit_loadings(blocks: Sequence[Block], genes: int, most: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return loadings of shape (genes, programmes), and how many patients each gene's come from.

    The most informative cohort gives principal components. Each further cohort regresses the genes that only it
    has on those, and adds components for what is left of them. Cohorts with much the same genes go together.
    """
    loadings, patients = np.zeros((genes, 0), np.float32), np.zeros(genes)
    for leader in sorted(blocks, key=lambda block: -len(block.scores) * np.sqrt(len(block.places))):
        if not len(new := leader.places[patients[leader.places] == 0]):
            continue
        members = [block for block in blocks if np.isin(new, block.places).mean() >= 0.5]
        values, counts = _stacked(members, new)
        if loadings.shape[1]:
            # The new genes have no loadings yet, so they play no part in this reading.
            factors = np.vstack([read_programmes(loadings, block) for block in members])
            ridge = EXTENSION_RIDGE * len(factors) * np.eye(factors.shape[1], dtype=np.float32)
            coef = np.linalg.solve(factors.T @ factors + ridge, factors.T @ values)
            loadings[new] = (coef * (len(values) / counts)).T
            values = values - factors @ coef
        count = min(round(most * len(new) / len(leader.places)), len(values) // 4, -(-len(new) // 3))
        further = np.zeros((genes, count), np.float32)
        if count:
            strengths, directions = leading_components(values, count, seed)
            further[new] = (directions.T * strengths) * (np.sqrt(len(values)) / counts)[:, None]
        loadings, patients[new] = np.hstack([loadings, further]), counts
    return within_unit_length(loadings), patients


def leading_components(values: np.ndarray, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return `randomized_svd`'s singular values, and its directions of shape (count, genes)."""
    patients, genes = values.shape
    if patients > MOST_PATIENTS_FOR_ROOT or genes < LEAST_GENES_PER_PATIENT * patients:
        return randomized_svd(values, count, n_iter=3, random_state=seed)[1:]
    # The values are a small square root times orthonormal rows, so the same iterations can be made on the root.
    products = (values @ values.T).astype(np.float64)
    root = np.linalg.cholesky(products + (JITTER * products.trace() / patients or 1) * np.eye(patients))
    _, strengths, directions = randomized_svd(root, count, n_iter=3, transpose=True, random_state=seed)
    mixtures = solve_triangular(root, directions.T, trans="T", lower=True)
    return strengths.astype(values.dtype), mixtures.T.astype(values.dtype) @ values


def within_unit_length(loadings: np.ndarray) -> np.ndarray:
    """Programmes can't explain more than all of a gene's variance."""
    return loadings / np.sqrt(np.maximum(np.einsum("ij,ij->i", loadings, loadings), 1))[:, None]


def uniqueness(loadings: np.ndarray) -> np.ndarray:
    """Return the share of each gene's variance that no programme explains."""
    return np.maximum(1 - np.einsum("ij,ij->i", loadings, loadings), LEAST_UNIQUENESS)


def reading_weights(loadings: np.ndarray) -> np.ndarray:
    """Return what turns standard scores of these genes into the programmes' expected values (Thomson's scores)."""
    weighted, covariance = _weighted(loadings)
    return weighted @ covariance


def _weighted(loadings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the loadings over their genes' noise, and the programmes' covariance once the genes are known."""
    weighted = loadings / (uniqueness(loadings) + ASSAY_NOISE)[:, None]
    precision = np.eye(loadings.shape[1]) + loadings.T @ weighted
    return weighted, np.linalg.inv(precision).astype(loadings.dtype)


def read_programmes(loadings: np.ndarray, block: Block) -> np.ndarray:
    return read_several([loadings], block)[0]


def read_several(loadings: Sequence[np.ndarray], block: Block) -> list[np.ndarray]:
    """Read a cohort's programmes under several equally wide sets of loadings, in one pass over its scores."""
    if not loadings:
        return []
    weighted, covariances = zip(*(_weighted(each.take(block.places, axis=0)) for each in loadings), strict=True)
    sums = np.hsplit(block.scores @ np.hstack(weighted), len(loadings))
    return [values @ covariance for values, covariance in zip(sums, covariances, strict=True)]


def scores_of(block: Block, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a cohort's scores of the `wanted` genes, with 0 for those that it lacks, and which it has."""
    if np.array_equal(block.places, wanted):
        return block.scores, np.ones(len(wanted), bool)
    columns = np.full(max(block.places.max(initial=0), wanted.max(initial=0)) + 1, -1)
    columns[block.places] = np.arange(len(block.places))
    measured = columns[wanted] >= 0
    return block.scores[:, columns[wanted]] * measured, measured


def _stacked(blocks: Sequence[Block], wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return all patients' scores of the `wanted` genes, and how many of them have each."""
    parts = [scores_of(block, wanted) for block in blocks]
    counts = np.sum([len(scores) * measured for scores, measured in parts], axis=0)
    return parts[0][0] if len(parts) == 1 else np.vstack([scores for scores, _ in parts]), counts
