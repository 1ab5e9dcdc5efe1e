"""Find listed genes among measured ones, when either goes by an older symbol or an alias."""

import csv
import gzip
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Protocol

import numpy as np
import pandas as pd

from lungsig.errors import some

# R turns a hyphen in a name into a dot, and a typesetter into one of several dashes.
_HYPHENS = str.maketrans(dict.fromkeys(".\u2010\u2011\u2013\u2212", "-"))


class Measured(Protocol):
    """A `Cohort` or `Patients`."""

    @property
    def genes(self) -> Iterable[str]: ...

    @property
    def gene_index(self) -> Path | None: ...


def cohort_symbols(genes: Iterable[str], measured: Measured) -> dict[str, str]:
    """Give each of `genes` that is measured the name that it is measured under. Two may get the same."""
    return match_symbols(genes, measured.genes, measured.gene_index)


def match_symbols(genes: Iterable[str], measured: Iterable[str], gene_index: Path | None = None) -> dict[str, str]:
    """Match by the name itself, then in any case and with any hyphen, then by the symbol that both stand for.

    An alias of several genes, or one that is another gene's symbol, stands only for itself. `gene_index` is a
    workspace's table of gene names, which outranks the one that lungsig ships.

    Examples
    --------
    >>> match_symbols(["ERO1L", "ACP3", "egfr", "KRAS"], ["ERO1A", "ACPP", "EGFR"])
    {'ERO1L': 'ERO1A', 'ACP3': 'ACPP', 'egfr': 'EGFR'}
    """
    names = tuple(measured.tolist() if isinstance(measured, pd.Index) else measured)
    finder = _finder(names, gene_index, gene_index and gene_index.stat().st_mtime_ns)
    return {gene: name for gene in genes if (name := finder.find(gene)) is not None}


class _Finder:
    """Finds genes among the names that one assay measures."""

    def __init__(self, names: Iterable[str], gene_index: Path | None) -> None:
        self._names, self._gene_index = set(names), gene_index

    def find(self, gene: str) -> str | None:
        if gene in self._names:
            return gene
        (symbols, by_spelling, by_symbol), key = self._tables, gene.upper()
        symbol = symbols.get(key.partition(".")[0] if key.startswith("ENSG") else key, key)
        alike = by_spelling.get(key.translate(_HYPHENS)) or by_spelling.get(symbol) or by_symbol.get(symbol, [])
        return alike[0] if len(alike) == 1 else None

    @cached_property
    def _tables(self) -> tuple[dict[str, str], dict[str, list[str]], dict[str, list[str]]]:
        symbols = _symbols(self._gene_index)
        by_spelling, by_symbol = defaultdict(list), defaultdict(list)
        for name in self._names:
            key = name.upper()
            by_spelling[key.translate(_HYPHENS)].append(name)
            by_symbol[symbols.get(key, key)].append(name)
        return symbols, by_spelling, by_symbol


@lru_cache(maxsize=12)
def _finder(names: tuple[str, ...], gene_index: Path | None, modified: object) -> _Finder:
    """A study looks among the same 20,000 names for every signature, in every fold."""
    return _Finder(names, gene_index)


def positions_among(genes: Sequence[str], measured: pd.Index, gene_index: Path | None = None) -> np.ndarray:
    """Return where each of `genes` is among `measured`, under whichever name, or -1. No place is given twice."""
    positions = measured.get_indexer(genes)
    if (absent := np.flatnonzero(positions < 0)).size:
        names = np.asarray(genes, object)[absent]
        found = match_symbols(names, measured, gene_index)
        others = pd.Index(measured.get_indexer([found.get(name, name) for name in names]))
        positions[absent] = np.where(others.isin(positions) | others.duplicated(), -1, others)
    return positions


def other_names(genes: Sequence[str], gene_index: Path | None = None) -> dict[str, str]:
    """Give every other name, in upper case, that stands for just one of `genes`, with that gene.

    Examples
    --------
    >>> other_names(["ERO1L"])["ERO1A"]
    'ERO1L'
    """
    symbols, claims = _symbols(gene_index), defaultdict(list)
    for gene in genes:
        claims[symbols.get(gene.upper(), gene.upper())].append(gene)
    gene_of = {symbol: claimants[0] for symbol, claimants in claims.items() if len(claimants) == 1}
    names = gene_of | {name: gene_of[symbol] for name, symbol in symbols.items() if symbol in gene_of}
    own = {gene.upper() for gene in genes}
    return {name: gene for name, gene in names.items() if name not in own}


def renamed_note(matched: Mapping[str, str]) -> str:
    """Say which genes were found under another name, if any were."""
    renamed = [f"{listed} as {measured}" for listed, measured in matched.items() if listed.upper() != measured.upper()]
    return f"Measured under other symbols: {some(renamed, 20)}." if renamed else ""


def _symbols(gene_index: Path | None) -> dict[str, str]:
    return _synonyms() if gene_index is None else _with_index(gene_index, gene_index.stat().st_mtime_ns)


@cache
def _synonyms() -> dict[str, str]:
    packed = (files("lungsig.signatures") / "synonyms.csv.gz").read_bytes()
    return _read_index(gzip.decompress(packed).decode())


@lru_cache(maxsize=1)
def _with_index(path: Path, modified: int) -> dict[str, str]:
    """Follow a name through the workspace's table and then the shipped one, since either may be the older."""
    index, shipped = _read_index(path.read_text(encoding="utf-8", errors="replace")), _synonyms()

    def further(symbol: str) -> str:
        other = shipped.get(symbol, symbol)
        is_another_gene = index.get(other, symbol) != symbol
        return symbol if is_another_gene else other

    return shipped | {name: further(symbol) for name, symbol in index.items()}


def _read_index(text: str) -> dict[str, str]:
    """Give each name its symbol in upper case, and an ambiguous name itself."""
    rows = (row for row in csv.reader(text.upper().splitlines()[1:]) if len(row) == 2)
    return {name: symbol or name for name, symbol in rows}
