"""Fit many gene sets at once, for a null of random signatures."""

from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from lungsig.cohort.arrays import read_features, read_survival
from lungsig.kernels.transpose import by_gene
from lungsig.stats.cox_batch import fit_gene_sets

# The ridge penalty per gene of a set, which expects its score to have a variance of 0.1. Unpenalised, large
# random sets would overfit and be too easy to beat.
RANDOM_SET_PENALTY = 10.0


@lru_cache(maxsize=32)
def draw_sets(genes: int, size: int, sets: int, seed: int) -> np.ndarray:
    """Return positions of shape (sets, size). Every fold asks for the same ones, so none may write to them."""
    rng = np.random.default_rng([seed, size])
    return np.array([rng.choice(genes, size, replace=False) for _ in range(sets)])


def cox_scores(training: pd.DataFrame, y: np.ndarray, test: pd.DataFrame, sets: np.ndarray) -> np.ndarray:
    """Be `Task.random_scores` for an outcome that is a time to an event."""
    values, _, clinical = read_features(training)
    terms, held = clinical.sum(), test.to_numpy()
    survival, penalty = read_survival(y, len(values)), RANDOM_SET_PENALTY * sets.shape[1]
    coef = fit_gene_sets(values[:, :terms], values[:, terms:], sets, survival, penalty)
    return set_scores(held[:, :terms], held[:, terms:], sets, coef)


def set_scores(clinical: np.ndarray, genes: np.ndarray, sets: np.ndarray, coef: np.ndarray) -> np.ndarray:
    """Return linear scores of shape (sets, patients). `coef` has a row per set: clinical terms, then its genes."""
    terms, starts = clinical.shape[1], np.arange(len(sets) + 1) * sets.shape[1]
    used, members = np.unique(sets.ravel(), return_inverse=True)
    weights = csr_array((coef[:, terms:].ravel(), members, starts), (len(sets), len(used)))
    return coef[:, :terms] @ clinical.T + weights @ by_gene(genes, genes=used, dtype=np.float64)
