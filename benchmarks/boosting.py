"""Time boosting beside R's mboost and gbm, on simulated cohorts, and compare the answers.

Our time is that of a whole `fit`: five inner folds, the slope and the final model. R's is that of six bare fits.
"""

import numpy as np
import pandas as pd
from harness import comparison, in_r, main, timed

from lungsig.cohort.arrays import outcome_array
from lungsig.learners import BoostedCox, ComponentwiseBoosting
from lungsig.learners.survival import harrell_c

PATIENTS, NEW_PATIENTS, TERMS = 400, 2_000, 3
# Both grow trees on random halves of the patients, so only their accuracy can agree, on average over cohorts.
COHORTS, C_TOLERANCE = 5, 0.01


def simulate(patients, genes, seed=0):
    """Return clinical terms, genes in 20 modules of which two are prognostic, and about 40% events, none tied."""
    random = np.random.default_rng(seed)
    clinical, modules = random.standard_normal((patients, TERMS)), random.standard_normal((patients, 20), np.float32)
    values = 0.8 * random.standard_normal((patients, genes), np.float32) + 0.6 * modules[:, np.arange(genes) % 20]
    death = random.exponential(300 * np.exp(-0.6 * clinical[:, 0] - 0.6 * modules[:, 0] + 0.5 * modules[:, 1]))
    # Nobody is censored before the first death, since we leave such patients out of a gene's mean and R doesn't.
    censoring = death[:PATIENTS].min() + random.exponential(170, patients)
    X = pd.DataFrame(clinical.astype(np.float32)).add_prefix("clinical:").join(pd.DataFrame(values).add_prefix("g"))
    return X, outcome_array(event=death < censoring, time=np.minimum(death, censoring))


def componentwise():
    for genes in 200, 1_000, 20_000:
        X, y = simulate(PATIENTS, genes)
        clinical, values = np.hsplit(X.to_numpy(), [TERMS])
        peer_seconds, theirs = in_r("componentwise", y, "boosting.R", x=values, clinical=clinical)
        seconds, model = timed(lambda X=X, y=y: ComponentwiseBoosting(400, random_state=0).fit(X, y))
        ours = pd.Series(model.freeze().weights, model.features_used_).reindex(X.columns[TERMS:], fill_value=0)
        # Ours have been multiplied by the cross-fitted slope.
        difference = np.abs(ours / ours.abs().max() - theirs / np.abs(theirs).max()).max()
        work = f"componentwise boosting, 400 steps, {PATIENTS} x {genes:,}"
        yield comparison(work, "mboost", peer_seconds, seconds, difference=difference, agrees=difference < 1e-4)


def trees():
    for genes in 200, 1_000:
        peer_seconds, seconds, peer_c, c = np.mean([_trees(genes, seed) for seed in range(COHORTS)], axis=0)
        work = f"100 boosted trees of depth 2, {PATIENTS} x {genes:,}"
        yield comparison(work, "gbm", peer_seconds, seconds, peer_c=peer_c, c=c, agrees=c > peer_c - C_TOLERANCE)


def _trees(genes, seed):
    """Return both times, and Harrell's C of both in new patients. gbm 2.2's Cox model fails with an offset, so neither
    is given the clinical terms.
    """
    X, y = simulate(PATIENTS + NEW_PATIENTS, genes, seed)
    (X, new_X), (y, new_y) = (X.iloc[:PATIENTS, TERMS:], X.iloc[PATIENTS:, TERMS:]), np.split(y, [PATIENTS])
    peer_seconds, theirs = in_r("trees", y, "boosting.R", x=X.to_numpy(), new=new_X.to_numpy())
    seconds, model = timed(lambda: BoostedCox(100, random_state=0).fit(X, y))
    return peer_seconds, seconds, harrell_c(theirs, new_y), model.score(new_X, new_y)


if __name__ == "__main__":
    main(__doc__, componentwise, trees)
