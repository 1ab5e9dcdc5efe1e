import numpy as np
import pytest
from numpy.testing import assert_allclose
from references.cox_cases import simulate, survival_of

from lungsig.kernels.cox_forward import Split, held_out_likelihoods
from lungsig.kernels.cox_likelihood import hazard_at, log_likelihood, risk_sets
from lungsig.kernels.lanes import WIDTH
from lungsig.stats.cox import fit_cox

VALUES, Y = simulate(150, 40)
TRAINING = np.arange(150) % 3 > 0
SETS = risk_sets(survival_of(Y), TRAINING), risk_sets(survival_of(Y), ~TRAINING)


def together(model, candidates):
    return held_out_likelihoods(model, candidates, survival_of(Y), TRAINING[None])


def alone(values):
    eta = (values @ fit_cox(values, survival_of(Y), weights=TRAINING).coef)[SETS[1].rows]
    return log_likelihood(eta, SETS[1], hazard_at(eta, SETS[1]))


@pytest.mark.parametrize("terms", [0, 1, 13])
def test_matches_single_fits_on_ordinary_skewed_constant_and_copied_genes(terms):
    model = VALUES[:, :terms].copy()
    candidates = np.c_[VALUES, np.exp(4 * VALUES), np.full(150, 0.1), Y["stratum"]]
    expected = [alone(np.c_[model, gene]) for gene in candidates.T]
    assert_allclose(together(model, candidates), expected, rtol=1e-5)
    assert_allclose([Split(model, *SETS).likelihood(gene) for gene in candidates.T], expected, rtol=1e-5)


@pytest.mark.parametrize(("scale", "shift"), [(1e-30, 0), (1e30, 0), (1, 1e6)])
def test_single_precision_loses_nothing_to_the_unit_of_a_gene(scale, shift):
    model, candidates = VALUES[:, :3].copy(), VALUES[:, 3:].astype(np.float64)
    expected = [alone(np.c_[model, gene]) for gene in candidates.T]
    assert_allclose(together(model, candidates * scale + shift), expected, rtol=2e-6)


def test_a_separating_term_is_the_same_for_every_candidate():
    rare = ~Y["event"] & TRAINING & (np.arange(150) < 30)
    rare[np.flatnonzero(Y["event"] & ~TRAINING)[0]] = True
    candidates = np.c_[VALUES[:, [5] * WIDTH], VALUES[:, [5]], np.exp(4 * VALUES[:, :15])]
    likelihoods = together(np.c_[rare, VALUES[:, 0]], candidates)
    assert_allclose(likelihoods[WIDTH], likelihoods[0], rtol=1e-6)


def test_leaders_too_close_for_single_precision_are_ranked_in_double():
    model, gene = VALUES[:, 2:4].copy(), VALUES[:, 0].astype(np.float64)
    candidates = gene[:, None] + 1e-7 * VALUES[:, 4:12].astype(np.float64)
    totals = together(model, candidates)
    expected = [alone(np.c_[model, candidate]) for candidate in candidates.T]
    assert np.argsort(totals).tolist() == np.argsort(expected).tolist()
