"""The patients of a study, from one cohort or several."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from pathlib import Path
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from lungsig.cohort.symbols import match_symbols, positions_among
from lungsig.scoring.scales import Scale

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Patients:
    """The raw values that a pipeline starts from.

    Attributes
    ----------
    clinical : DataFrame indexed by `cohort` and `patient`
    expression : float32 array of shape (patients, genes)
        As measured, each row on its cohort's scale, for the genes that all the cohorts share. It has no columns
        in a clinical study.
    further : by cohort, where that measures more genes than are shared, all its values and their genes.
    gene_index : as in `Cohort`.
    reference_genes : by cohort, those that were named for it.
    """

    clinical: pd.DataFrame
    expression: np.ndarray
    genes: pd.Index
    scales: dict[str, Scale]
    simulated: bool = False
    randomised: frozenset[str] = frozenset()
    further: Mapping[str, tuple[np.ndarray, pd.Index]] = field(default_factory=dict)
    gene_index: Path | None = None
    reference_genes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.clinical)

    @cached_property
    def cohorts(self) -> np.ndarray:
        """Each patient's cohort."""
        return self.clinical.index.get_level_values("cohort").to_numpy()

    @cached_property
    def cohort_names(self) -> tuple[str, ...]:
        return tuple(pd.unique(self.cohorts))

    @cached_property
    def _cohort_numbers(self) -> np.ndarray:
        return pd.factorize(self.cohorts)[0]

    @property
    def name(self) -> str:
        return "+".join(self.cohort_names)

    def cohort_rows(self) -> dict[str, np.ndarray]:
        return {name: np.flatnonzero(self._cohort_numbers == number) for number, name in enumerate(self.cohort_names)}

    def take(self, rows: np.ndarray) -> "Patients":
        further = {}
        for name, (values, genes) in self.further.items():
            in_cohort = self.cohorts == name
            if len(taken := rows[in_cohort[rows]]):
                further[name] = values[in_cohort.cumsum()[taken] - 1], genes
        return replace(self, clinical=self.clinical.iloc[rows], expression=self.expression[rows], further=further)

    def measured(self, cohort: str) -> tuple[np.ndarray, pd.Index]:
        """Return one cohort's values on every gene that it measures, and those genes."""
        if cohort in self.further:
            return self.further[cohort]
        rows = self.cohorts == cohort
        return self.expression if rows.all() else self.expression[rows], self.genes

    def symbols_in(self, cohort: str, genes: Sequence[str]) -> dict[str, str]:
        """Give each of `genes` that one cohort measures the name that it has there."""
        measured = self.further[cohort][1] if cohort in self.further else self.genes
        return match_symbols(genes, measured, self.gene_index)

    def named_references(self, cohort: str, genes: pd.Index) -> np.ndarray:
        """Return where among `genes` the reference genes are that were named for a cohort."""
        named = self.reference_genes.get(cohort)
        return np.flatnonzero(genes.isin(named)) if named else np.empty(0, int)

    def records(self, column: str) -> np.ndarray:
        """Mark the patients of the cohorts that record `column` at all."""
        if column not in self.clinical:
            return np.zeros(len(self), bool)
        counts = np.bincount(self._cohort_numbers, pd.notna(self.clinical[column].to_numpy()))
        return counts[self._cohort_numbers] > 0

    def values_of(self, genes: Sequence[str]) -> np.ndarray:
        """Return shape (patients, len(genes)), with NaN for a gene that wasn't measured under any of its names."""
        positions = positions_among(genes, self.genes, self.gene_index)
        if (positions >= 0).all() and not self.further:
            return self.expression.take(positions, axis=1).astype(np.float32, copy=False)
        values = np.full((len(self), len(genes)), np.nan, np.float32)
        values[:, positions >= 0] = self.expression[:, positions[positions >= 0]]
        for name, (block, block_genes) in self.further.items():
            positions = positions_among(genes, block_genes, self.gene_index)
            values[np.ix_(self.cohorts == name, positions >= 0)] = block[:, positions[positions >= 0]]
        return values

    def groups(self, columns: Sequence[str] = ()) -> np.ndarray:
        """Number the combinations of cohort and `columns` from 0. A missing value is a group of its own."""
        combined = np.zeros(len(self), np.int64)
        for values in (self.cohorts, *(self.clinical[column] for column in columns)):
            codes, distinct = pd.factorize(values, sort=True, use_na_sentinel=False)
            combined = combined * len(distinct) + codes
        return np.unique(combined, return_inverse=True)[1]


def once_per_patients(function: Callable[[Patients, str], Result]) -> Callable[[Patients, str], Result]:
    """Keep what a function makes of one cohort for as long as those very `Patients` live, such as a fold's.

    Its callers share the result, so none may write to it.
    """
    kept: WeakKeyDictionary[Patients, dict[str, Result]] = WeakKeyDictionary()

    @wraps(function)
    def remembering(patients: Patients, cohort: str) -> Result:
        by_cohort = kept.setdefault(patients, {})
        if cohort not in by_cohort:
            by_cohort[cohort] = function(patients, cohort)
        return by_cohort[cohort]

    return remembering
