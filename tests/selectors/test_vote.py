import pandas as pd
from references.class_cases import labelled

from lungsig.selectors.vote import RankerVote, count_votes


def test_a_ranker_chooses_its_top_genes_with_their_ties_but_never_a_useless_one():
    scores = pd.DataFrame({"relief": [0.3, 0.2, 0.2, 0.1], "filtered": [0.1, 0, 0, 0], "one_rule": [0.6] * 4})
    assert count_votes(scores, majority_rate=0.6, top=2).tolist() == [2, 1, 1, 0]


def test_the_vote_keeps_the_planted_genes():
    X, y = labelled(300, genes=30, effect=2)
    assert RankerVote(random_state=0).fit_transform(X, y).columns.tolist() == ["clinical:age", "g0", "g1"]


def test_an_empty_vote_leaves_the_clinical_terms():
    X, y = labelled(effect=0)
    assert RankerVote(random_state=0).fit_transform(X, y).columns.tolist() == ["clinical:age"]
