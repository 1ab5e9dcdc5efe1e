"""One step of forward selection: every candidate, added to the same model, on one split."""

import numpy as np

from lungsig.kernels.cox_likelihood import RiskSets, centred_columns, hazard_at, log_likelihood, predictor
from lungsig.kernels.cox_newton import newton
from lungsig.kernels.jit import kernel


@kernel
def held_out_likelihoods(
    model: np.ndarray, candidates: np.ndarray, training: RiskSets, held_out: RiskSets
) -> np.ndarray:
    """Fit `model` plus each candidate on `training`, and return the log likelihoods on `held_out`."""
    result = np.empty(candidates.shape[1])
    for candidate in range(len(result)):
        values = np.concatenate((model, candidates[:, candidate : candidate + 1]), axis=1)
        fit = newton(centred_columns(values, training.rows), training, np.zeros(values.shape[1]))
        eta = predictor(centred_columns(values, held_out.rows), fit.coef)
        result[candidate] = log_likelihood(eta, held_out, hazard_at(eta, held_out))
    return result
