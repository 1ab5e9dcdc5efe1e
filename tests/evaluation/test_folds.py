import numpy as np

from lungsig.evaluation.folds import assign_folds, assign_site_folds


def test_folds_share_the_events_evenly_and_differ_by_repeat():
    event = np.arange(103) < 20
    folds = assign_folds(event, folds=5, repeats=3, seed=0)
    assert [np.bincount(repeat[event]).tolist() for repeat in folds] == [[4] * 5] * 3
    assert (folds[0] != folds[1]).any()
    assert (assign_folds(event, folds=5, repeats=1, seed=0) == folds[:1]).all()


def test_site_folds_keep_each_site_whole():
    sites = np.repeat(np.arange(7), [40, 30, 9, 8, 7, 2, 1])
    for repeat in assign_site_folds(sites, folds=5, repeats=3, seed=0):
        assert len(set(zip(sites, repeat, strict=True))) == 7
        assert set(repeat) == set(range(5))
