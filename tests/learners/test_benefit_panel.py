import numpy as np
import pandas as pd
import pytest

from lungsig.cohort.arrays import outcome_array
from lungsig.learners.benefit_panel import BenefitPanel
from lungsig.learners.gene_modules import grow_modules


def trial(seed=0, change=-0.9, size=20, patients=500):
    """The first module carries risk, and the second changes chemotherapy's effect. Odd genes are reversed."""
    rng = np.random.default_rng(seed)
    modules, treated = rng.standard_normal((patients, 400)), rng.random(patients) < 0.5
    genes = modules[:, np.arange(400) // size] + (1 if size > 1 else 0.1) * rng.standard_normal((patients, 400))
    effect = change * modules[:, 1]
    time = rng.exponential(np.exp(-0.6 * modules[:, 0] - treated * effect))
    y = outcome_array(event=time < 1, time=np.minimum(time, 1), treated=treated)
    return pd.DataFrame(genes * (-1) ** np.arange(400)).rename(columns=str), y, effect


def test_a_module_is_its_seeds_neighbours_and_a_lone_gene_stays_alone():
    X, _, _ = trial()
    X["0"] = np.random.default_rng(1).standard_normal(500)
    lone, module = grow_modules(((X - X.mean()) / X.std()).to_numpy(), np.array([0, 24]))
    assert list(lone.genes) == [0] and sorted(module.genes[:20]) == list(range(20, 40))
    assert (module.loadings[:20] * (-1) ** module.genes[:20] > 0.5).all()
    assert np.abs(module.loadings[20:]).sum() < 0.4


@pytest.mark.parametrize(("size", "change"), [(1, -0.9), (5, 0.9), (20, -0.9), (100, 0.9)])
def test_it_recovers_each_patients_hazard_ratio(size, change):
    panel = BenefitPanel(max_genes=30).fit(*trial(0, change, size)[:2])
    X, _, effect = trial(1, change, size)
    error = panel.predict(X) - effect
    assert error.std() < 0.5 * effect.std() and len(panel.features_used_) <= 30
    assert (np.abs(error) < 1.96 * panel.freeze().standard_error(X[panel.features_used_].to_numpy())).mean() > 0.85


def test_a_prognostic_module_is_not_taken_for_a_predictive_one():
    table = BenefitPanel().fit(*trial()[:2]).table_
    modules = table.groupby(table.index.astype(int) // 20)["predictive"].max()
    assert modules[0] < 0.5 and modules[1] > 0.95


def test_without_an_interaction_it_predicts_much_the_same_for_all():
    spreads = [BenefitPanel().fit(X, y).predict(X).std() for X, y, _ in (trial(seed, 0) for seed in range(8))]
    assert np.median(spreads) < 0.1


def test_it_copes_with_constant_genes_and_with_an_arm_without_events():
    X, y, _ = trial(patients=80)
    assert not len(BenefitPanel().fit(X * 0, y).table_)
    y["event"] &= ~y["treated"]
    assert BenefitPanel().fit(X, y).predict(X).mean() < -1


def test_a_gene_that_only_a_few_early_deaths_express_is_left_out():
    X, y, _ = trial(change=0)
    X["rare"] = 0.0
    X.loc[np.argsort(np.where(y["treated"], y["time"], np.inf))[:3], "rare"] = 1
    assert "rare" not in BenefitPanel().fit(X, y).features_used_
