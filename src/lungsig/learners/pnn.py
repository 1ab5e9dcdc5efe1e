"""The hybrid paper's probabilistic neural network, as a transformer."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution
from scipy.stats import rankdata
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lungsig.cohort.arrays import CLINICAL_PREFIX, Labels, read_labels
from lungsig.errors import InputError, some
from lungsig.kernels.densities import log_densities
from lungsig.learners.base import Estimator
from lungsig.learners.classifier import by_value
from lungsig.scoring.composed import Columns, Stack
from lungsig.scoring.distances import DensityRatio
from lungsig.scoring.predictors import Predictor

SCORE = f"{CLINICAL_PREFIX}z"
SIGMA_RANGE = (0.01, 1.5)
# The search costs the square of the patients per class, and more than these hardly move the widths.
MOST_IN_FEEDBACK = 300


def draw_populations(labels: Labels, count: int, rng: np.random.Generator) -> np.ndarray:
    """Bootstrap each class, by weight, to the smaller one's size. The shape is (count, 2, patients)."""
    size = min(labels.label.sum(), (~labels.label).sum())
    groups = [rng.choice(len(weight), (count, size), p=weight / weight.sum()) for weight in labels.by_class]
    return np.stack(groups, axis=1)


class NetworkScore(TransformerMixin, Estimator):
    """Replace some continuous columns by z, the log ratio of the two classes' Gaussian kernel densities.

    A higher z means a higher risk, so its sign is the opposite of the paper's. It comes first, as
    `clinical:z`, and the other columns follow. Differential evolution finds a kernel width for each column.

    Parameters
    ----------
    columns : tuple, optional
        The columns to combine; by default all.
    population, generations, crossover, scale
        The evolution's NP, G, Cr and F.
    feedback_samples, score_samples : int
        The bootstrap populations that a candidate's AUC (Nt) and a patient's z (Nsc) are averaged over.
    in_sample : bool
        Let a training patient count towards their own densities, as the paper does. Otherwise
        `fit_transform` leaves them out, so that the next step sees scores like those of new patients.
    random_state : int, optional
        The seed of its random draws.

    Attributes
    ----------
    sigmas_ : array of shape (combined columns,)
        The widths, as shares of each column's range.
    auc_ : float
        Their leave-two-out AUC, which the search has flattered.

    Examples
    --------
    >>> from lungsig.cohort.examples import class_example
    >>> X, y = class_example()
    >>> network = NetworkScore(columns=("g0", "g1"), random_state=0)
    >>> network.fit_transform(X[["g0", "g1", "g2"]], y).columns.tolist()
    ['clinical:z', 'g2']
    """

    def __init__(
        self,
        columns: tuple[Any, ...] | None = None,
        population: int = 40,
        generations: int = 3,
        crossover: float = 0.9,
        scale: float = 0.2,
        feedback_samples: int = 5,
        score_samples: int = 20,
        in_sample: bool = False,
        random_state: int | None = None,
    ):
        self.columns = columns
        self.population = population
        self.generations = generations
        self.crossover = crossover
        self.scale = scale
        self.feedback_samples = feedback_samples
        self.score_samples = score_samples
        self.in_sample = in_sample
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        features = self._read_training(X)
        labels = read_labels(y, len(features.values))
        wanted = features.names if self.columns is None else self.columns
        if not len(wanted):
            raise InputError("There is no column to combine. Give at least one number or ordered category.")
        if absent := [name for name in wanted if name not in features.names]:
            raise InputError(f"X lacks the columns to combine: {some(absent)}. It has {some(features.names)}.")
        self.combined_ = np.isin(features.names, np.array(wanted, object))
        labels = by_value(features.values[:, self.combined_], labels)
        self._rows = labels.rows
        points = features.values[np.ix_(labels.rows, self.combined_)].astype(np.float64)
        span = np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1.0)
        rng = np.random.default_rng(self.random_state)
        # Every candidate meets the same populations, or a lucky draw would outlive better widths.
        feedback = draw_populations(labels, self.feedback_samples, rng)[:, :, :MOST_IN_FEEDBACK]
        found = differential_evolution(
            lambda sigmas: -self._leave_two_out_auc(points / (span * sigmas), feedback),
            [SIGMA_RANGE] * len(span),
            strategy="rand1bin",
            maxiter=self.generations,
            mutation=self.scale,
            recombination=self.crossover,
            init=rng.uniform(*SIGMA_RANGE, (self.population, len(span))),
            updating="deferred",
            tol=0,
            polish=False,
            seed=rng,
        )
        self.sigmas_ = found.x
        self.auc_ = -found.fun
        self.network_ = DensityRatio(points, span * found.x, draw_populations(labels, self.score_samples, rng))
        return self

    def _leave_two_out_auc(self, points: np.ndarray, populations: np.ndarray) -> float:
        """Score the k-th patient of each class by the rest of their population, for every k."""
        size = populations.shape[2]
        z = np.zeros((len(populations), 2 * size))
        for scores, population in zip(z, populations, strict=True):
            for sign, group in zip((-1, 1), population, strict=True):
                # A bootstrap repeats patients. Left in, their copies reward the narrowest kernel.
                names = np.arange(size) if self.in_sample else group
                scores += sign * log_densities(points, population.ravel(), group, names, np.tile(names, 2))
        return float((rankdata(z, axis=1)[:, size:].mean() - (size + 1) / 2) / size)

    def freeze(self) -> Predictor:
        """Give `transform` as a predictor."""
        check_is_fitted(self)
        z = Stack((Columns(np.flatnonzero(self.combined_)),), self.network_)
        others = np.flatnonzero(~self.combined_)
        return Stack((z, Columns(others)), Columns(np.arange(1 + len(others))))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array([SCORE, *self._names_in(input_features)[~self.combined_]], object)

    def transform(self, X: Any) -> pd.DataFrame:
        values = self.freeze()(self._read_new(X))
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(values, index, self.get_feature_names_out())

    def fit_transform(self, X: Any, y: Any) -> pd.DataFrame:
        transformed = self.fit(X, y).transform(X)
        if not self.in_sample:
            network = self.network_
            points, patients = network.points / network.widths, np.arange(len(network.points))
            densities = [
                [log_densities(points, patients, group, group, patients) for group in population]
                for population in network.populations
            ]
            good, bad = np.mean(densities, axis=0)
            transformed.iloc[self._rows, 0] = np.arcsinh(bad - good)
        return transformed
