"""Selection that leaves patients unseen, for a later step to calibrate on."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from lungsig.cohort.arrays import Features, outcome_array, read_labels
from lungsig.learners.inner_folds import validation_split
from lungsig.selectors.base import GeneSelector


class Blinded(GeneSelector):
    """Run `selector` with no weight on the validation fifth of `random_state`.

    Genes look strong on the patients that they were chosen for, even in cross-validation. Probabilities
    calibrated there would be too extreme, and too high on average where most patients have the event.
    """

    def __init__(self, selector: GeneSelector, random_state: int = 0):
        self.selector = selector
        self.random_state = random_state

    @property
    def table_(self) -> pd.DataFrame:
        """The selector's, if it has one."""
        return self.selector_.table_

    def _select(self, features: Features, y: Any) -> np.ndarray:
        patients = len(features.values)
        fitting, _ = validation_split(read_labels(y, patients), self.random_state)
        blind = outcome_array(label=np.zeros(patients, bool), weight=np.zeros(patients))
        blind["label"][fitting.rows], blind["weight"][fitting.rows] = fitting.label, fitting.weight
        self.selector_ = clone(self.selector)
        return self.selector_._select(features, blind)
