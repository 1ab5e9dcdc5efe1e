from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

from lungsig.studies.study import Variant


class Committee(BaseEstimator):
    def __init__(self, members):
        self.members = members


def test_the_recipe_of_a_tuple_of_estimators_follows_their_settings_and_not_their_seeds():
    def recipe(**settings):
        return Variant("", "", Pipeline([("model", Committee((DecisionTreeClassifier(**settings),)))])).recipe

    assert recipe(random_state=1) == recipe(random_state=2) != recipe(random_state=1, max_depth=2)
