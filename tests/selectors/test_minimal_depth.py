import numpy as np
import pandas as pd
import pytest

from lungsig.cohort.arrays import outcome_array
from lungsig.learners.survival_forest import SurvivalForest
from lungsig.selectors.minimal_depth import MinimalDepthSeeds


@pytest.fixture
def cohort():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 30))).add_prefix("g")
    X.insert(2, "clinical:age", rng.normal(size=300))
    time = rng.exponential(np.exp(X.g7 - X.g3 - X["clinical:age"]))
    return X, outcome_array(event=rng.random(300) < 0.7, time=time)


def test_drivers_come_first_and_most_noise_is_dropped(cohort):
    seeds = MinimalDepthSeeds(200, random_state=0).fit(*cohort)
    assert set(seeds.table_.index[:2]) == {"g3", "g7"}
    kept = seeds.table_.index[seeds.table_.depth <= seeds.threshold_]
    assert set(seeds.get_feature_names_out()) == {"clinical:age", *kept}
    assert 2 <= len(kept) < 12


def test_depths_are_those_of_the_full_forest_on_the_genes_alone(cohort):
    X, y = cohort
    genes = X.drop(columns="clinical:age")
    seeds = MinimalDepthSeeds(30, random_state=1, n_jobs=2).fit(X, y)
    forest = SurvivalForest(30, random_state=1).fit(genes, y)
    np.testing.assert_array_equal(seeds.table_.depth[genes.columns], forest.minimal_depth_)


def test_without_events_no_gene_is_kept(cohort):
    X, y = cohort
    y["event"] = False
    assert MinimalDepthSeeds(10).fit(X, y).get_feature_names_out().tolist() == ["clinical:age"]


def test_clinical_terms_alone_pass_through(cohort):
    X, y = cohort
    assert MinimalDepthSeeds(10).fit(X[["clinical:age"]], y).support_.tolist() == [True]
