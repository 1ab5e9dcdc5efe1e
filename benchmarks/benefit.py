"""Time the benefit study's screens and bags beside R, and the whole study, on simulated cohorts."""

import resource
from functools import cache

import numpy as np
from benefit_truth import benefit_study
from cox import agreement
from harness import comparison, in_r, main, timed

from lungsig.cohort.arrays import read_survival
from lungsig.cohort.simulate import Design, simulate
from lungsig.engine.pooling import gather
from lungsig.engine.run import run_study
from lungsig.learners.bagged_cox import fit_bags
from lungsig.learners.cox_validation import training_masks
from lungsig.learners.interactions import modified
from lungsig.preprocess.inputs import Inputs
from lungsig.selectors.cox_screen import cox_screen
from lungsig.selectors.elastic_net import ElasticNetScreen
from lungsig.selectors.modified_covariate import significant_counts

PATIENTS, GENES = 364, 22_283
GENES_IN_R = 200


def paper_sized(patients):
    design = Design(patients, GENES, assay="array", chemo="confounded", interaction_hazard_ratio=0.6)
    return simulate("simulated", design, seed=0).cohort


@cache
def learning_set():
    """Return standard scores, their modified covariates and the outcome."""
    cohort = paper_sized(PATIENTS)
    patients = gather([cohort], {cohort.name: cohort.clinical.index})
    values, y = Inputs().fit_transform(patients).to_numpy(), benefit_study(cohort).task.outcome(patients)
    y = y.copy()
    y.dtype.names = ("event", "time", *y.dtype.names[2:])
    return values, modified(values, y["treated"]), y


def screened(genes):
    """Return the genes with the strongest interactions. Times are untied, since glmnet's ties are Breslow's."""
    values, products, y = learning_set()
    y = y[["event", "time"]].copy()
    y["time"] += np.arange(PATIENTS) * 1e-6
    return values[:, np.argsort(cox_screen(products, y)["p"].to_numpy())[:genes]].astype(np.float64), y


@cache
def screen_in_r():
    """R takes the same time for each gene, so it is timed on a few: those whose counts are hardest to get right."""
    _, products, y = learning_set()
    genes = np.argsort(np.abs(cox_screen(products, y)["p"].to_numpy() - 0.05))[:GENES_IN_R]
    seconds, counts = in_r("leave_one_out", y, "benefit.R", x=products[:, genes])
    return seconds * GENES / GENES_IN_R, genes, counts


def screen():
    (_, products, y), (peer_seconds, genes, theirs) = learning_set(), screen_in_r()
    seconds, counts = timed(lambda: significant_counts(products, read_survival(y, PATIENTS), 0.05))
    work, peer = "leave-one-out screen, 364 x 22,283", "loop over coxph.fit, extrapolated"
    yield comparison(work, peer, peer_seconds, seconds, **agreement(counts[genes], theirs, 1e-9))


def bags():
    values, y = screened(144)
    counts = np.random.default_rng(0).multinomial(PATIENTS, np.full(PATIENTS, 1 / PATIENTS), 200)
    for strength in (1.0, 0.1):
        peer_seconds, theirs = in_r("bags", y, "benefit.R", x=values, counts=counts, penalty=np.array([strength]))
        survival, penalty = read_survival(y, PATIENTS), np.full(144, strength * PATIENTS)
        seconds, coef = timed(lambda survival=survival, penalty=penalty: fit_bags(values, survival, penalty, counts))
        work = f"200 ridge Cox bags, 364 x 144, penalty {strength:g}"
        yield comparison(work, "glmnet", peer_seconds, seconds, **agreement(coef, theirs, 5e-3))


def elastic_net():
    values, y = screened(3_820)
    values = values / values.std(axis=0)
    folds = 1 + training_masks(read_survival(y, PATIENTS), 10, 0).argmin(axis=0)
    seconds, selector = timed(lambda: ElasticNetScreen(random_state=0).fit(values, y))
    # R is told where ours stopped. Its own path runs on to saturated models, and takes minutes.
    path = selector.path_["penalty"].to_numpy()[1:]
    peer_seconds, theirs = in_r("elastic_net", y, "benefit.R", x=values, folds=folds, path=path)
    differing = int((selector.support_ != (theirs != 0)).sum())
    same = {"genes": int(selector.support_.sum()), "difference": differing, "agrees": not differing}
    yield comparison("elastic net, 10 folds, 364 x 3,820", "cv.glmnet", peer_seconds, seconds, **same)


def whole_study():
    """Run every variant with its default settings, and the random gene sets. Memory is the process's peak."""
    cohort = paper_sized(519)
    seconds, record = timed(lambda: run_study(benefit_study(cohort), {cohort.name: cohort}), repeats=1)
    finished = len(record.leaderboard)
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    work, peer = "the whole nested study, 519 x 22,283", "one leave-one-out screen in R"
    yield comparison(work, peer, screen_in_r()[0], seconds, variants=finished, gigabytes=gigabytes)


if __name__ == "__main__":
    main(__doc__, screen, bags, elastic_net, whole_study)
