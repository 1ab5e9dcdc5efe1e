import numpy as np
import pandas as pd
import pytest

from lungsig.cohort.arrays import outcome_array
from lungsig.errors import InputError
from lungsig.selectors.cox_screen import cox_screen
from lungsig.selectors.modified_covariate import ModifiedCovariateScreen


def trial(patients, tied=False, skewed=False):
    rng = np.random.default_rng(patients)
    genes, time = rng.standard_normal((patients, 300)), rng.exponential(1, patients)
    genes[:, 0] = 7
    y = outcome_array(
        event=rng.random(patients) < 0.6,
        time=np.ceil(2 * time) if tied else time,
        treated=rng.random(patients) < 0.4,
        cohort=np.arange(patients) % 2,
    )
    return pd.DataFrame(np.exp(1.5 * genes) if skewed else genes).add_prefix("g"), y


def refitted(X, y):
    products = (X - X.mean()).mul(y["treated"] - 0.5, axis=0).to_numpy()
    fits = [cox_screen(np.delete(products, i, axis=0), np.delete(y, i))["p"] < 0.05 for i in range(len(y))]
    return np.sum(fits, axis=0)


@pytest.mark.parametrize("patients", [30, 160])
@pytest.mark.parametrize(("tied", "skewed"), [(False, False), (True, False), (False, True)])
def test_counts_are_those_of_refitting_without_each_patient_of_each_cohort(patients, tied, skewed):
    X, y = trial(patients, tied, skewed)
    first, second = refitted(X[::2], y[::2]), refitted(X[1::2], y[1::2])
    screen = ModifiedCovariateScreen().fit(X, y)
    assert screen.support_.any() and (screen.support_ == (first + second > 0)).all()
    table = screen.table_.reindex(X.columns, fill_value=0)
    assert table.to_numpy().T.tolist() == [list(first + second), list(first), list(second)]


def test_an_outcome_without_two_arms_is_refused():
    X, y = trial(30)
    with pytest.raises(InputError, match="boolean field `treated`"):
        ModifiedCovariateScreen().fit(X, y[["event", "time"]])
    y["treated"] = True
    with pytest.raises(InputError, match="one arm only"):
        ModifiedCovariateScreen().fit(X, y)
