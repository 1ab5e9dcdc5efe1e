"""Time the Cox kernels beside loops over R's `coxph.fit`, and compare the answers. `real` needs LUNGSIG_REAL_DATA."""

import numpy as np
import pandas as pd
from harness import comparison, in_r, main, timed
from real_inputs import real_inputs

from lungsig.cohort.arrays import outcome_array, read_survival
from lungsig.selectors.cox_screen import cox_screen
from lungsig.selectors.forward import ForwardSelection, draw_splits
from lungsig.stats.cox import score_test
from lungsig.stats.cox_batch import fit_gene_sets

PEER = "loop over coxph.fit"


def simulate(patients, genes):
    """Return genes in 20 correlated modules, two of them prognostic, and about 37% events, tied by week."""
    random = np.random.default_rng(0)
    modules = random.standard_normal((patients, 20), np.float32)
    values = 0.8 * random.standard_normal((patients, genes), np.float32)
    values += 0.6 * modules[:, np.arange(genes) % 20]
    death = random.exponential(300 * np.exp(0.4 * modules[:, 0] - 0.3 * modules[:, 1]))
    censoring = random.exponential(170, patients)
    return values, outcome_array(event=death < censoring, time=np.ceil(np.minimum(death, censoring)))


def agreement(ours, theirs, tolerance):
    difference = np.max(np.abs(ours - theirs) / np.maximum(np.abs(theirs), 1))
    return {"difference": difference, "agrees": bool(difference < tolerance)}


def screen():
    yield _screen(*simulate(338, 24_991), "simulated")


def _screen(values, y, source):
    peer_seconds, theirs = in_r("screen", y, x=values)
    frame = pd.DataFrame(values).add_prefix("gene")
    seconds, table = timed(lambda: cox_screen(frame, y))
    # A gene that is constant or that separates the events has no estimate to compare.
    finite = (table["se"] < 10).to_numpy()
    same = agreement(table[["coef", "se", "lr"]].to_numpy().T[:, finite], theirs[:, finite], 1e-6)
    return comparison(f"Cox screen, {len(y)} x {values.shape[1]:,}, {source}", PEER, peer_seconds, seconds, **same)


def forward():
    yield _forward(*simulate(338, 24_991), "simulated")


def _forward(values, y, source):
    values = values[:, np.argsort(-cox_screen(values, y)["lr"].to_numpy())[:100]]
    random = np.random.default_rng(0)
    training = np.array([draw_splits(read_survival(y, len(y)), 10, random) for _ in range(30)])
    peer_seconds, theirs = in_r("forward", y, x=values, training=training)
    seconds, selector = timed(lambda: ForwardSelection(random_state=0).fit(values, y))
    steps = selector.table_.reset_index()[["gene", "held_out_log_likelihood", "aic"]]
    same = agreement(steps.to_numpy(float).T, theirs, 1e-6)
    return comparison(f"forward selection, {len(y)} x 100, 30 steps, {source}", PEER, peer_seconds, seconds, **same)


def real():
    X, y = real_inputs("tcga-luad")
    yield _screen(X.to_numpy(), y, "tcga-luad")
    yield _forward(X.to_numpy(), y, "tcga-luad")


def gene_sets():
    values, y = simulate(385, 20_005)
    clinical, genes, survival = values[:, :5], values[:, 5:].copy(), read_survival(y, len(y))
    random = np.random.default_rng(0)
    for size in (3, 16, 50):
        sets = np.array([random.choice(20_000, size, replace=False) for _ in range(1_000)])
        peer_seconds, theirs = in_r("gene_sets", y, x=genes, clinical=clinical, sets=sets)
        seconds, coef = timed(lambda sets=sets: fit_gene_sets(clinical, genes, sets, survival, 0))
        work = f"1,000 sets of {size} genes and 5 terms, 385 patients"
        yield comparison(work, PEER, peer_seconds, seconds, **agreement(coef, theirs, 1e-6))


def scaling():
    """Time ours alone. The cost per value should hardly grow with either dimension."""
    for patients, genes in ((400, 6_000), (400, 20_000), (400, 60_000), (500, 6_000), (5_000, 6_000)):
        yield from _alone(*simulate(patients, genes))


def _alone(values, y):
    survival, counts = read_survival(y, len(y)), np.floor(np.exp(3 + 2 * values))
    for name, work in {
        "Cox screen": lambda: cox_screen(values, y),
        "Cox screen on raw counts": lambda: cox_screen(counts, y),
        "score test, 5 terms": lambda: score_test(values, survival, values[:, :5]),
        "forward selection": lambda: ForwardSelection(random_state=0).fit(values, y),
    }.items():
        yield {"work": f"{name}, {len(values):,} x {values.shape[1]:,}", "seconds": timed(work)[0]}


if __name__ == "__main__":
    main(__doc__, screen, forward, real, gene_sets, scaling)
