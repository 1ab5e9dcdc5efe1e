import numpy as np
from references.class_cases import labelled
from sklearn.ensemble import RandomForestClassifier

from lungsig.learners.random_forest import RandomForest


def test_it_differs_from_scikit_learns_forest_as_little_as_two_of_those_do():
    X, y = labelled(400)
    ours, theirs, again = (
        forest.fit(X[:200], y[:200]).predict_proba(X[200:])[:, 1]
        for forest in (RandomForest(200, 0), *(RandomForestClassifier(200, random_state=seed) for seed in (0, 1)))
    )
    assert np.abs(ours - theirs).mean() < 1.25 * np.abs(again - theirs).mean()


def test_the_seed_fixes_the_forest():
    X, y = labelled()
    first, same, other = (RandomForest(5, seed).fit(X, y).predict_proba(X) for seed in (1, 1, 2))
    assert np.array_equal(first, same)
    assert not np.array_equal(first, other)
