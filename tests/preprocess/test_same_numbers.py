"""The quick calculations against the same ones written plainly."""

import gc
import weakref

import numpy as np
import pytest
from sklearn.utils.extmath import randomized_svd

from lungsig.cohort.simulate import Design, simulate
from lungsig.engine.pooling import as_reference
from lungsig.preprocess import calibration
from lungsig.preprocess.assay import read_assay
from lungsig.preprocess.calibration import fit_and_standardise, stability
from lungsig.preprocess.small_modules import weigh_programmes
from lungsig.scoring.platform import log2_values, normalise
from lungsig.stats.programmes import Block, fit_loadings, leading_components, reading_weights
from lungsig.stats.score_direction import Residuals


@pytest.fixture(params=["counts", "log2"])
def measured(request, monkeypatch):
    """Values in several blocks, with zeros, gaps, a constant gene and one that is never measured."""
    monkeypatch.setattr(calibration, "VALUES_AT_ONCE", 7 * 300)
    rng = np.random.default_rng(0)
    values = rng.poisson(np.exp(rng.normal(3, 2, 300) + rng.normal(0, 0.5, (40, 300)))).astype(np.float32)
    values = values if request.param == "counts" else np.log2(values + 1)
    values[:3, 0], values[:, 1], values[:, 2] = np.nan, 5, np.nan
    return values, request.param


def test_stability_is_the_spread_about_each_patients_median(measured):
    values, scale = measured
    rating = stability(values, scale)
    logs = log2_values(values.astype(float), scale)
    usable = (np.ptp(logs, axis=0) > 0) & ((values > 0).all(axis=0) | (scale == "log2"))
    usable &= logs.mean(axis=0) >= np.median(logs[:, usable].mean(axis=0))
    excess = logs[:, usable] - logs[:, usable].mean(axis=0)
    assert np.array_equal(np.isfinite(rating), usable)
    assert -rating[usable] == pytest.approx((excess - np.median(excess, axis=1, keepdims=True)).std(axis=0), 1e-4)


def test_a_platforms_own_scores_are_those_that_it_gives_later(measured):
    values, scale = measured
    scores = np.empty_like(values)
    platform = fit_and_standardise("a", scale, values, np.argsort(-stability(values, scale))[:8], scores)
    assert scores == pytest.approx(platform.standardise(values), abs=1e-6)
    varied = np.isfinite(platform.sd)
    logs = normalise(values.astype(float), platform.log_size_factor(values), scale)[:, varied]
    assert varied[:3].tolist() == [True, False, False]
    assert platform.mean[varied] == pytest.approx(np.nanmean(logs, axis=0), 1e-4)
    assert platform.sd[varied] == pytest.approx(np.nanstd(logs, axis=0), 1e-4)


def test_an_assay_is_shared_by_the_same_patients_only_and_goes_with_them():
    patients = as_reference(simulate("a", Design(patients=40, genes=120), 0).cohort)
    fold = patients.take(np.arange(30))
    scores = weakref.ref(read_assay(fold, "a").scores)
    assert read_assay(fold, "a").scores is scores() and len(read_assay(patients, "a").scores) == 40
    del fold
    gc.collect()
    assert scores() is None


@pytest.fixture(scope="module")
def wide():
    """Centred scores of 2,000 genes in five programmes, and a small module that genes 0 to 7 also follow."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(150, 5)) * [5, 4, 3, 2, 1.5] @ rng.normal(0, 0.1, (5, 2000))
    values += rng.normal(size=values.shape)
    values[:, :8] += 2 * (module := rng.normal(size=(150, 1)))
    return ((values - values.mean(axis=0)) / values.std(axis=0)).astype(np.float32), module[:, 0]


def test_a_wide_cohorts_components_are_scikit_learns(wide):
    _, strengths, directions = randomized_svd(wide[0].astype(float), 12, n_iter=3, random_state=0)
    found = leading_components(wide[0], 12, seed=0)
    assert found[0][:, None] * found[1] == pytest.approx(strengths[:, None] * directions, abs=3e-3)


def test_outcomes_that_are_weighed_together_dont_affect_each_other(wide):
    scores, module = wide
    blocks = [Block(scores, np.arange(2000))]
    loadings, _ = fit_loadings(blocks, 2000, 5, seed=0)
    residuals = [module, scores[:, 100], -module * (np.arange(150) > 20)]
    outcomes = [[Residuals(residual, np.ones(150), np.empty((150, 0)))] for residual in residuals]
    together = weigh_programmes(loadings, blocks, outcomes)
    assert [weighed.loadings.shape[1] for weighed in together] == [6, 5, 6]
    for outcome, weighed in zip(outcomes, together, strict=True):
        (alone,) = weigh_programmes(loadings, blocks, [outcome])
        assert weighed.loadings == pytest.approx(alone.loadings, abs=1e-5)
        assert weighed.programmes[0] == pytest.approx(scores @ reading_weights(alone.loadings), abs=1e-4)
