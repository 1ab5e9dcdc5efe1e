"""Simulated data for the tests of Cox models: R's reference cohort, and awkward small ones."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from lungsig.cohort.arrays import outcome_array, read_survival

R = json.loads(Path(__file__).with_name("cox.json").read_text())
X = pd.DataFrame(R["x"], columns=["clinical:age", "clinical:sex=male", "normal", "strong", "counts"])


def outcome(time, event=True, stratum=0):
    time, event, stratum = np.broadcast_arrays(time, event, stratum)
    return outcome_array(event=event.astype(bool), time=time.astype(float), stratum=stratum)


def survival_of(y):
    return read_survival(y, len(y))


def reference(case):
    """Return `y`, the weights and R's answers for `tied`, `stratified` or `weighted`."""
    y = outcome(R["time"], R["event"], 0 if case == "tied" else R["stratum"])
    weights = np.array(R["weight"]) if case == "weighted" else None
    return y, weights, {name: np.array(value) for name, value in R[case].items()}


def simulate(patients, genes, seed=0):
    """Return normal genes, of which the first raises the risk and the second lowers it, and a tied `y`."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(patients, genes))
    time = np.ceil(20 * random.exponential(np.exp(values[:, 1] - values[:, 0])))
    return values, outcome(time, random.random(patients) < 0.7, random.integers(2, size=patients))


@st.composite
def awkward(draw):
    """Draw tiny cohorts, rich in ties, constant genes and separation, with any number of events from 0."""
    patients = draw(st.integers(1, 14))

    def column(elements):
        return draw(st.lists(elements, min_size=patients, max_size=patients))

    values = np.array([column(st.integers(-2, 2)) for _ in range(3)], float).T
    return values, outcome(column(st.integers(0, 4)), column(st.booleans()), column(st.integers(0, 1)))
