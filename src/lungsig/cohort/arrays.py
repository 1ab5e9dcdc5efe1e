"""The one gatekeeper for an estimator's `X` and `y`.

`X` is an array or a DataFrame of numbers. Columns named `clinical:<term>` are clinical terms: selectors
always keep them and learners never penalise them. Every other column is a gene.

`y` is a structured array. For survival its first two fields are scikit-survival's event and time; for
classification it has `label` and `weight`, or is a plain array of two classes. Further fields carry what
else belongs to the outcome through a pipeline: `stratum` (the cohort and any declared strata), `treated`,
`validation`, which marks the patients whom selection and learning leave unseen, and `competing`, which marks
those who died without an event that death forestalls.
"""

import warnings
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lungsig.errors import InputError, some
from lungsig.scoring.fields import CLINICAL_PREFIX

# So few genes stay in the processor's cache while they are turned from columns into rows.
GENES_AT_ONCE = 48


class NotNumbersError(InputError, TypeError):
    """Also a TypeError, which is what scikit-learn raises for some such tables."""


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
    validation: np.ndarray | None = None  # bool, if `y` has that field

    @property
    def prevalence(self) -> float:
        return float(np.average(self.label, weights=self.weight))

    @property
    def by_class(self) -> np.ndarray:
        """Shape (2, patients): each patient's weight under their own class, and 0 under the other."""
        return np.array([~self.label, self.label]) * self.weight

    def subset(self, chosen: np.ndarray) -> "Labels":
        validation = None if self.validation is None else self.validation[chosen]
        return Labels(self.rows[chosen], self.label[chosen], self.weight[chosen], self.classes, validation)


def read_features(X: Any, fitted_names: np.ndarray | None = None, estimator: str = "the model") -> Features:
    """Check `X` without copying it. With `fitted_names`, return those columns in that order.

    Where scikit-learn has words for a fault, the message has them too, so that they can be searched for.
    """
    if fitted_names is not None and isinstance(X, pd.DataFrame) and not np.array_equal(X.columns, fitted_names):
        X = named_columns(X, fitted_names)
    values = _numbers(X)
    if values.ndim != 2 or not len(values):
        raise InputError(
            f"X must have shape (patients, columns), with at least one patient; got {values.shape}. Reshape your data."
        )
    if fitted_names is not None and values.shape[1] != len(fitted_names):
        raise InputError(
            f"X has {values.shape[1]} features, but {estimator} is expecting {len(fitted_names)} features as input. "
            "Give the columns that it had in fit."
        )
    if isinstance(X, pd.DataFrame):
        names = X.columns.to_numpy(object)
        clinical = _are_clinical(tuple(names.tolist())).copy()
    else:
        names = np.arange(values.shape[1]).astype(object)
        clinical = np.zeros(values.shape[1], bool)
    if not np.isfinite(values).all():
        bad = names[~np.isfinite(values).all(axis=0)]
        raise InputError(f"X has missing or infinite values (NaN or inf) in columns {some(bad)}. Impute or drop them.")
    return Features(values, names, clinical)


@lru_cache(maxsize=8)
def _are_clinical(names: tuple[object, ...]) -> np.ndarray:
    """Every step of every fold asks this of the same 20,000 names, and holds the GIL meanwhile."""
    return np.array([isinstance(name, str) and name.startswith(CLINICAL_PREFIX) for name in names], bool)


def named_columns(X: pd.DataFrame, names: np.ndarray) -> pd.DataFrame:
    try:
        return X[names]
    except KeyError:
        absent = [name for name in names if name not in X.columns]
        raise InputError(f"X lacks columns that were there in fit: {some(absent)}.") from None


def _numbers(X: Any) -> np.ndarray:
    if hasattr(X, "toarray"):
        raise InputError("X is sparse, which is not supported. Convert it with X.toarray().")
    values = np.asarray(X)
    if values.dtype in (np.float32, np.float64):
        return values
    if values.dtype.kind == "c":
        raise InputError("Complex data not supported: X must hold real numbers.")
    try:
        return values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise NotNumbersError(f"X must hold only numbers ({error}). Encode or drop that column.") from error


def _outcomes(y: Any) -> np.ndarray:
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    return np.asarray(y)


def read_survival(y: Any, patients: int) -> Survival:
    y = _outcomes(y)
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
    y = _outcomes(y)
    rows, label, weight = known_classes(y, patients)
    classes = np.unique(label)
    if len(classes) < 2:
        found = f"one class ({classes[0]})" if len(classes) else "no such patient"
        raise InputError(
            f"y must hold two classes among the patients whose outcome is known; got {found}. "
            "Use patients with both outcomes."
        )
    if len(classes) > 2:
        kind = "continuous values" if classes.dtype.kind == "f" and (classes % 1).any() else "classes"
        raise InputError(
            f"Only binary classification is supported. y must hold two classes; got {len(classes)} {kind} "
            f"({some(classes)}). Group them into two."
        )
    validation = y["validation"][rows].astype(bool) if "validation" in (y.dtype.names or ()) else None
    return Labels(rows, label == classes[1], weight * (weight.sum() / (weight @ weight)), classes, validation)


def known_classes(y: Any, patients: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the rows with a weight above zero, their classes as `y` spells them, and their weights."""
    y = _outcomes(y)
    if y.shape == (patients, 1):
        from sklearn.exceptions import DataConversionWarning  # Commands that fit nothing import this module too.

        message = "A column-vector y was passed when a 1d array was expected. Use y.ravel()."
        warnings.warn(message, DataConversionWarning, stacklevel=2)
        y = y.ravel()
    if y.shape != (patients,):
        raise InputError(f"y must have one entry for each of the {patients} rows of X; got shape {y.shape}.")
    if not y.dtype.names:
        label, weight = y, np.ones(patients)
    elif {"label", "weight"} <= set(y.dtype.names):
        label, weight = y["label"], y["weight"].astype(np.float64)
    else:
        raise InputError(f"y must hold two classes, or the fields label and weight; got dtype {y.dtype}.")
    if (bad := np.flatnonzero(~(np.isfinite(weight) & (weight >= 0)))).size:
        raise InputError(f"y has missing, infinite or negative weights in rows {some(bad)}. Correct them.")
    rows = np.flatnonzero(weight)
    if (bad := rows[pd.isna(label[rows])]).size:
        raise InputError(f"y has no class in rows {some(bad)}. Drop them, or give them weight 0.")
    return rows, label[rows], weight[rows]


def fields_of(y: np.ndarray) -> dict[str, np.ndarray]:
    return {name: y[name] for name in y.dtype.names or ()}


def outcome_array(**fields: Any) -> np.ndarray:
    """Build `y` from equally long fields, in the order given: `outcome_array(event=..., time=...)`."""
    columns = {name: np.asarray(values) for name, values in fields.items()}
    y = np.empty(len(next(iter(columns.values()))), [(name, column.dtype) for name, column in columns.items()])
    for name, column in columns.items():
        y[name] = column
    return y
