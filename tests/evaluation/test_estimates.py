import numpy as np
import pytest

from lungsig.evaluation.estimates import across_folds


def test_the_interval_allows_for_overlapping_folds():
    estimate = across_folds(np.array([[0.60, 0.62, 0.64, 0.66, 0.68]]))
    assert estimate.high - estimate.value == pytest.approx(2.776445 * np.sqrt(0.001 * (1 / 5 + 1 / 4)))


def test_repeats_cannot_shrink_the_interval_to_nothing():
    estimate = across_folds(np.tile([0.60, 0.62, 0.64, 0.66, 0.68], (1000, 1)))
    assert estimate.high - estimate.value > 0.027


def test_a_figure_that_most_folds_lack_is_not_estimated():
    assert across_folds(np.array([[0.6, 0.7, np.nan, np.nan, np.nan]])).value is None
