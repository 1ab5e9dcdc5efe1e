"""Cox models for many gene sets at once, as a null of random signatures needs."""

import numpy as np

from lungsig.cohort.arrays import Survival
from lungsig.kernels.cox_batch import fit_batch
from lungsig.kernels.cox_likelihood import columns_of, risk_sets
from lungsig.kernels.cox_newton import newton
from lungsig.kernels.jit import read_only
from lungsig.kernels.transpose import by_gene


def fit_gene_sets(
    clinical: np.ndarray, genes: np.ndarray, sets: np.ndarray, survival: Survival, penalty: float
) -> np.ndarray:
    """Fit the clinical terms with each set of genes, as `fit_cox` would with `penalty` on the genes alone.

    Parameters
    ----------
    clinical : array of shape (patients, terms)
    genes : array of shape (patients, genes), fastest in Fortran order
    sets : int array of shape (sets, size)
        Each row names columns of `genes`.

    Returns
    -------
    array of shape (sets, terms + size)
        The coefficients, with the clinical ones first.
    """
    if not survival.event.any():
        return np.zeros((len(sets), clinical.shape[1] + sets.shape[1]))
    at_risk, fixed = risk_sets(survival), clinical.shape[1]
    terms = columns_of(clinical, at_risk)
    fit = newton(terms, at_risk, np.zeros(fixed), np.zeros(len(at_risk.rows)))
    offset = fit.coef @ terms
    terms[fit.flat] = 0  # A redundant or separating term keeps its coefficient.
    penalties = np.r_[np.zeros(fixed), np.full(sets.shape[1], float(penalty))]
    if genes.flags.f_contiguous:
        columns, members = genes.T, sets
    else:
        used, members = np.unique(sets, return_inverse=True)
        columns = by_gene(genes, genes=used)
    members = read_only(members.astype(np.int64).reshape(sets.shape))
    coef = fit_batch(terms, read_only(columns), members, at_risk, penalties, offset)
    for model in np.flatnonzero(np.isnan(coef).any(axis=1)):
        model_columns = np.vstack([terms, columns_of(genes[:, sets[model]], at_risk)])
        coef[model] = newton(model_columns, at_risk, penalties, offset).coef
    coef[:, :fixed] += fit.coef
    return coef
