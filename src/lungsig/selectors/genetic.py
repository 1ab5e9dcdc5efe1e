"""A genetic search over sets of genes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from lungsig.cohort.arrays import Features, read_labels
from lungsig.learners.classifier import Classifier
from lungsig.learners.inner_folds import inner_folds
from lungsig.selectors.base import GeneSelector


class GeneticSearch(GeneSelector):
    """Evolve sets of genes towards the highest cross-validated accuracy, averaged over `learners`.

    This is Goldberg's simple algorithm, as in WEKA. The best set so far survives, parents are drawn by
    roulette, a pair swaps tails with probability `crossover`, and a child has one gene flipped with
    probability `mutation`. Of equally fit sets, the smallest wins.

    Parameters
    ----------
    learners : tuple of Classifier
        The classifiers that judge a set.
    population, generations : int
        How many sets there are in a generation, and how many generations are bred.
    crossover, mutation : float
        The probabilities of those two steps.
    folds : int
        The folds of the cross-validation.
    random_state : int, optional
        The seed of its random draws.

    Attributes
    ----------
    candidates_ : DataFrame
        Every set tried, fittest first: its `genes` as a tuple, and its `accuracy`.

    Examples
    --------
    >>> from lungsig.cohort.examples import class_example
    >>> from lungsig.learners import NaiveBayes
    >>> X, y = class_example()
    >>> selector = GeneticSearch((NaiveBayes(),), random_state=0).fit(X, y)
    >>> "g0" in selector.candidates_["genes"][0]
    True
    """

    def __init__(
        self,
        learners: tuple[Classifier, ...],
        population: int = 16,
        generations: int = 9,
        crossover: float = 0.485,
        mutation: float = 0.203,
        folds: int = 3,
        random_state: int | None = None,
    ):
        self.learners = learners
        self.population = population
        self.generations = generations
        self.crossover = crossover
        self.mutation = mutation
        self.folds = folds
        self.random_state = random_state

    def _select(self, features: Features, y: Any) -> np.ndarray:
        labels = read_labels(y, len(features.values))
        genes = np.flatnonzero(~features.clinical)
        folds = list(inner_folds(labels, self.folds, self.random_state))
        learners = clone(self.learners)

        def accuracy(chosen: tuple[int, ...]) -> float:
            panel = features.columns(np.append(genes[list(chosen)], np.flatnonzero(features.clinical)))
            correct = sum(
                held.weight @ ((learner.learn(panel, fitting)(panel.values[held.rows]) >= 0.5) == held.label)
                for fitting, held in folds
                for learner in learners
            )
            return correct / (labels.weight.sum() * len(learners))

        tried = self._evolve(len(genes), accuracy) if len(genes) else {(): accuracy(())}
        names = [tuple(features.names[genes[list(chosen)]]) for chosen in tried]
        self.candidates_ = pd.DataFrame({"genes": names, "accuracy": tried.values()})
        return np.isin(np.arange(len(features.names)), genes[list(next(iter(tried)))])

    def _evolve(self, genes: int, fitness: Callable[[tuple[int, ...]], float]) -> dict[tuple[int, ...], float]:
        """Return the fitness of every set tried, best first."""
        rng = np.random.default_rng(self.random_state)
        # Each founder has a density of its own, so that small and large sets both get a start.
        members = rng.random((self.population, genes)) < rng.random((self.population, 1))
        tried: dict[tuple[int, ...], float] = {}
        for _ in range(self.generations + 1):
            empty = ~members.any(axis=1)
            members[empty, rng.integers(genes, size=empty.sum())] = True
            sets = [tuple(np.flatnonzero(member).tolist()) for member in members]
            tried |= {chosen: fitness(chosen) for chosen in dict.fromkeys(sets) if chosen not in tried}
            tried = dict(sorted(tried.items(), key=lambda item: (-item[1], len(item[0]))))
            members = self._breed(members, np.array([tried[chosen] for chosen in sets]), rng)
            members[0] = np.isin(np.arange(genes), next(iter(tried)))
        return tried

    def _breed(self, members: np.ndarray, fitness: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        size, genes = members.shape
        # Accuracies lie close together, so the wheel goes by their excess over the lowest.
        excess = fitness - fitness.min() + 1e-6
        first, second = members[rng.choice(size, (2, (size + 1) // 2), p=excess / excess.sum())]
        crossed = rng.random((len(first), 1)) < self.crossover
        tail = crossed & (np.arange(genes) >= rng.integers(genes, size=crossed.shape))
        children = np.vstack([np.where(tail, second, first), np.where(tail, first, second)])[:size]
        children[np.arange(size), rng.integers(genes, size=size)] ^= rng.random(size) < self.mutation
        return children
