import numpy as np
import pandas as pd
import pytest
from sksurv.util import Surv

from lungsig import Cox, CoxPanel


def cohort(effect, genes=500, seed=0):
    """Simulated: the first 20 genes measure one programme, with alternating signs."""
    rng = np.random.default_rng(seed)
    programme, age = rng.normal(size=(2, 400))
    values = rng.normal(size=(400, genes))
    values[:, :20] += (programme[:, None] * np.tile([1, -1], 10))[:, :genes]
    X = pd.DataFrame(values).add_prefix("G")
    X.insert(0, "clinical:age", age)
    time = rng.exponential(np.exp(-effect * programme - 0.5 * age))
    return X, Surv.from_arrays(time < 1, np.minimum(time, 1))


def test_it_finds_a_programme_and_its_strength():
    panel = CoxPanel(size=20, random_state=0).fit(*cohort(effect=0.7))
    assert len({f"G{gene}" for gene in range(20)} & set(panel.features_used_)) >= 18
    X, y = cohort(effect=0.7, seed=1)
    assert Cox().fit(panel.predict(X)[:, None], y).coef_[0] == pytest.approx(1, abs=0.2)


def test_noise_gets_little_weight_though_it_fits_the_training_patients_well():
    X, y = cohort(effect=0)
    panel = CoxPanel(random_state=0).fit(X, y)
    chosen = X[panel.table_.index] @ panel.table_["weight"]
    assert Cox().fit((chosen / chosen.std()).to_frame(), y).coef_[0] > 0.6
    assert np.std(panel.predict(X) - panel.coef_[0] * X["clinical:age"]) < 0.25


@pytest.mark.parametrize("genes", [0, 1, 3])
def test_it_works_with_hardly_any_genes(genes):
    X, y = cohort(effect=0.7, genes=genes)
    assert list(CoxPanel(random_state=0).fit(X.assign(flat=1.0), y).features_used_) == list(X.columns)
