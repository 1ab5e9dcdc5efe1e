"""The one gatekeeper for an estimator's `X` and `y`.

`X` is an array or a DataFrame of numbers. Columns named `clinical:<term>` are clinical terms: selectors
always keep them and learners never penalise them. Every other column is a gene.

`y` is a structured array. For survival its first two fields are scikit-survival's event and time; for
classification it has `label` and `weight`, or is a plain array of two classes. Further fields carry what
else belongs to the outcome through a pipeline: `stratum` (the cohort and any declared strata) and `treated`.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lungsig.errors import InputError, some
from lungsig.scoring.fields import CLINICAL_PREFIX

# So few genes stay in the processor's cache while they are turned from columns into rows.
GENES_AT_ONCE = 48


class Features(NamedTuple):
    values: np.ndarray  # (patients, columns), float32 or float64, in either memory order and never written to
    names: np.ndarray  # (columns,)
    clinical: np.ndarray  # (columns,), True for a clinical term

    def columns(self, chosen: np.ndarray) -> "Features":
        return Features(self.values[:, chosen], self.names[chosen], self.clinical[chosen])


class Survival(NamedTuple):
    time: np.ndarray  # float64
    event: np.ndarray  # bool
    strata: np.ndarray  # int64, counted from 0


class Labels(NamedTuple):
    """The patients whose class is known, which are those with a weight above zero."""

    rows: np.ndarray  # their rows in X
    label: np.ndarray  # bool, True for the second of `classes`: the bad outcome
    weight: np.ndarray  # float64, above zero
    classes: np.ndarray  # (2,), as `y` spells them

    @property
    def prevalence(self) -> float:
        return float(np.average(self.label, weights=self.weight))

    @property
    def by_class(self) -> np.ndarray:
        """Shape (2, patients): each patient's weight under their own class, and 0 under the other."""
        return np.array([~self.label, self.label]) * self.weight

    def subset(self, chosen: np.ndarray) -> "Labels":
        return Labels(self.rows[chosen], self.label[chosen], self.weight[chosen], self.classes)


def read_features(X: Any, fitted_names: np.ndarray | None = None) -> Features:
    """Check `X` without copying it. With `fitted_names`, return those columns in that order."""
    if fitted_names is not None and isinstance(X, pd.DataFrame) and not np.array_equal(X.columns, fitted_names):
        if absent := [name for name in fitted_names if name not in X.columns]:
            raise InputError(f"X lacks columns that were there in fit: {some(absent)}.")
        X = X[fitted_names]
    values = np.asarray(X)
    if values.dtype not in (np.float32, np.float64):
        try:
            values = values.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"X must hold only numbers ({error}). Encode or drop that column.") from error
    if values.ndim != 2 or not len(values):
        raise InputError(f"X must have shape (patients, columns), with at least one patient; got {values.shape}.")
    if fitted_names is not None and values.shape[1] != len(fitted_names):
        raise InputError(f"X must have {len(fitted_names)} columns, as in fit; got {values.shape[1]}.")
    if isinstance(X, pd.DataFrame):
        names = X.columns.to_numpy(object)
        clinical = np.strings.startswith(names.astype(f"U{len(CLINICAL_PREFIX)}"), CLINICAL_PREFIX)
    else:
        names, clinical = np.arange(values.shape[1]).astype(object), np.zeros(values.shape[1], bool)
    if not np.isfinite(values).all():
        bad = names[~np.isfinite(values).all(axis=0)]
        raise InputError(f"X has missing or infinite values in columns {some(bad)}. Impute or drop them.")
    return Features(values, names, clinical)


def read_survival(y: Any, patients: int) -> Survival:
    y = np.asarray(y)
    fields = list(y.dtype.names or ())
    if len(fields) < 2 or y.dtype[0] != np.bool_:
        raise InputError(
            f"y must be a structured array of a boolean event and a time; got dtype {y.dtype}. "
            "Make one with sksurv.util.Surv.from_arrays(event, time)."
        )
    if y.shape != (patients,):
        raise InputError(f"y must have one entry for each of the {patients} rows of X; got shape {y.shape}.")
    time = np.ascontiguousarray(y[fields[1]], np.float64)
    if (bad := np.flatnonzero(~(np.isfinite(time) & (time >= 0)))).size:
        raise InputError(f"y has missing, infinite or negative times in rows {some(bad)}. Correct or drop them.")
    strata = np.unique(y["stratum"], return_inverse=True)[1] if "stratum" in fields else np.zeros(patients)
    return Survival(time, np.ascontiguousarray(y[fields[0]]), strata.astype(np.int64))


def read_labels(y: Any, patients: int) -> Labels:
    """Check `y`, and scale its weights to sum to the number of equal patients that they are worth.

    That is Kish's effective sample size. Without it, tests and penalties would take the patients who
    stand in for the censored as so much more evidence.
    """
    y = np.asarray(y)
    if y.shape != (patients,):
        raise InputError(f"y must have one entry for each of the {patients} rows of X; got shape {y.shape}.")
    if y.dtype.names and not {"label", "weight"} <= set(y.dtype.names):
        raise InputError(f"y must hold two classes, or the fields label and weight; got dtype {y.dtype}.")
    label, weight = (y["label"], y["weight"].astype(np.float64)) if y.dtype.names else (y, np.ones(patients))
    if (bad := np.flatnonzero(~(np.isfinite(weight) & (weight >= 0)))).size:
        raise InputError(f"y has missing, infinite or negative weights in rows {some(bad)}. Correct them.")
    rows = np.flatnonzero(weight)
    label, weight = label[rows], weight[rows]
    if (bad := rows[pd.isna(label)]).size:
        raise InputError(f"y has no class in rows {some(bad)}. Drop them, or give them weight 0.")
    classes = np.unique(label)
    if len(classes) != 2:
        raise InputError(
            f"y must hold two classes among the patients whose outcome is known; got {len(classes)} "
            f"({some(classes)}). Use patients with both outcomes."
        )
    return Labels(rows, label == classes[1], weight * (weight.sum() / (weight @ weight)), classes)


def outcome_array(**fields: Any) -> np.ndarray:
    """Build `y` from equally long fields, in the order given: `outcome_array(event=..., time=...)`."""
    columns = {name: np.asarray(values) for name, values in fields.items()}
    y = np.empty(len(next(iter(columns.values()))), [(name, column.dtype) for name, column in columns.items()])
    for name, column in columns.items():
        y[name] = column
    return y
