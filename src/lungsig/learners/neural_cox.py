"""A small neural network for the Cox likelihood, after Faraggi and Simon (1995)."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from lungsig.learners.offset import GeneScore, Grid, OffsetLearner, Training
from lungsig.scoring.composed import Rectified, Stack
from lungsig.scoring.predictors import Linear

MOMENTUM = 0.9
# The standard deviation of a hidden unit's input at the start. It is small, so that what is learnt soon outweighs it.
INITIAL_SD = 0.1


class Network(NamedTuple):
    hidden: np.ndarray  # (genes, units)
    bias: np.ndarray  # (units,)
    output: np.ndarray  # (units,)

    def activations(self, genes: np.ndarray) -> np.ndarray:
        return np.maximum(genes @ self.hidden + self.bias, 0)

    def gradient(self, scores: np.ndarray, training: Training) -> "Network":
        """Differentiate the log partial likelihood of the offset plus the network's output."""
        activations = self.activations(scores)
        residual = (training.sets.observed - training.expected(activations @ self.output)).astype(scores.dtype)
        by_unit = np.outer(residual, self.output) * (activations > 0)
        return Network(scores.T @ by_unit, by_unit.sum(axis=0), residual @ activations)


class NeuralCox(OffsetLearner):
    """One hidden layer of rectified units, whose output is added to the clinical model's log hazard.

    It climbs the partial likelihood of all patients at once, with momentum. Stopping early is its only penalty.

    Parameters
    ----------
    epochs : int or sequence of int
        The numbers of steps to choose from.
    hidden_units : int
        The width of the hidden layer.
    learning_rate : float
        The greatest length of a step, in the space of all weights on standardised genes.
    inner_folds : int
        The folds in which it is tuned and its slope is cross-fitted. docs/estimators.md has the scheme.
    random_state : int, optional
        The seed of its random draws.

    Attributes
    ----------
    features_used_ : array
        The clinical terms, then the genes in the score.
    feature_importances_ : array of shape (features used,)
        The score's mean steepness per standard deviation of each gene, with 100 for the steepest. NaN for the
        clinical terms beside them.
    clinical_coef_ : array of shape (clinical terms,)
        The log hazard ratio of each clinical term.
    slope_ : float
        The log hazard ratio per standard deviation of the score in new patients. If it is 0, no genes are used.
    cross_fitted_risk_ : array of shape (patients,)
        The training patients' predictions, each from a score learnt without them. The baseline hazard rests on these.
    best_params_ : dict
        The settings that the inner folds chose.
    tuning_ : DataFrame
        Each setting, with the `z` of its cross-fitted score beside the clinical terms.

    Examples
    --------
    >>> from lungsig.cohort.examples import survival_example
    >>> X, y = survival_example()
    >>> model = NeuralCox(random_state=0).fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.7
    True
    """

    _tuned: ClassVar = {"epochs": int}
    _fixed: ClassVar = {"hidden_units": int, "learning_rate": float}

    def __init__(
        self,
        epochs: int | Sequence[int] = (10, 20, 40, 80, 160),
        *,
        hidden_units: int = 16,
        learning_rate: float = 0.05,
        inner_folds: int = 5,
        random_state: Any = None,
    ) -> None:
        self.epochs = epochs
        self.hidden_units = hidden_units
        self.learning_rate = learning_rate
        self.inner_folds = inner_folds
        self.random_state = random_state

    def _scores(self, training: Training, grid: Grid, genes: np.ndarray) -> np.ndarray:
        networks = self._train(training, grid["epochs"])
        return np.array([network.activations(genes) @ network.output for network in networks])

    def _learn(self, training: Training, **setting: Any) -> GeneScore:
        (network,) = self._train(training, [setting["epochs"]])
        units = map(Linear, network.hidden.T.copy(), network.bias.tolist())
        predictor = Stack(tuple(map(Rectified, units)), Linear(network.output))
        slopes = ((network.activations(training.genes) > 0) * network.output) @ network.hidden.T
        steepness = np.abs(slopes).mean(axis=0) * training.genes.std(axis=0)
        return GeneScore(np.arange(len(steepness)), predictor, 100 * steepness / (steepness.max() or 1))

    def _train(self, training: Training, epochs: list[int]) -> Iterator[Network]:
        """Yield the network after each of `epochs`, with weights for the genes in their own units."""
        scores, sd = training.standard_scores()
        mean = training.genes.mean(axis=0, dtype=np.float64)
        rng = np.random.default_rng(training.seed)
        network = Network(
            hidden=rng.normal(0, INITIAL_SD / np.sqrt(len(sd)), (len(sd), self.hidden_units)).astype(np.float32),
            bias=np.zeros(self.hidden_units, np.float32),
            output=np.resize(np.array([INITIAL_SD, -INITIAL_SD], np.float32), self.hidden_units),
        )
        velocities = [np.zeros_like(weights) for weights in network]
        for epoch in range(1, max(epochs) + 1):
            gradients = network.gradient(scores, training)
            # Steps of one length suit any number of patients and of genes, however correlated.
            length = float(np.sqrt(sum(np.vdot(gradient, gradient) for gradient in gradients))) or 1.0
            for weights, velocity, gradient in zip(network, velocities, gradients, strict=True):
                velocity += (1 - MOMENTUM) * (gradient / length - velocity)
                weights += self.learning_rate * velocity
            if epoch in epochs:
                hidden = network.hidden.astype(np.float64) / sd[:, None]
                yield Network(hidden, network.bias - mean @ hidden, network.output.astype(np.float64))
