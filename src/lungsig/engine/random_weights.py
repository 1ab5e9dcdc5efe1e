"""Place a fixed score among random gene sets that carry its own weights, so that nothing is fitted to either."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from lungsig.evaluation.estimates import Estimate, Evaluation, across_resamples, point
from lungsig.evaluation.new_information import Addition
from lungsig.preprocess.assay import Assay
from lungsig.stats.cox import score_test
from lungsig.tasks.gene_sets import draw_sets, set_scores

# With fewer genes to draw from than this many for each of the signature's, every set would be much the same.
LEAST_GENES_PER_MEMBER = 2


class Weighted(NamedTuple):
    """A score in one cohort, with the `weights` of its genes' standard scores."""

    assay: Assay
    weights: pd.Series
    addition: Addition


def among_random_sets(
    evaluation: Evaluation, cohorts: Sequence[Weighted], directed: bool, sets: int, seed: int
) -> Evaluation:
    """Add `random_p`: the share of random sets with as high a score test, given the covariates.

    A random set claims no direction, so it takes the better one. Over several cohorts each set has the same genes
    in all, since what a set owes to biology repeats from cohort to cohort, and the tests are summed.
    """
    members = reduce(pd.Index.union, (cohort.weights.index for cohort in cohorts))
    pool = reduce(pd.Index.intersection, (cohort.assay.genes for cohort in cohorts)).sort_values()
    if len(pool) < LEAST_GENES_PER_MEMBER * len(members):
        note = f"{len(pool):,} genes are too few to draw random sets of {len(members):,} from"
        return evaluation.with_metrics(random_p=Estimate(note=note))
    drawn = draw_sets(len(pool), len(members), sets, seed)
    precision = np.sqrt([cohort.addition.survival.event.sum() for cohort in cohorts])
    tests = np.array([_score_tests(cohort, members, pool, drawn) for cohort in cohorts])
    z = precision @ tests / np.linalg.norm(precision)
    observed, null = z[0] if directed else abs(z[0]), np.abs(z[1:])
    return evaluation.with_tables(random_sets=pd.DataFrame({"adjusted_z": null})).with_metrics(
        adjusted_z=point(observed),
        random_adjusted_z=across_resamples(np.append(np.median(null), null)),
        random_p=Estimate((1 + int((null >= observed).sum())) / (1 + sets), note=f"sets from {len(pool):,} genes"),
    )


def _score_tests(cohort: Weighted, members: pd.Index, pool: pd.Index, drawn: np.ndarray) -> np.ndarray:
    """Return the z of the score itself, and then that of each random set."""
    assay, weights, (terms, score, survival) = cohort
    coef = np.tile(weights.reindex(members, fill_value=0).to_numpy(np.float64), (len(drawn), 1))
    scores = set_scores(terms[:, :0], assay.scores, assay.genes.get_indexer(pool)[drawn], coef)
    return score_test(np.ascontiguousarray(np.vstack([score, scores]).T), survival, terms)
