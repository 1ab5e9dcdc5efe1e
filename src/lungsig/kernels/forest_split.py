"""The best log-rank split of one node.

A node is `rows`, its patients in order of stratum and then of falling time. Whoever is at risk at a time then
comes before it, so one sweep gives the statistic of sixteen cuts in each of two genes.
"""

from typing import Any, NamedTuple

import numpy as np

from lungsig.kernels.jit import helper
from lungsig.kernels.lanes import (
    WIDTH,
    alternate,
    any_above,
    broadcast,
    if_at_most,
    load,
    prefetch,
    store,
)

# What the sweep needs to know of each patient, whichever gene is tried.
SCORE, AT_RISK, WEIGHT = range(3)
# What it keeps for each cut.
CUT, EXCESS, VARIANCE, LEFT = range(4)
CUTS_AT_ONCE = WIDTH // 2
# Genes are drawn this far ahead of their turn. A seed's trees depend on it.
_DRAWN_AHEAD = 2
# Their values are fetched this far ahead, so that memory can deliver them in the meantime.
_FETCHED_AHEAD = 3
_MANY_GENES = 2_000
_HASH_BITS = 10
_HASH_FACTOR = (0x9E3779B1 << 33) % 2**64
# Where the hash table keeps the number of the latest draw of cuts.
_DRAWS = 2**_HASH_BITS


class Room(NamedTuple):
    """What `best_split` works in."""

    genes: np.ndarray  # any permutation of them all
    places: np.ndarray  # for each turn, where in `shuffled` its cuts start
    shuffled: np.ndarray  # the node's rows, twice over, so that a stretch from any place holds them all
    seen: np.ndarray  # for each hash, the last value to have it: its draw's number, and then its 32 bits
    tally: np.ndarray  # (4, a multiple of CUTS_AT_ONCE, 2 genes)


