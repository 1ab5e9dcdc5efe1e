"""Predictors that compare a patient with stored training patients, by a Gaussian kernel.

Each patient gets a matrix product of their own, since BLAS rounds a row of a larger one according to its place.
"""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .predictors import Linear, Predictor, in_blocks

# This many kernel values stay in the processor's cache.
VALUES_AT_ONCE = 2**15
# The exponential of anything lower is no normal number, and is slow to work with.
LOWEST_EXPONENT = -700.0
# Beside a density above this, what that floor adds is lost in rounding.
LEAST_EXACT_DENSITY = 1e-280
# In widths. The square of a wilder value would leave rounding errors whose exponential overflows.
FURTHEST = 1e7


@dataclass(frozen=True, eq=False)
class Distances(Predictor):
    """A function of the squared distances to `points`, each feature in units of its entry in `widths`."""

    points: np.ndarray
    widths: np.ndarray

    @abstractmethod
    def _summarise(self, exponents: np.ndarray) -> np.ndarray:
        """Map minus the squared distances, of shape (patients, points), to (patients,). They may be overwritten."""

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return in_blocks(lambda block: self._summarise(self._exponents(block)), self._scaled(features), self._rows)

    def with_each_typical(self, features: np.ndarray, typical: np.ndarray) -> np.ndarray:
        usual = self._scaled(typical)

        def swap_terms(block: np.ndarray) -> np.ndarray:
            exponents, results = self._exponents(block), np.empty((len(block), 1 + len(usual)))
            # Putting t in the place of x adds (x - p)² - (t - p)², which is (x - t)(x + t - 2p).
            sums, differences = (block + usual)[:, :, None], (block - usual)[:, :, None]
            step = max(1, self._rows // max(1, len(block)))
            for first in range(0, len(usual), step):
                some = slice(first, first + step)
                swapped = sums[:, some] - self._twice_columns[some]
                swapped *= differences[:, some]
                swapped += exponents[:, None]
                summaries = self._summarise(swapped.reshape(-1, len(self.points)))
                results[:, 1:][:, some] = summaries.reshape(swapped.shape[:2])
            results[:, 0] = self._summarise(exponents)
            return results

        return in_blocks(swap_terms, self._scaled(features), self._rows)

    @property
    def _rows(self) -> int:
        return VALUES_AT_ONCE // len(self.points)

    def _scaled(self, features: np.ndarray) -> np.ndarray:
        """Centred too, so that little cancels when a distance is found from squares and a product."""
        return np.divide(features - self._mean, self.widths, order="C").clip(-FURTHEST, FURTHEST)

    @cached_property
    def _mean(self) -> np.ndarray:
        return self.points.mean(axis=0, dtype=np.float64)

    @cached_property
    def _twice_columns(self) -> np.ndarray:
        return 2 * self._scaled(self.points).T.copy()

    @cached_property
    def _squared_lengths(self) -> np.ndarray:
        return np.square(self._scaled(self.points)).sum(axis=1)

    def _exponents(self, block: np.ndarray) -> np.ndarray:
        exponents = (block[:, None] @ self._twice_columns)[:, 0]
        exponents -= self._squared_lengths
        exponents -= np.vecdot(block, block)[:, None]
        return exponents


@dataclass(frozen=True, eq=False)
class KernelSum(Distances):
    """A support vector machine's decision value."""

    of_similarities: Linear

    def _summarise(self, exponents: np.ndarray) -> np.ndarray:
        similarities = np.exp(exponents, out=exponents)
        return np.vecdot(similarities, self.of_similarities.weights) + self.of_similarities.intercept


@dataclass(frozen=True, eq=False)
class DensityRatio(Distances):
    """The log of the bad outcomes' density over the good outcomes', averaged and then compressed by asinh.

    `populations` has shape (populations, 2, patients): rows of `points`, the good outcomes first.
    """

    populations: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        # Rows repeat where a feature that the network doesn't read is replaced, and where the inputs are whole.
        distinct, places = np.unique(features, axis=0, return_inverse=True)
        return super().__call__(distinct)[places.ravel()]

    @cached_property
    def _times_drawn(self) -> np.ndarray:
        """How often each class of each population has each point."""
        groups = self.populations.reshape(-1, self.populations.shape[2])
        return np.array([np.bincount(group, minlength=len(self.points)) for group in groups], np.float64)

    def _summarise(self, exponents: np.ndarray) -> np.ndarray:
        # Measured from the nearest patient, or a narrow kernel would round both densities to zero.
        exponents -= exponents.max(axis=1, keepdims=True)
        kernel = np.exp(np.maximum(exponents, LOWEST_EXPONENT))
        densities = (self._times_drawn @ kernel[:, :, None]).reshape(len(kernel), *self.populations.shape[:2])
        logs = np.log(densities)
        # A group that lies far beyond that patient is measured from its own nearest.
        patients, populations, classes = np.nonzero(densities < LEAST_EXACT_DENSITY)
        if len(patients):
            drawn = exponents[patients[:, None], self.populations[populations, classes]]
            nearest = drawn.max(axis=1)
            logs[patients, populations, classes] = np.log(np.exp(drawn - nearest[:, None]).sum(axis=1)) + nearest
        return np.arcsinh((logs[:, :, 1] - logs[:, :, 0]).mean(axis=1))
