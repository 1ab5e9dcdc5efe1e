"""Time the tuned lasso, elastic net and ridge beside cv.glmnet on tcga-luad, in processor seconds.

Both get the same ten folds, and leave stage, age and sex unpenalised. By default glmnet follows a path twice as fine
to its end, with Breslow's ties, so its model is near ours. Told our penalties and Efron's ties, it should be the same.
"""

import time
import timeit
from collections.abc import Iterator

import numpy as np
import pandas as pd
from harness import Row, comparison, in_r, main
from real_inputs import real_inputs

from lungsig.cohort.arrays import read_features, read_survival
from lungsig.learners.penalised_cox import PenalisedCox
from lungsig.selectors.cox_screen import TopGenes

L1_RATIOS = {"lasso": 1.0, "elastic net": 0.5, "ridge": 0.0}
SCREENED = (600, 1_100)


def tuned(X: pd.DataFrame, y: np.ndarray, method: str) -> tuple[float, PenalisedCox]:
    model = PenalisedCox(L1_RATIOS[method], inner_folds=10, random_state=0)
    return min(timeit.repeat(lambda: model.fit(X, y), timer=time.process_time, repeat=4, number=1)), model


def beside_glmnet(method: str, genes: int, peer: str) -> Row:
    X, y = real_inputs("tcga-luad", covariates=True)
    X = TopGenes(genes).fit_transform(X, y).astype(np.float64)
    X = (X - X.mean()) / X.std(ddof=0)
    seconds, model = tuned(X, y, method)
    arrays = {
        "x": X.to_numpy(),
        "penalised": ~read_features(X).clinical,
        "l1_ratio": np.array([model.l1_ratio]),
        "folds": 1 + model.training_masks(read_survival(y, len(y))).argmin(axis=0),
        "path": model.path_["penalty"].to_numpy()[1:],
    }
    peer_seconds, their_penalty, *theirs = in_r(peer, y, "penalised.R", **arrays)[1]
    ours = pd.Series(model.coef_, model.features_used_).reindex(X.columns, fill_value=0)
    agreement = {
        "penalty": model.penalty_,
        "its_penalty": their_penalty,
        "coef_difference": np.abs(ours - theirs).max(),
        "1 - risk correlation": 1 - np.corrcoef(X @ ours, X @ theirs)[0, 1],
    }
    work = f"{method}, {len(y)} x {genes:,}"
    return comparison(work, f"cv.glmnet {peer.replace('_', ' ')}", peer_seconds, seconds, **agreement)


def default_600() -> Iterator[Row]:
    yield beside_glmnet("lasso", 600, "by_default")


def default_1100() -> Iterator[Row]:
    yield beside_glmnet("lasso", 1_100, "by_default")


def same_path() -> Iterator[Row]:
    for method in L1_RATIOS:
        for genes in SCREENED:
            yield beside_glmnet(method, genes, "told_our_path")


def unscreened() -> Iterator[Row]:
    X, y = real_inputs("tcga-luad", covariates=True)
    for method in L1_RATIOS:
        seconds, model = tuned(X, y, method)
        yield {"work": f"{method}, {len(y)} x {X.shape[1]:,}", "seconds": seconds, "genes_used": len(model.table_)}


if __name__ == "__main__":
    main(__doc__, default_600, default_1100, same_path, unscreened)
