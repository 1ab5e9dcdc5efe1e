import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sksurv.metrics import concordance_index_censored

from lungsig.errors import InputError
from lungsig.kernels.concordance import MOST_FOR_ALL_PAIRS, concordance


def tied_patients(rng, patients):
    return rng.integers(1, 8, patients), rng.random(patients) < 0.6, rng.integers(0, 6, patients)


def counted_by_sksurv(time, event, risk):
    _, concordant, discordant, tied, _ = concordance_index_censored(event, time, risk)
    return concordant + tied / 2, concordant + discordant + tied


def test_tied_times_and_risks_count_as_in_scikit_survival():
    time, event, risk = tied_patients(np.random.default_rng(0), 200)
    assert tuple(np.ravel(concordance(time, event, risk))) == counted_by_sksurv(time, event, risk)


def test_a_row_of_counts_equals_repeating_the_patients():
    rng = np.random.default_rng(1)
    time, event, risk = tied_patients(rng, 60)
    counts = rng.poisson(1, (5, 60))
    expected = [counted_by_sksurv(time.repeat(row), event.repeat(row), risk.repeat(row)) for row in counts]
    np.testing.assert_array_equal(np.hstack(concordance(time, event, risk, counts)), expected)


@given(st.integers(0, 10**6), st.integers(1, 40), st.sampled_from([(1, 3), (3, 1), (3, 3), (1, 70)]))
def test_groups_and_weights_match_a_table_of_all_pairs(seed, patients, rows):
    rng = np.random.default_rng(seed)
    time, event, _ = tied_patients(rng, patients)
    risk, weights = rng.integers(0, 6, (rows[0], patients)), rng.poisson(1, (rows[1], patients))
    groups, case_weights = rng.integers(0, 4, patients), rng.random(patients)
    outlives = (time[:, None] < time) | ((time[:, None] == time) & ~event)
    pairs = (event * case_weights)[:, None] * outlives * (groups[:, None] == groups)
    pairs = pairs * weights[:, :, None] * weights[:, None, :] * np.ones((max(rows), 1, 1))
    credit = (np.sign(risk[:, :, None] - risk[:, None, :]) + 1) / 2
    member = groups[:, None] == np.arange(groups.max() + 1)

    concordant, comparable = concordance(time, event, risk, weights, groups, case_weights)

    np.testing.assert_allclose(concordant, (pairs * credit).sum(axis=2) @ member)
    np.testing.assert_allclose(comparable, pairs.sum(axis=2) @ member)


@pytest.mark.parametrize("rows_of_weights", [1, 3])
def test_a_large_cohort_gives_several_risks_what_it_gives_each(rows_of_weights):
    rng, patients = np.random.default_rng(2), MOST_FOR_ALL_PAIRS + 1
    time, event, _ = tied_patients(rng, patients)
    risks, counts = rng.integers(0, 6, (3, patients)), rng.poisson(1, (rows_of_weights, patients))
    expected = [
        counted_by_sksurv(time.repeat(row), event.repeat(row), risk.repeat(row))
        for risk, row in zip(*np.broadcast_arrays(risks, counts), strict=True)
    ]
    np.testing.assert_array_equal(np.hstack(concordance(time, event, risks, counts)), expected)


def test_without_events_no_pair_is_comparable():
    assert np.ravel(concordance([1, 2, 3], [False] * 3, [3, 2, 1])).tolist() == [0, 0]


@pytest.mark.parametrize(("risk", "message"), [([1, np.nan], "missing risks"), ([1], "each of the 2")])
def test_unusable_risks_are_refused(risk, message):
    with pytest.raises(InputError, match=message):
        concordance([1, 2], [True, True], risk)
