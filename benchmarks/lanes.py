"""Time each use of the hand-written vector code beside plain numba, on simulated cohorts.

The two take turns, and each has the median of its CPU times. A use that isn't 1.5 times as fast as
plain numba should give way to it.
"""

import time
from types import FunctionType
from unittest.mock import patch

import numba
import numpy as np
import plain_forest
import plain_forward
from cox import simulate
from harness import comparison, main

from lungsig.cohort.arrays import read_survival
from lungsig.kernels import cox_forward, forest_growth, forest_split
from lungsig.kernels.jit import helper
from lungsig.selectors.cox_screen import cox_screen
from lungsig.selectors.forward import draw_splits

REPEATS = 11


def race(work, peer, plain, lanes):
    difference = np.abs(plain() - lanes()).max()  # This also compiles them.
    seconds = np.zeros((REPEATS, 2))
    for repeat in range(REPEATS):
        for side, run in enumerate((plain, lanes)):
            start = time.process_time()
            run()
            seconds[repeat, side] = time.process_time() - start
    return comparison(work, peer, *np.median(seconds, axis=0), difference=difference)


def calling(kernel, **callees):
    """Compile a kernel again, with other kernels in place of some that it calls."""
    function = FunctionType(kernel.py_func.__code__, kernel.py_func.__globals__ | callees)
    return numba.jit(**kernel.targetoptions)(function) if hasattr(kernel, "targetoptions") else helper(function)


def forward():
    for patients in 400, 4_000:
        yield _forward(*simulate(patients, 5_000))


def _forward(values, y):
    """Time the kernel's share of 30 steps, with 3 terms to start from and 100 candidates."""
    values = values[:, np.argsort(-cox_screen(values, y)["lr"].to_numpy())[:103]].astype(np.float64)
    survival = read_survival(y, len(y))
    masks = draw_splits(survival, 30, np.random.default_rng(0))
    calls = [
        (values[:, :terms].copy(), values[:, terms:].copy(), survival, mask[None])
        for terms, mask in enumerate(masks, 3)
    ]

    def steps(module):
        return lambda: np.concatenate([module.held_out_likelihoods(*call) for call in calls])

    peer = "loops and BLAS, in double precision"
    return race(f"forward selection, {len(y):,} patients", peer, steps(plain_forward), steps(cox_forward))


def forest():
    ours = forest_split.best_split
    searches = {
        "genes innermost": plain_forest.best_split,
        "cuts innermost": calling(ours, sweep=plain_forest.sweep),
        "no prefetch": calling(ours, sweep=calling(forest_split.sweep, prefetch=plain_forest.no_prefetch)),
    }
    growers = {name: calling(forest_growth._grow, best_split=search) for name, search in searches.items()}
    for patients, genes, trees in (400, 20_000, 100), (400, 144, 500), (4_000, 20_000, 10):
        values, y = simulate(patients, genes)
        sample = forest_growth.sort_sample(values, read_survival(y, patients))
        lanes = _growth(forest_growth._grow, sample, trees)
        for name, grow in growers.items():
            yield race(f"{trees} trees, {patients:,} x {genes:,}", name, _growth(grow, sample, trees), lanes)


def _growth(grow, sample, trees):
    def splits_by_gene():
        with patch.object(forest_growth, "_grow", grow):
            blocks = forest_growth.grow_blocks(sample, lambda nodes, *_: nodes.feature, trees, 0, 1)
            return np.bincount(1 + np.concatenate(list(blocks)), minlength=1 + len(sample.columns))

    return splits_by_gene


if __name__ == "__main__":
    main(__doc__, forward, forest)
