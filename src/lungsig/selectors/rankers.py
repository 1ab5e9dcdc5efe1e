"""Scores of single genes against two weighted classes. `values` has a row for each patient in `y`."""

import numpy as np
import pandas as pd

from lungsig.cohort.arrays import Labels
from lungsig.kernels.entropy import discretised_scores
from lungsig.kernels.rankers import manhattan, one_rule_accuracy, weighted_differences
from lungsig.stats.two_sample import sorted_blocks

ONE_RULE_BUCKET = 6.0
RELIEF_NEIGHBOURS = 10
# Relief's m. Finding every patient's neighbours is quadratic, so a larger cohort has this many drawn.
RELIEF_INSTANCES = 1_100


def relief(values: np.ndarray, labels: Labels, random_state: int | None = None) -> np.ndarray:
    """ReliefF: how much more a gene differs from the other class's nearest than from one's own class's."""
    scaled = np.ascontiguousarray(values[labels.rows], np.float32)
    scaled -= scaled.min(axis=0)
    scaled /= np.maximum(scaled.max(axis=0), np.finfo(np.float32).tiny)
    instances = np.sort(np.random.default_rng(random_state).permutation(len(scaled))[:RELIEF_INSTANCES])
    neighbours, weights = [], []
    for patients in np.array_split(instances, 1 + len(instances) // 128):
        distances = manhattan(scaled[patients], scaled)
        distances[np.arange(len(patients)), patients] = np.inf
        sides = []
        for label in False, True:
            members = np.flatnonzero(labels.label == label)
            nearest = members[np.argsort(distances[:, members], kind="stable")[:, :RELIEF_NEIGHBOURS]]
            share = labels.weight[nearest] * (nearest != patients[:, None])
            share /= np.maximum(share.sum(axis=1, keepdims=True), 1e-12)
            sign_and_weight = np.where(labels.label[patients] == label, -1, 1) * labels.weight[patients]
            sides.append((nearest, sign_and_weight[:, None] * share))
        neighbours.append(np.hstack([nearest for nearest, _ in sides]))
        weights.append(np.hstack([weight for _, weight in sides]))
    return (
        weighted_differences(scaled, instances, np.vstack(neighbours), np.vstack(weights))
        / labels.weight[instances].sum()
    )


def seven_rankers(
    values: np.ndarray, labels: Labels, folds: np.ndarray, random_state: int | None = None
) -> pd.DataFrame:
    """Score each gene as WEKA's seven evaluators do by default. `folds` has each patient's OneR fold."""
    good, bad = labels.by_class
    blocks = [
        np.column_stack(
            [discretised_scores(*block, good, bad), one_rule_accuracy(*block, good, bad, folds, ONE_RULE_BUCKET)]
        )
        for block in sorted_blocks(values, labels)
    ]
    names = ["information_gain", "gain_ratio", "symmetrical_uncertainty", "chi_square", "one_rule"]
    scores = pd.DataFrame(np.vstack(blocks), columns=names)
    # WEKA's filtered evaluator is information gain on a subsample that by default holds everyone.
    return scores.assign(filtered=scores["information_gain"], relief=relief(values, labels, random_state))
