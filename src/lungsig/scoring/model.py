"""A fitted variant, frozen: the one thing that evaluation and serving both predict from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .answers import Answer, Columns
from .fields import Field
from .forms import Form
from .frozen import Frozen
from .platform import Platform


@dataclass(frozen=True, eq=False)
class Model(Frozen):
    """From a patient's clinical fields and measured genes to an answer.

    Attributes
    ----------
    genes : tuple of str
        Every gene that must be measured: those among the `features`, then the reference genes.
    units : array of shape (genes,)
        What each gene's standard score is multiplied by to give its feature.
    platforms : tuple of Platform
        Those of the training cohorts, named in `trained_on`, then any calibrated later.
    features : tuple of str
        The clinical terms and genes that `form` takes, in order. `typical` holds their training means.
    """

    fields: tuple[Field, ...]
    genes: tuple[str, ...]
    units: np.ndarray
    platforms: tuple[Platform, ...]
    features: tuple[str, ...]
    typical: np.ndarray
    form: Form
    answer: Answer
    trained_on: tuple[str, ...]
    simulated: bool

    @cached_property
    def signature(self) -> list[str]:
        """The genes that carry the prediction, without the reference genes."""
        return [name for name in self.features if name in self.genes]

    @cached_property
    def _feature_positions(self) -> np.ndarray:
        names = [term for field in self.fields for term in field.terms] + list(self.genes)
        return np.array([names.index(name) for name in self.features], int)

    def standardise(self, values: np.ndarray, platforms: np.ndarray) -> np.ndarray:
        """Map values of shape (patients, genes) to standard scores, each row on the platform named for it."""
        scores = np.zeros(values.shape)
        for platform in self.platforms:
            if (rows := platforms == platform.name).any():
                scores[rows] = platform.standardise(values[rows].astype(np.float64))
        return scores

    def feature_values(self, clinical: Columns, scores: np.ndarray) -> np.ndarray:
        terms = [field.encode(clinical[field.name]) for field in self.fields]
        return np.hstack([*terms, scores * self.units])[:, self._feature_positions]

    def answer_for(self, clinical: Columns, scores: np.ndarray) -> dict[str, np.ndarray]:
        """Answer for patients whose values are already cleaned and standardised."""
        return self.answer.columns(self.form, self.feature_values(clinical, scores), clinical)
