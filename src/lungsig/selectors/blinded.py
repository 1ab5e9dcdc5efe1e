"""Selection that leaves patients unseen, for a later step to calibrate on."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from lungsig.cohort.arrays import Features, outcome_array, read_labels
from lungsig.learners.inner_folds import validation_split
from lungsig.selectors.base import GeneSelector


class Blinded(GeneSelector):
    """Run `selector` with no weight on the validation patients of `y`.

    Genes look strong on the patients that they were chosen for, even in cross-validation. Probabilities
    calibrated there would be too extreme, and too high on average where most patients have the event.

    Parameters
    ----------
    selector : GeneSelector
        One for two classes.

    Attributes
    ----------
    selector_ : GeneSelector
        The copy of `selector` that chose the genes.

    Examples
    --------
    >>> from lungsig.cohort.examples import class_example
    >>> from lungsig.learners import mark_validation
    >>> from lungsig.selectors import RankerVote
    >>> X, y = class_example()
    >>> selector = Blinded(RankerVote(top=2, random_state=0)).fit(X, mark_validation(y, random_state=1))
    >>> selector.get_feature_names_out().tolist()
    ['clinical:age', 'g0', 'g1']
    """

    def __init__(self, selector: GeneSelector):
        self.selector = selector

    @property
    def table_(self) -> pd.DataFrame:
        """The selector's, if it has one."""
        return self.selector_.table_

    def _select(self, features: Features, y: Any) -> np.ndarray:
        patients = len(features.values)
        fitting, _ = validation_split(read_labels(y, patients))
        blind = outcome_array(label=np.zeros(patients, bool), weight=np.zeros(patients))
        blind["label"][fitting.rows], blind["weight"][fitting.rows] = fitting.label, fitting.weight
        self.selector_ = clone(self.selector)
        return self.selector_._select(features, blind)
