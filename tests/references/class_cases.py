"""Simulated patients of two classes, WEKA's results on some, and ways to read a study's results."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from lungsig.cohort.arrays import outcome_array
from lungsig.intake.reading import read_cohort

WEKA = json.loads(Path(__file__).with_name("weka.json").read_text())


def weka_case(name):
    case = WEKA[name]
    return np.array(case["values"]), outcome_array(label=case["label"], weight=case["weight"]), case


def labelled(patients=200, genes=6, effect=1.5, seed=0):
    """Only `g0`, `g1` and `clinical:age` bear on the class."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(patients, genes))).add_prefix("g")
    X.insert(0, "clinical:age", rng.normal(65, 8, patients))
    log_odds = effect * (X["g0"] - X["g1"] + (X["clinical:age"] - 65) / 20) - 0.7
    return X, (log_odds + rng.logistic(size=patients) > 0).to_numpy()


def shuffled(cohort, columns, seed=0):
    """Deal some clinical columns out again together, so that nothing else bears on them."""
    clinical = cohort.clinical.copy()
    clinical[columns] = clinical[columns].sample(frac=1, random_state=seed).set_axis(clinical.index)
    return replace(cohort, clinical=clinical)


def figures(result, metric, protocol="nested"):
    """Give a metric by variant. Every variant that wasn't skipped must have finished."""
    failed = {name: own.reason for name, own in result.variants.items() if own.status == "failed"}
    assert not failed, failed
    return pd.Series(
        {
            name: evaluation.metrics[metric].value
            for name, own in result.variants.items()
            for evaluation in own.evaluations
            if evaluation.protocol == protocol
        }
    )


def evaluation_of(result, variant, protocol):
    return next(one for one in result.variants[variant].evaluations if one.protocol == protocol)


def real_cohort(real_data, name):
    folder = real_data / "cohorts" / name
    annotation = folder / "annotation.tsv"
    return read_cohort(
        name, folder / "clinical.csv", folder / "expression.tsv.gz", annotation if annotation.exists() else None
    )
