"""Time each study's Python estimators on one thread, at four sizes.

Each is set beside its nearest peer or, where that would take hours or there is none, beside pyarrow reading the
cohort's file. R is timed once, without its start or its reading, and glmnet is given only the penalties that ours
tried. Memory is what the fit allocates at its peak, on top of its input. This script doesn't compare the answers.
"""

import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow.csv
from harness import Row, forest_in_r, in_r, main, timed
from scipy.stats import mannwhitneyu
from sizes import cases, write_files
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import lungsig
from lungsig.cohort.arrays import outcome_array
from lungsig.cohort.cohort import DAYS_PER_YEAR, Cohort
from lungsig.learners.bagged_cox import BaggedCox
from lungsig.learners.benefit_panel import BenefitPanel
from lungsig.learners.c45 import C45Tree
from lungsig.learners.interactions import with_interactions
from lungsig.learners.lasso import LogisticLasso
from lungsig.learners.logistic_panel import LogisticPanel
from lungsig.learners.pnn import NetworkScore
from lungsig.learners.random_forest import RandomForest
from lungsig.selectors.modified_covariate import ModifiedCovariateScreen
from lungsig.selectors.vote import RankerVote
from lungsig.selectors.wilcoxon import WilcoxonRanking

TREES = 100
# R's clock counts milliseconds, so it repeats a single Cox model.
COX_REPEATS = 50


def best_of_a_few(work: Callable[[], Any]) -> float:
    first = timed(work, 1)[0]
    return first if first > 2 else min(first, timed(work)[0])


def cost(work: str, fit: Callable[[], Any], peer: str, peer_seconds: float) -> Row:
    fit()  # which may compile
    seconds = best_of_a_few(fit)
    tracemalloc.start()
    fit()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    beside = {"beside": peer, "its_seconds": peer_seconds, "ratio": peer_seconds / seconds}
    return {"work": work, "seconds": seconds, "peak_mb": peak / 2**20, **beside}


def reading_seconds(cohort: Cohort) -> float:
    options = pyarrow.csv.ReadOptions(use_threads=False, block_size=2**24), pyarrow.csv.ParseOptions(delimiter="\t")
    with TemporaryDirectory() as folder:
        write_files(cohort, Path(folder))
        return best_of_a_few(lambda: pyarrow.csv.read_csv(Path(folder, "expression.tsv"), *options))


def rows(cohort: Cohort) -> Iterator[Row]:
    reading, clinical = ("reading", reading_seconds(cohort)), cohort.clinical
    X = np.log2(cohort.expression.to_numpy() + 1)
    X -= X.mean(axis=1, keepdims=True)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    # Spread over the first modules, which carry the simulation's signal.
    few, some = X[:, :150:3].copy(), X[:, :500].copy()
    event, years = clinical["os_event"].to_numpy() == 1, clinical["os_days"].to_numpy() / DAYS_PER_YEAR
    y = outcome_array(event=event, time=years, treated=clinical["chemo"] == "yes")
    late, died = clinical["stage"].isin(["III", "IV"]).to_numpy(), event & (years <= 5)

    yield cost("cox_screen", lambda: lungsig.cox_screen(X, y), "coxph.fit", in_r("screen", y, x=X)[0])
    sets = np.tile(np.arange(9), (COX_REPEATS, 1))
    seconds = in_r("gene_sets", y, x=few[:, 1:10], clinical=few[:, :1], sets=sets)[0] / COX_REPEATS
    yield cost("Cox, 10 genes", lambda: lungsig.Cox().fit(few[:, :10], y), "coxph.fit", seconds)
    forest, seconds = lungsig.SurvivalForest(TREES, random_state=0), forest_in_r(X, y, len(X), TREES)["seconds"]
    yield cost(f"SurvivalForest, {TREES} trees", lambda: forest.fit(X, y), "randomForestSRC", seconds)
    yield cost("CoxPanel", lambda: lungsig.CoxPanel(random_state=0).fit(X, y), *reading)

    yield cost("ModifiedCovariateScreen", lambda: ModifiedCovariateScreen().fit(X, y), *reading)
    bags = BaggedCox(random_state=0).fit(few, y)
    counts = np.random.default_rng(0).multinomial(len(y), np.full(len(y), 1 / len(y)), bags.bags)
    products, penalty = with_interactions(few, y["treated"]), bags.table_["penalty"].to_numpy()
    seconds = in_r("bags", y, "benefit.R", x=products, counts=counts, penalty=penalty)[0]
    yield cost("BaggedCox, 50 genes", lambda: bags.fit(few, y), "glmnet, untuned", seconds)
    yield cost("BenefitPanel", lambda: BenefitPanel().fit(X, y), *reading)

    seconds = best_of_a_few(lambda: mannwhitneyu(X[late], X[~late], method="asymptotic"))
    yield cost("WilcoxonRanking", lambda: WilcoxonRanking().fit(X, late), "SciPy", seconds)
    seconds = best_of_a_few(lambda: RandomForestClassifier(TREES, random_state=0).fit(some, late))
    yield cost("RandomForest, 500 genes", lambda: RandomForest(TREES, 0).fit(some, late), "scikit-learn", seconds)
    lasso = LogisticLasso(random_state=0)
    seconds = in_r("lasso", y, "lasso.R", x=X, label=late, penalties=lasso.fit(X, late).penalties_)[0]
    yield cost("LogisticLasso", lambda: lasso.fit(X, late), "cv.glmnet", seconds)
    yield cost("LogisticPanel", lambda: LogisticPanel(random_state=0).fit(X, late), *reading)

    yield cost("RankerVote", lambda: RankerVote(random_state=0).fit(X, died), *reading)
    seconds = best_of_a_few(lambda: DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2).fit(few, died))
    yield cost("C45Tree, 50 genes", lambda: C45Tree().fit(few, died), "scikit-learn's unpruned tree", seconds)
    yield cost("NetworkScore, 2 columns", lambda: NetworkScore(random_state=0).fit(few[:, :2], died), *reading)


if __name__ == "__main__":
    main(__doc__, *cases(rows))
