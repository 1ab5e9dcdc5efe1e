import pandas as pd
import pytest

from lungsig.report.comparisons import pooled


def estimates(values, error):
    margin = 1.959964 * error
    return pd.DataFrame([{"value": x, "low": x - margin, "high": x + margin} for x in values])


def test_cohorts_that_agree_narrow_the_interval():
    found = pooled(estimates([0.6, 0.6, 0.6, 0.6], error=0.02))
    assert (found["value"], found["high"]) == pytest.approx((0.6, 0.6 + 1.959964 * 0.01))


def test_cohorts_that_differ_widen_it_to_their_own_spread():
    # With equal errors, Paule and Mandel's total variance is the sample variance.
    found = pooled(estimates([0.5, 0.7], error=0.01))
    assert (found["value"], found["high"]) == pytest.approx((0.6, 0.6 + 1.959964 * 0.1), abs=1e-4)
