"""Turn a table of patients by genes into one of genes by patients."""

from typing import Any

import numpy as np

# A tile of so many genes and patients stays in the processor's cache while it is turned.
_GENES, _PATIENTS = 512, 64


def by_gene(
    values: np.ndarray, patients: np.ndarray | None = None, genes: np.ndarray | None = None, dtype: Any = None
) -> np.ndarray:
    """Return `values[patients][:, genes].T` in C order. `genes` is rising."""
    patients = np.arange(values.shape[0]) if patients is None else patients
    genes = np.arange(values.shape[1]) if genes is None else genes
    columns = np.empty((len(genes), len(patients)), dtype or values.dtype)
    for start in range(0, len(genes), _GENES):
        chosen = genes[start : start + _GENES]
        span = values[:, chosen[0] : chosen[-1] + 1]
        wanted = slice(None) if span.shape[1] == len(chosen) else chosen - chosen[0]
        for first in range(0, len(patients), _PATIENTS):
            tile = span[patients[first : first + _PATIENTS]]
            columns[start : start + _GENES, first : first + _PATIENTS] = tile.T[wanted]
    return columns
