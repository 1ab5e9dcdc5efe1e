"""Who is held out when: the folds and the bootstrap resamples that all variants share."""

import numpy as np

from lungsig.learners.inner_folds import stratified_folds


def assign_folds(stratify: np.ndarray, folds: int, repeats: int, seed: int) -> np.ndarray:
    """Return each patient's test fold, of shape (repeats, patients), with each value of `stratify` dealt evenly.

    A repeat doesn't depend on how many follow it, so a quick run has the first repeat of a full one.
    """
    rng = np.random.default_rng(seed)
    return np.array([stratified_folds(stratify, folds, rng) for _ in range(repeats)])


def assign_site_folds(sites: np.ndarray, folds: int, repeats: int, seed: int) -> np.ndarray:
    """Like `assign_folds`, but keep each site (numbered from 0) whole, in folds of similar size."""
    rng = np.random.default_rng(seed)
    sizes = np.bincount(sites)
    assigned = np.empty((repeats, len(sizes)), int)
    for repeat in assigned:
        filled = np.zeros(folds)
        # Large sites first, give or take, so that repeats differ.
        for site in np.argsort(-sizes * rng.uniform(0.5, 1.5, len(sizes))):
            repeat[site] = filled.argmin()
            filled[repeat[site]] += sizes[site]
    return assigned[:, sites]


def bootstrap_counts(patients: int, resamples: int, seed: int, inflation: float = 1.0) -> np.ndarray:
    """Return how often each patient is drawn, of shape (resamples, patients).

    Drawing fewer patients multiplies a figure's variance by `inflation`, and keeps the figure within its range.
    """
    draws = np.random.default_rng(seed).integers(patients, size=(resamples, round(patients / inflation)))
    draws += patients * np.arange(resamples)[:, None]
    return np.bincount(draws.ravel(), minlength=resamples * patients).reshape(resamples, patients).astype(np.float64)


def sample_and_resamples(patients: int, resamples: int, seed: int) -> np.ndarray:
    """Return the weights whose figures `across_resamples` takes: everyone once, then the bootstrap's counts."""
    return np.vstack([np.ones(patients), bootstrap_counts(patients, resamples, seed)])


def crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Number the combinations of two groupings from 0."""
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]
