import numpy as np
from references.class_cases import labelled

from lungsig.learners.standard import NaiveBayes
from lungsig.selectors.genetic import GeneticSearch


def test_the_search_keeps_the_planted_genes_and_drops_others():
    search = GeneticSearch((NaiveBayes(),), random_state=0).fit(*labelled(genes=16, effect=4))
    assert {"clinical:age", "g0", "g1"} <= set(search.get_feature_names_out())
    assert search.support_.sum() < 12
    assert search.candidates_["genes"][0] == tuple(search.get_feature_names_out()[1:])


def test_generations_improve_on_the_founders():
    def matches(chosen):
        return np.mean(np.isin(np.arange(30), chosen) == (np.arange(30) % 2))

    def best(generations):
        searches = [GeneticSearch((), generations=generations, random_state=seed) for seed in range(10)]
        return np.mean([max(search._evolve(30, matches).values()) for search in searches])

    assert best(9) > best(0) + 0.08


def test_with_no_genes_there_is_nothing_to_choose():
    X, y = labelled()
    assert GeneticSearch((NaiveBayes(),)).fit(X[["clinical:age"]], y).support_.tolist() == [True]