def make_room(genes: int, patients: int, cuts: int) -> Room:
    tally = np.zeros((4, (cuts // CUTS_AT_ONCE + 1) * CUTS_AT_ONCE, 2), np.float32)
    shuffled = np.empty(2 * patients, np.uint64)
    return Room(np.arange(genes), np.empty(genes, np.int64), shuffled, np.zeros(_DRAWS + 1, np.uint64), tally)


@helper
def describe_node(
    rows: np.ndarray, time: np.ndarray, event: np.ndarray, strata: np.ndarray, terms: np.ndarray, ends: np.ndarray
) -> int:
    """Fill in `terms`, of shape (patients, 3), and the `ends` of the strata. Return how many those are.

    The deaths of a daughter in excess of those expected are the sum of its patients' scores. With `left` of
    `at_risk` patients in it, a time adds `weight * left * (at_risk - left)` to their variance.
    """
    start = segments = 0
    for end in range(1, len(rows) + 1):
        if end < len(rows) and strata[rows[end]] == strata[rows[start]]:
            continue
        hazard, last = 0.0, end
        while last > start:
            first, deaths = last, 0
            while first > start and time[rows[first - 1]] == time[rows[last - 1]]:
                first -= 1
                deaths += event[rows[first]]
            at_risk = last - start
            rate = deaths / at_risk
            hazard += rate
            for place in range(first, last):
                terms[place, SCORE] = event[rows[place]] - hazard
                terms[place, AT_RISK], terms[place, WEIGHT] = at_risk, 0
            terms[last - 1, WEIGHT] = rate * (at_risk - deaths) / (at_risk * max(at_risk - 1, 1))
            last = first
        ends[segments] = start = end
        segments += 1
    return segments


@helper
def sweep(
    columns: np.ndarray,
    pair: tuple[int, int],
    upcoming: tuple[int, int],
    rows: np.ndarray,
    terms: np.ndarray,
    ends: np.ndarray,
    tally: np.ndarray,
    cuts: int,
    best: float,
) -> bool:
    """Complete `tally` for the first `cuts` cuts of a pair of genes. Tell whether a statistic may exceed `best`.

    Meanwhile the same patients' values of the `upcoming` pair are fetched. In one burst they would stall.
    """
    # Skipping the censored pays only where a node's many sweeps teach the processor which they are.
    skip, promising = len(columns) >= _MANY_GENES, False
    one, other = np.uint64(pair[0]), np.uint64(pair[1])
    for first in range(0, cuts, CUTS_AT_ONCE):
        cut = load(tally, (CUT, first))
        excess = variance = all_left = broadcast(0)
        start = np.uint64(0)
        for segment in range(len(ends)):
            left = broadcast(0)
            for place in range(start, ends[segment]):
                prefetch(columns, (upcoming[0], rows[place]))
                prefetch(columns, (upcoming[1], rows[place]))
                value = alternate(columns[one, rows[place]], columns[other, rows[place]])
                left = if_at_most(value, cut, left + 1, left)
                excess = if_at_most(value, cut, excess + terms[place, SCORE], excess)
                if not skip or terms[place, WEIGHT]:
                    variance += left * terms[place, WEIGHT] * (terms[place, AT_RISK] - left)
            all_left, start = all_left + left, ends[segment]
        store(tally, (EXCESS, first), excess)
        store(tally, (VARIANCE, first), variance)
        store(tally, (LEFT, first), all_left)
        promising |= any_above(excess * excess, 0.999 * best * variance)
    return promising


@helper
def _draw_cuts(column: np.ndarray, rows: np.ndarray, wanted: int, cuts: np.ndarray, seen: np.ndarray) -> int:
    """Put the first `wanted` distinct values of `rows` in `cuts`. Return how many there were.

    A gene with fewer, as a low count is, has all its rows read. So a repeat must cost just one look in `seen`.
    """
    seen[_DRAWS] += np.uint64(1 << 32)
    draw = seen[_DRAWS]
    found: Any = np.int64(0)
    for place in range(len(rows)):
        value = column[rows[place]]
        bits = np.uint64(np.float32(value).view(np.uint32))
        # Fibonacci hashing. The sign is shifted out, since 0 and -0 are equal.
        slot = bits * np.uint64(_HASH_FACTOR) >> np.uint64(64 - _HASH_BITS)
        if seen[slot] == draw + bits:
            continue
        # Another value of this draw may have taken the slot from this one.
        if seen[slot] >= draw and _holds(cuts, found, value):
            continue
        cuts[np.uint64(found)], seen[slot] = value, draw + bits
        found += 1
        if found == wanted:
            break
    return found


@helper
def _holds(cuts: np.ndarray, count: int, value: float) -> bool:
    for cut in range(count):  # noqa: SIM110 (numba has no generator expressions)
        if cuts[cut] == value:
            return True
    return False


@helper
def _shuffle(rows: np.ndarray, shuffled: np.ndarray, rng: np.random.Generator) -> None:
    """Write the rows to `shuffled` in a random order, twice over."""
    for place in range(len(rows)):
        other = int(rng.random() * (place + 1))
        shuffled[place] = shuffled[other]
        shuffled[other] = rows[place]
    for place in range(len(rows)):
        shuffled[len(rows) + place] = shuffled[place]


@helper
def best_split(
    columns: np.ndarray,
    rows: np.ndarray,
    terms: np.ndarray,
    ends: np.ndarray,
    mtry: int,
    cuts: int,
    room: Room,
    rng: np.random.Generator,
) -> tuple[int, float]:
    """Try `cuts` random values of each of `mtry` random genes. Return the best, or gene -1 if none separates.

    A gene that is constant in the node doesn't use up a try.
    """
    size, genes, tally = len(rows), room.genes, room.tally
    _shuffle(rows, room.shuffled, rng)
    best, best_gene, best_cut = 0.0, -1, 0.0
    tried, stop = 0, -_DRAWN_AHEAD
    while tried < mtry and stop < len(genes):
        # Draw a gene for every try that is left.
        start, stop = stop, min(max(stop, 0) + mtry - tried, len(genes))
        for turn in range(start, stop):
            upcoming = min(turn + _DRAWN_AHEAD, len(genes) - 1)
            other = upcoming + int(rng.random() * (len(genes) - upcoming))
            genes[upcoming], genes[other] = genes[other], genes[upcoming]
            if turn >= 0:
                room.places[turn] = int(rng.random() * size)

        sides: Any = np.int64(0)
        pair, counts = (0, 0), (0, 0)
        for turn in range(max(start, 0), stop):
            gene, place = genes[turn], room.places[turn]
            # One value more than asked for stands in for the node's largest, which divides nothing.
            found = _draw_cuts(
                columns[gene], room.shuffled[place : place + size], cuts + 1, tally[CUT, :, sides], room.seen
            )
            if found > 1:
                pair = (pair[0] if sides else gene, gene)
                counts = (counts[0] if sides else found, found)
                sides += 1
            if sides == 2 or (sides and turn + 1 == stop):
                ahead = min(turn + _FETCHED_AHEAD, len(genes) - 2)
                next_pair = genes[ahead], genes[ahead + 1]
                promising = sweep(columns, pair, next_pair, rows, terms, ends, tally, max(counts[0], counts[1]), best)
                for side in range(sides if promising else 0):
                    usable = 0
                    for cut in range(counts[side]):
                        usable += tally[LEFT, cut, side] < size
                        excess, variance = tally[EXCESS, cut, side], tally[VARIANCE, cut, side]
                        if excess * excess > best * variance and variance > 0 and usable <= cuts:
                            best, best_gene, best_cut = excess * excess / variance, pair[side], tally[CUT, cut, side]
                tried, sides = tried + sides, 0
    return best_gene, best_cut
