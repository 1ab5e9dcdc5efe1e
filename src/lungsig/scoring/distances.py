"""Forms that compare a patient with stored training patients, by a Gaussian kernel."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from .forms import Form, Linear


@dataclass(frozen=True, eq=False)
class Distances(Form):
    """A function of the squared distances to `points`, each feature in units of its entry in `widths`."""

    points: np.ndarray
    widths: np.ndarray

    @abstractmethod
    def _summarise(self, distances: np.ndarray) -> np.ndarray:
        """Map shape (patients, points) to (patients,)."""

    def __call__(self, features: np.ndarray) -> np.ndarray:
        pairs_per_block = 2**15  # stays in the processor's cache while every feature is added
        columns = np.divide(self.points, self.widths).T.copy()
        results = []
        for block in np.array_split(features, 1 + len(features) * len(self.points) // pairs_per_block):
            distances = np.zeros((len(block), len(self.points)))
            for own, stored in zip((block / self.widths).T, columns, strict=True):
                distances += np.square(own[:, None] - stored)
            results.append(self._summarise(distances))
        return np.concatenate(results)


@dataclass(frozen=True, eq=False)
class KernelSum(Distances):
    """A support vector machine's decision value."""

    of_similarities: Linear

    def _summarise(self, distances: np.ndarray) -> np.ndarray:
        return self.of_similarities(np.exp(-distances))


@dataclass(frozen=True, eq=False)
class DensityRatio(Distances):
    """The log of the bad outcomes' density over the good outcomes', averaged and then compressed by asinh.

    `populations` has shape (populations, 2, patients): rows of `points`, the good outcomes first.
    """

    populations: np.ndarray

    def _summarise(self, distances: np.ndarray) -> np.ndarray:
        total = np.zeros(len(distances))
        for population in self.populations:
            drawn = np.take(distances, population, axis=1)
            # Measured from the nearest patient, or a narrow kernel would round both densities to zero.
            nearest = drawn.min(axis=2, keepdims=True)
            log_density = np.log(np.exp(nearest - drawn).sum(axis=2)) - nearest[:, :, 0]
            total += log_density[:, 1] - log_density[:, 0]
        return np.arcsinh(total / len(self.populations))
