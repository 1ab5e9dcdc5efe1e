"""The blockwise calculations against the same ones written plainly."""

import gc
import weakref

import numpy as np
import pytest

from lungsig.cohort.simulate import Design, simulate
from lungsig.engine.pooling import as_reference
from lungsig.preprocess import calibration
from lungsig.preprocess.assay import read_assay
from lungsig.preprocess.calibration import fit_and_standardise, stability
from lungsig.scoring.platform import log2_values, normalise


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
