"""The child process of `compiling_ahead`. It compiles kernels by using them, in the order that the studies do."""

import gc

from lungsig.processes import end_with_parent


def fit_examples() -> None:
    import numpy as np

    from lungsig import learners, selectors
    from lungsig.cohort.arrays import read_survival
    from lungsig.cohort.examples import class_example, trial_example
    from lungsig.kernels.concordance import concordance
    from lungsig.stats.cox import score_test
    from lungsig.stats.cox_batch import fit_gene_sets

    X, y = trial_example()
    X, labels = X.astype(np.float32), class_example()[1]
    values, survival = X.to_numpy(), read_survival(y, len(y))

    # The parent begins with the Cox fit and forward selection, so these neither repeat nor need them.
    selectors.CoxSeeds().fit(X, y)
    selectors.MinimalDepthSeeds(1).fit(X, y)
    concordance(survival.time, survival.event, values[:, 0], np.ones((2, len(y))))
    concordance(survival.time, survival.event, values.T)

    for dtype in np.float32, np.float64:
        score_test(values.astype(dtype), survival, values[:, :1])
    fit_gene_sets(values[:, :1], values, np.array([[1, 2]]), survival, 1)

    selectors.WilcoxonRanking().fit(X, labels)
    learners.RandomForest(1).fit(X, labels)
    learners.LogisticLasso().fit(X, labels)
    selectors.RankerVote().fit(X, labels)
    learners.C45Tree().fit(X, labels)
    learners.NetworkScore(columns=("g0", "g1"), generations=1).fit(X, labels)
    selectors.ModifiedCovariateScreen().fit(X, y)
    learners.SurvivalForest(1, importance=True).fit(X, y).freeze([1.0])
    learners.PenalisedCox(penalty=0.1).fit(X, y)


if __name__ == "__main__":
    end_with_parent()
    # Nearly all that it makes is numba's own objects, which last.
    gc.set_threshold(1_000_000)
    fit_examples()
