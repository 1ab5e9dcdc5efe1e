"""Write weka.json: WEKA 3.6.14's results on small simulated tables. Needs Debian's `weka` and a JDK.

PYTHONPATH=benchmarks uv run python tests/references/make_weka.py
"""

import json
from pathlib import Path

import numpy as np
from weka import run_weka

from lungsig.cohort.arrays import outcome_array, read_labels


def case(patients, decimals, weighted, seed):
    rng = np.random.default_rng(seed)
    label = rng.random(patients) < 0.4
    values = rng.normal(size=(patients, 8))
    values[:, :3] += np.outer(label, [1.5, 1.0, 0.5])
    values[:, 3] *= np.where(label, 0.4, 2.0)  # needs two cuts
    values[:, 4] = rng.random(patients) < 0.3 + 0.4 * label
    values[:, 5] = 1.0
    values = values.round(decimals)
    weight = rng.integers(1, 4, patients) if weighted else np.ones(patients, int)
    table = values, label, read_labels(outcome_array(label=label, weight=weight), patients).weight
    rankers = run_weka("rankers", *table)
    return {
        "values": values.tolist(),
        "label": label.astype(int).tolist(),
        "weight": weight.tolist(),
        "scores": rankers["scores"],
        "folds": rankers["folds"],
        "j48": run_weka("j48", *table),
        "smo": run_weka("smo", *table),
    }


cases = {"plain": case(150, 3, False, 0), "tied": case(90, 1, False, 1), "weighted": case(120, 2, True, 2)}
Path(__file__).with_name("weka.json").write_text(json.dumps(cases, separators=(",", ":")) + "\n")
