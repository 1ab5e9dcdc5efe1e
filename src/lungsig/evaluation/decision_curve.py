"""Vickers and Elkin's net benefit of acting on a predicted risk."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

THRESHOLDS = np.arange(2, 92, 2) / 100


def decision_curve(risks: Mapping[str, np.ndarray], happened: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
    """Give the net benefit of each of `risks`, and of acting on `everyone`. `weights` allow for censoring."""
    table = pd.DataFrame({"threshold": THRESHOLDS})
    shares = weights / weights.sum()
    for name, risk in {**risks, "everyone": np.ones(len(happened))}.items():
        acted_on = risk >= THRESHOLDS[:, None]
        found, false_alarms = acted_on @ (shares * happened), acted_on @ (shares * ~happened)
        table[name] = found - false_alarms * THRESHOLDS / (1 - THRESHOLDS)
    return table
