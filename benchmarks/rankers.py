"""Time the recurrence study's seven rankers beside WEKA's, on simulated patients of the paper's size."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from harness import Row, comparison, main, timed
from weka import run_weka

from lungsig.cohort.arrays import read_labels
from lungsig.selectors.rankers import seven_rankers


def rankers() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    labels = read_labels(rng.random(229) < 0.55, 229)
    values = rng.normal(size=(229, 22_282)).astype(np.float32)
    values[:, :200] += 0.5 * labels.label[:, None]
    weka = run_weka("rankers", values, labels.label, labels.weight)
    seconds, scores = timed(lambda: seven_rankers(values, labels, np.array(weka["folds"])))
    scores["one_rule"] *= 100
    difference = (scores - pd.DataFrame(weka["scores"])).abs().max(axis=None)
    yield comparison("seven rankers, 229 x 22,282", "WEKA", weka["seconds"], seconds, largest_difference=difference)


if __name__ == "__main__":
    main(__doc__, rankers)
