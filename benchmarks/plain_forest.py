"""The forest's split search without `kernels.lanes`, for `lanes.py` to time. Only rounding parts their trees."""

import numpy as np

from lungsig.kernels.forest_split import (
    _DRAWN_AHEAD,
    AT_RISK,
    CUT,
    EXCESS,
    LEFT,
    SCORE,
    VARIANCE,
    WEIGHT,
    _draw_cuts,
    _shuffle,
)
from lungsig.kernels.jit import helper, kernel


@helper
def no_prefetch(array, index):
    pass


@kernel
def sweep(columns, pair, upcoming, rows, terms, ends, tally, cuts, best):
    """Sweep each gene of the pair by itself, with its cuts in the innermost loop."""
    width = np.uint64(tally.shape[1])
    for side in range(2):
        sums, start = np.zeros((4, tally.shape[1]), np.float32), np.uint64(0)
        sums[CUT] = tally[CUT, :, side]
        for end in ends:
            left = np.zeros(tally.shape[1], np.float32)
            for place in range(start, end):
                value = columns[pair[side], rows[place]]
                score, at_risk, weight = terms[place, SCORE], terms[place, AT_RISK], terms[place, WEIGHT]
                for lane in range(width):
                    goes_left = np.float32(value <= sums[CUT, lane])
                    left[lane] += goes_left
                    sums[EXCESS, lane] += goes_left * score
                    sums[VARIANCE, lane] += left[lane] * (at_risk - left[lane]) * weight
            for lane in range(width):
                sums[LEFT, lane] += left[lane]
            start = end
        for row in range(len(sums)):
            for lane in range(width):
                tally[row, lane, side] = sums[row, lane]
    return True


@kernel
def best_split(columns, rows, terms, ends, mtry, cuts, room, rng):
    """Draw all of a node's genes and cuts first, so that the genes can be the innermost loop."""
    size, width = len(rows), -(-mtry // 16) * 16
    genes, values = room.genes, np.empty(cuts + 1, np.float32)
    _shuffle(rows, room.shuffled, rng)
    x, limits = np.zeros((size, width), np.float32), np.full((cuts + 1, width), np.nan, np.float32)
    drawn, tried = np.empty(mtry, np.int64), 0
    for turn in range(-_DRAWN_AHEAD, len(genes)):
        upcoming = min(turn + _DRAWN_AHEAD, len(genes) - 1)
        other = upcoming + int(rng.random() * (len(genes) - upcoming))
        genes[upcoming], genes[other] = genes[other], genes[upcoming]
        if turn < 0:
            continue
        gene = np.uint64(genes[turn])
        for place in range(size):
            x[place, tried] = columns[gene, rows[place]]
        start = int(rng.random() * size)
        found = _draw_cuts(columns[gene], room.shuffled[start : start + size], cuts + 1, values, room.seen)
        if found < 2:
            continue
        for cut in range(found):
            limits[cut, tried] = values[cut]
        drawn[tried] = gene
        tried += 1
        if tried == mtry:
            break

    excess, variance, all_left = _sweep_genes(x, limits, terms, ends)
    best, best_gene, best_cut = 0.0, -1, 0.0
    for j in range(tried):
        usable = 0
        for cut in range(cuts + 1):
            usable += all_left[cut, j] < size
            squared = excess[cut, j] ** 2
            if squared > best * variance[cut, j] and variance[cut, j] > 0 and usable <= cuts:
                best, best_gene, best_cut = squared / variance[cut, j], drawn[j], limits[cut, j]
    return best_gene, best_cut


@kernel
def _sweep_genes(x, limits, terms, ends):
    excess, variance, all_left = np.zeros_like(limits), np.zeros_like(limits), np.zeros_like(limits)
    start = np.uint64(0)
    for end in ends:
        left = np.zeros_like(limits)
        for cut in range(len(limits)):
            for place in range(start, end):
                score, at_risk, weight = terms[place, SCORE], terms[place, AT_RISK], terms[place, WEIGHT]
                for j in range(x.shape[1]):
                    goes_left = np.float32(x[place, j] <= limits[cut, j])
                    count = left[cut, j] + goes_left
                    left[cut, j] = count
                    excess[cut, j] += goes_left * score
                    variance[cut, j] += count * (at_risk - count) * weight
        all_left += left
        start = end
    return excess, variance, all_left
