import pytest
from lifelines import CoxPHFitter

from lungsig.cohort.simulate import Design, simulate


def test_an_independent_fit_finds_the_stated_truth():
    cohort, truth = simulate("sim", Design(patients=4000, genes=90, hazard_ratio=1.6, event_rate=0.4), seed=0)
    table = cohort.clinical[["os_days", "os_event", "age", "stage"]].join(truth["risk_module"])
    fit = CoxPHFitter().fit(table, "os_days", "os_event", strata=["stage"])
    assert fit.hazard_ratios_["risk_module"] == pytest.approx(1.6, abs=0.1)
    assert table["os_event"].mean() == pytest.approx(0.4, abs=0.02)
    assert cohort.simulated


@pytest.mark.parametrize(("chemo", "confounded"), [("randomised", False), ("confounded", True)])
def test_only_confounded_treatment_follows_stage(chemo, confounded):
    clinical = simulate("sim", Design(patients=2000, genes=90, chemo=chemo), seed=0).cohort.clinical
    treated = (clinical["chemo"] == "yes").groupby(clinical["stage"] == "I").mean()
    assert (treated[False] - treated[True] > 0.1) == confounded
