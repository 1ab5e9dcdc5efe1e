"""Splits of the training patients, for the choices that a pipeline makes by itself."""

from collections.abc import Iterator

import numpy as np

from lungsig.cohort.arrays import Labels

VALIDATION_FOLDS = 5


def fold_numbers(labels: Labels, folds: int, random_state: int | None) -> np.ndarray:
    """Deal the shuffled patients of one class, then of the other, round the folds."""
    shuffled = np.random.default_rng(random_state).permutation(len(labels.rows))
    numbers = np.empty_like(shuffled)
    numbers[shuffled[np.argsort(labels.label[shuffled], kind="stable")]] = np.arange(len(shuffled)) % folds
    return numbers


def inner_folds(labels: Labels, folds: int, random_state: int | None) -> Iterator[tuple[Labels, Labels]]:
    """Yield the patients to fit on, and the patients held out."""
    numbers = fold_numbers(labels, folds, random_state)
    for fold in np.unique(numbers):
        yield labels.subset(numbers != fold), labels.subset(numbers == fold)


def validation_split(labels: Labels, random_state: int | None) -> tuple[Labels, Labels]:
    """Hold out a fifth. Steps with the same seed hold out the same fifth, so that none has learnt from it."""
    return next(inner_folds(labels, VALIDATION_FOLDS, random_state))
