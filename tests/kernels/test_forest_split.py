import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sksurv.compare import compare_survival
from statsmodels.duration.survfunc import survdiff

from lungsig.cohort.arrays import Survival, outcome_array
from lungsig.kernels.forest_growth import sort_sample
from lungsig.kernels.forest_split import (
    CUT,
    EXCESS,
    LEFT,
    VARIANCE,
    _draw_cuts,
    best_split,
    describe_node,
    make_room,
    sweep,
)


def tied_sample(seed, patients, genes=1, strata=1):
    rng = np.random.default_rng(seed)
    time, event = rng.integers(1, 12, patients).astype(float), rng.random(patients) < 0.7
    outcome = Survival(time, event, rng.integers(0, strata, patients))
    return sort_sample(rng.integers(0, 20, (patients, genes)), outcome)


def root_of(sample):
    rows = np.arange(len(sample.time), dtype=np.uint64)
    terms, ends = np.empty((len(rows), 3), np.float32), np.empty_like(rows)
    return rows, terms, ends[: describe_node(rows, *sample[1:], terms, ends)]


def swept(sample, cuts):
    tally = np.zeros((4, 32, 2), np.float32)
    tally[CUT, : len(cuts), 1] = cuts
    sweep(sample.columns, (0, 0), (0, 0), *root_of(sample), tally, len(cuts), 0.0)
    return tally[:, : len(cuts), 1]


def split(sample, mtry, cuts, seed=0):
    rows, terms, ends = root_of(sample)
    room = make_room(len(sample.columns), len(rows), cuts)
    return best_split(sample.columns, rows, terms, ends, mtry, cuts, room, np.random.default_rng(seed))


def log_rank(sample, left):
    return compare_survival(outcome_array(event=sample.event, time=sample.time), left)[0]


@pytest.mark.parametrize("seed", range(3))
def test_the_statistic_of_every_cut_is_scikit_survivals(seed):
    sample, cuts = tied_sample(seed, 150), np.arange(19)
    tally = swept(sample, cuts)
    expected = [log_rank(sample, sample.columns[0] <= cut) for cut in cuts]
    # On the scale of z, where single precision leaves about five decimals.
    np.testing.assert_allclose(abs(tally[EXCESS]) / np.sqrt(tally[VARIANCE]), np.sqrt(expected), atol=1e-4)


def test_the_stratified_statistic_is_statsmodels():
    sample = tied_sample(0, 150, strata=3)
    left = sample.columns[0] <= 8
    tally = swept(sample, [8])[:, 0]
    expected = survdiff(sample.time, sample.event, left, strata=sample.strata)[0]
    assert tally[EXCESS] ** 2 / tally[VARIANCE] == pytest.approx(expected, rel=1e-4)
    assert tally[LEFT] == left.sum()


def test_with_enough_tries_the_best_of_all_splits_is_found():
    sample = tied_sample(4, 60, genes=3)
    splits = [(gene, cut) for gene, column in enumerate(sample.columns) for cut in np.unique(column)[:-1]]
    assert split(sample, 3, 20) == max(splits, key=lambda at: log_rank(sample, sample.columns[at[0]] <= at[1]))


@given(st.integers(0, 10**6))
def test_neither_constant_genes_nor_the_largest_value_use_up_a_try(seed):
    values = np.zeros((30, 8))
    values[1:, 5] = 1
    sample = sort_sample(values, Survival(np.arange(30.0), np.ones(30, bool), np.zeros(30, int)))
    assert split(sample, mtry=1, cuts=1, seed=seed) == (5, 0)


def test_a_single_cut_is_drawn_evenly_from_all_values_but_the_largest():
    sample = sort_sample(np.arange(5.0)[:, None], Survival(np.arange(5.0), np.ones(5, bool), np.zeros(5, int)))
    drawn = np.bincount([int(split(sample, 1, 1, seed)[1]) for seed in range(1000)])
    np.testing.assert_allclose(drawn, [250] * 4, atol=45)


def test_more_cuts_than_lanes_still_reach_every_distinct_value():
    sample = tied_sample(5, 400)
    best = max(range(19), key=lambda cut: log_rank(sample, sample.columns[0] <= cut))
    assert {split(sample, 1, 19, seed) for seed in range(100)} == {(0, best)}


def test_zero_and_minus_zero_are_one_value():
    values = np.array([[0.0], [-0.0], [1.0]]).repeat(10, axis=0)
    sample = sort_sample(values, Survival(np.arange(30.0), np.ones(30, bool), np.zeros(30, int)))
    assert {split(sample, 1, 1, seed) for seed in range(30)} == {(0, 0)}


@given(st.lists(st.lists(st.integers(-40, 40), min_size=1, max_size=200), min_size=1, max_size=4), st.integers(1, 90))
def test_cuts_are_the_first_distinct_values_whatever_shares_a_hash_or_was_drawn_before(genes, wanted):
    seen, cuts = make_room(1, 1, 1).seen, np.empty(90, np.float32)
    for values in genes:
        found = _draw_cuts(np.array(values, np.float32), np.arange(len(values), dtype=np.uint64), wanted, cuts, seen)
        assert cuts[:found].tolist() == list(dict.fromkeys(values))[:wanted]
