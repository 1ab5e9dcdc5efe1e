"""Which mixture of programmes predicts an outcome, from score statistics that add up over cohorts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

# Prior variances of the log hazard or log odds: when all programmes share it, and when one carries nearly all.
DIFFUSE_VARIANCE = 0.15
SINGLE_VARIANCE, BACKGROUND_VARIANCE = 0.12, 0.03
# A gene that the programmes explain less well than this is no guide to one.
LEAST_COMMUNALITY = 0.1
NEGLIGIBLE = 1e-20


class Residuals(NamedTuple):
    """What a cohort's own clinical model leaves: observed less expected events, and each one's variance."""

    residual: np.ndarray
    variance: np.ndarray
    terms: np.ndarray

    def only(self, rows: np.ndarray) -> "Residuals":
        return Residuals(self.residual * rows, self.variance * rows, self.terms)


class Evidence(NamedTuple):
    """The gradient of the log likelihood in the programmes' effects at 0, and its information."""

    gradient: np.ndarray
    information: np.ndarray


def evidence_of(programmes: Sequence[np.ndarray], residuals: Sequence[Residuals]) -> Evidence:
    """Sum over cohorts, counting only the part of each programme that the clinical terms don't explain."""
    width = programmes[0].shape[1]
    gradient, information = np.zeros(width), np.zeros((width, width))
    for values, (residual, variance, terms) in zip(programmes, residuals, strict=True):
        design, root = np.column_stack([np.ones(len(terms)), terms]), np.sqrt(variance)[:, None]
        remainder = values - design @ np.linalg.lstsq(root * design, root * values)[0]
        gradient += remainder.T @ residual
        information += remainder.T @ (variance[:, None] * remainder)
    return Evidence(gradient, information)


def posterior_direction(loadings: np.ndarray, evidence: Evidence) -> np.ndarray:
    """Return the posterior mean of the programmes' effects, scaled to length 1.

    Two accounts are averaged by their marginal likelihoods. In one, every programme has an effect in proportion to
    its size, which is a ridge on all genes. In the other, nearly all of it lies along one gene's loadings.
    """
    gradient, information = evidence
    sizes = np.einsum("ij,ij->j", loadings, loadings).astype(np.float64) + 1e-9
    diffuse, diffuse_fit = _ridge(evidence, DIFFUSE_VARIANCE * sizes / sizes.sum())
    background, background_fit = _ridge(evidence, BACKGROUND_VARIANCE * sizes / sizes.sum())

    communality = np.einsum("ij,ij->i", loadings, loadings)
    guides = communality > LEAST_COMMUNALITY
    lengths = np.sqrt(communality[guides], dtype=np.float64)
    unexplained = np.eye(len(gradient)) - information @ background
    # Each guide's axis is its loadings over their length. Dividing last spares a copy of them all.
    along = (loadings @ (unexplained @ gradient).astype(loadings.dtype))[guides] / lengths
    curvature = np.einsum("ij,ij->i", loadings @ (unexplained @ information).astype(loadings.dtype), loadings)
    precision = curvature[guides] / lengths**2 + 1 / SINGLE_VARIANCE
    prior = communality[guides] / communality[guides].sum()
    fits = background_fit + np.log(prior) + (along**2 / precision - np.log(SINGLE_VARIANCE * precision)) / 2
    chances = softmax(np.append(fits, diffuse_fit))

    shares = np.zeros(len(loadings), loadings.dtype)
    # A share too small for single precision would be a subnormal number, and those are slow.
    shares[guides] = np.where(chances[:-1] > NEGLIGIBLE, chances[:-1], 0) * along / precision / lengths
    single = unexplained.T @ (shares @ loadings)
    effects = (chances[-1] * diffuse + (1 - chances[-1]) * background) @ gradient + single
    return effects / (np.linalg.norm(effects) or 1)


def _ridge(evidence: Evidence, variances: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the posterior covariance under independent normal priors, and the log marginal likelihood."""
    gradient, information = evidence
    covariance = np.linalg.inv(information + np.diag(1 / variances))
    occam = np.linalg.slogdet(np.eye(len(variances)) + information * variances)[1]
    return covariance, (gradient @ covariance @ gradient - occam) / 2
