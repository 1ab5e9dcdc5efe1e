"""The survival forest beside randomForestSRC and ranger. `real` needs LUNGSIG_REAL_DATA; the rest is simulated."""

from collections.abc import Callable, Iterator

import numpy as np
from harness import Row, comparison, forest_in_r, main, timed
from real_inputs import real_inputs
from sksurv.metrics import concordance_index_censored

from lungsig.cohort.arrays import outcome_array
from lungsig.learners.survival_forest import SurvivalForest

HELD_OUT = 1000
MODULE = 10
ALLOWED_LOSS_OF_C = 0.01

# Log hazards. Each run of ten genes is one correlated module.
TRUTHS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "linear": lambda X: 0.6 * X[:, 0] - 0.5 * X[:, 10] + 0.4 * X[:, 20],
    "threshold": lambda X: 1.2 * (X[:, 0] > 0.5) + 1.0 * (abs(X[:, 10]) > 1),
    "interaction": lambda X: 1.5 * ((X[:, 0] > 0) & (X[:, 10] > 0)),
    "diffuse": lambda X: 0.2 * X[:, :120:MODULE].sum(axis=1),
}


def simulate(patients: int, genes: int, truth: str, tied: bool) -> tuple[np.ndarray, np.ndarray]:
    """About 40% die. With `tied`, genes are small counts, many of them zero, and times are coarse."""
    rng = np.random.default_rng(0)
    modules = rng.standard_normal((patients, genes // MODULE + 1)).repeat(MODULE, axis=1)[:, :genes]
    X = (modules + rng.standard_normal((patients, genes))) / np.sqrt(2)
    log_hazard = TRUTHS[truth](X)
    death, censoring = rng.exponential(np.exp(log_hazard.mean() - log_hazard)), rng.uniform(0, 1.1, patients)
    time = np.minimum(death, censoring)
    if tied:
        X, time = np.floor(np.exp(1.5 * X)), np.ceil(20 * time)
    return X, outcome_array(event=death < censoring, time=time)


def race(
    patients: int,
    genes: int,
    trees: int,
    peer: str = "randomForestSRC",
    importance: bool = False,
    truth: str = "linear",
    tied: bool = False,
) -> Row:
    X, y = simulate(patients + HELD_OUT, genes, truth, tied)
    theirs = forest_in_r(X, y, patients, trees, peer, importance)
    forest = SurvivalForest(trees, importance=importance, random_state=0)
    seconds, _ = timed(lambda: forest.fit(X[:patients], y[:patients]))

    held_out, risk = y[patients:], forest.predict(X[patients:])
    c_index, peer_c_index = (
        concordance_index_censored(held_out["event"], held_out["time"], score)[0] for score in (risk, theirs["risk"])
    )
    agreement = {
        "c_index": c_index,
        "peer_c_index": peer_c_index,
        "as_accurate": c_index >= peer_c_index - ALLOWED_LOSS_OF_C,
        "risk_r": np.corrcoef(risk, theirs["risk"])[0, 1],
        "leaves": len(forest.mortality_) / trees,
        "peer_leaves": theirs["leaves"],
    }
    work = f"forest, {trees:,} trees, {patients:,} x {genes:,}, {truth}" + ", tied" * tied
    if importance:
        work += ", importance"
        agreement["importance_r"] = np.corrcoef(forest.feature_importances_, theirs["importance"])[0, 1]
    return comparison(work, peer, theirs["seconds"], seconds, **agreement)


def small() -> Iterator[Row]:
    yield race(364, 144, 1000)
    yield race(364, 144, 1000, peer="ranger")


def importance() -> Iterator[Row]:
    yield race(364, 144, 1000, importance=True)


def wide() -> Iterator[Row]:
    yield race(338, 24_991, 1000)


def real() -> Iterator[Row]:
    X, y = real_inputs("tcga-luad")
    theirs = forest_in_r(X.to_numpy(), y, len(X), 1000)
    seconds, forest = timed(lambda: SurvivalForest(1000, random_state=0).fit(X, y))
    leaves = {"leaves": len(forest.mortality_) / 1000, "peer_leaves": theirs["leaves"]}
    work = f"forest, 1,000 trees, {len(X)} x {X.shape[1]:,}, tcga-luad"
    yield comparison(work, "randomForestSRC", theirs["seconds"], seconds, **leaves)


def tall() -> Iterator[Row]:
    yield race(5000, 144, 100)


def accuracy() -> Iterator[Row]:
    # With 1,000 trees, the seed alone moves a forest's C by 0.004, and would blur a loss of 0.01.
    for truth in ("threshold", "interaction", "diffuse"):
        yield race(364, 144, 5000, truth=truth)
    yield race(364, 144, 5000, tied=True)
    yield race(120, 500, 5000)


if __name__ == "__main__":
    main(__doc__, small, importance, wide, real, tall, accuracy)
