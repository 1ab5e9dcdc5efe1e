"""Time the stage study's search over panel sizes beside a plain loop over all 500, on simulated patients.

The loop takes about ten minutes. `auc_lost` is how much lower the chosen size's AUC is on 1,500 new
patients, averaged over 500 validation sets and the three learners.
"""

import time
from collections.abc import Iterator

import numpy as np
from harness import Row, comparison, main
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC
from xgboost import XGBClassifier

from lungsig.cohort.arrays import read_features, read_labels
from lungsig.cohort.simulate import Design, simulate
from lungsig.evaluation.survival import auc
from lungsig.learners.inner_folds import validation_split
from lungsig.learners.random_forest import RandomForest
from lungsig.learners.standard import BoostedTrees, RadialSVM
from lungsig.selectors.wilcoxon import IncrementalSelection, rank_genes, spaced_sizes

TRAINING, NEW, TOP = 800, 1500, 500


def sweep(model, values, late, fitting) -> tuple[float, np.ndarray]:
    """Return the CPU seconds that fitting every size takes, and each size's scores of the new patients."""
    seconds, scores = 0.0, []
    for size in range(1, TOP + 1):
        start = time.process_time()
        model.fit(values[fitting, :size], late[fitting])
        seconds += time.process_time() - start
        new = values[TRAINING:, :size]
        scores.append(model.decision_function(new) if isinstance(model, SVC) else model.predict_proba(new)[:, 1])
    return seconds, np.array(scores)


def auc_lost(scores: np.ndarray, late: np.ndarray) -> float:
    rng, tried, losses = np.random.default_rng(0), spaced_sizes(TOP, 10) - 1, []
    validating = np.array([rng.permutation(NEW) < TRAINING // 5 for _ in range(500)])
    aucs = np.array([auc(late, score, np.vstack([validating, ~validating]), np.zeros(NEW, int)) for score in scores])
    for validation, test in zip(*np.split(aucs.T, 2), strict=True):
        losses.append(test[validation.argmax()] - test[tried[validation[tried].argmax()]])
    return float(np.mean(losses))


def panel_sizes() -> Iterator[Row]:
    cohort = simulate("stages", Design(TRAINING + NEW, 5000, correlation=0.2, assay="array"), seed=0).cohort
    values, late = cohort.expression.to_numpy(), cohort.clinical["stage"].isin(["III", "IV"]).to_numpy()
    values = (values - values.mean(axis=0)) / values.std(axis=0)
    fitting, _ = validation_split(read_labels(late[:TRAINING], TRAINING))
    values = values[:, rank_genes(read_features(values), fitting)[0][:TOP]]

    RandomForest(1).fit(values, late)  # compiles
    start = time.process_time()
    for learner in BoostedTrees(), RadialSVM(), RandomForest(random_state=0):
        IncrementalSelection(learner).fit(values[:TRAINING], late[:TRAINING])
    seconds = time.process_time() - start
    peers = XGBClassifier(n_jobs=1), SVC(), RandomForestClassifier(random_state=0)
    sweeps = [sweep(peer, values, late, fitting.rows) for peer in peers]
    lost = np.mean([auc_lost(scores, late[TRAINING:]) for _, scores in sweeps])
    yield comparison("panel sizes, 800 x 500", "plain loop", sum(own for own, _ in sweeps), seconds, auc_lost=lost)


if __name__ == "__main__":
    main(__doc__, panel_sizes)
