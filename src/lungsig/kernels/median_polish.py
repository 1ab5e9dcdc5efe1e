"""Tukey's median polish of probe sets, with the stopping rule of Bioconductor's RMA."""

import numpy as np

from lungsig.kernels.jit import kernel

SWEEPS = 10
TOLERANCE = 0.01


@kernel
def _median(values: np.ndarray, work: np.ndarray, count: int) -> float:
    """Quickselect without branches on the data, which a processor could not predict. `work` is scratch."""
    for place in range(count):
        work[place] = values[place]
    low, high, middle = 0, count, count // 2
    while high - low > 1:
        first, centre, last = work[low], work[(low + high) // 2], work[high - 1]
        pivot = max(min(first, centre), min(max(first, centre), last))
        split = np.uint64(low)
        for place in range(low, high):
            value = work[np.uint64(place)]
            work[np.uint64(place)] = work[split]
            work[split] = value
            split += np.uint64(value < pivot)
        if np.int64(split) == low:
            # The pivot is the least value: set aside its ties instead.
            for place in range(low, high):
                value = work[place]
                work[place] = work[split]
                work[split] = value
                split += np.uint64(value == pivot)
            if middle < np.int64(split):
                break
        if middle < np.int64(split):
            high = int(np.int64(split))
        else:
            low = int(np.int64(split))
    if count % 2:
        return work[middle]
    below = work[0]
    for place in range(1, middle):
        below = max(below, work[place])
    return (below + work[middle]) / 2


@kernel
def _column_medians(table: np.ndarray, work: np.ndarray, medians: np.ndarray) -> None:
    """Sort all columns at once with Batcher's network, whose steps run in vector lanes."""
    rows, columns = table.shape
    for row in range(rows):
        for column in range(columns):
            work[row, column] = table[row, column]
    run = 1
    while run < rows:
        gap = run
        while gap:
            for base in range(gap % run, rows - gap, 2 * gap):
                for row in range(base, min(base + gap, rows - gap)):
                    if row ^ (row + gap) < 2 * run:
                        upper, lower = work[row], work[row + gap]
                        for column in range(columns):
                            one, other = upper[column], lower[column]
                            upper[column] = one if one < other else other
                            lower[column] = other if one < other else one
            gap //= 2
        run *= 2
    for column in range(columns):
        medians[column] = (work[(rows - 1) // 2, column] + work[rows // 2, column]) / 2


@kernel
def median_polish(logs: np.ndarray, starts: np.ndarray, effects: np.ndarray, levels: np.ndarray, fit: bool) -> None:
    """Fill `levels` (sets, arrays) from `logs` (arrays, probes), whose sets begin at `starts`.

    With `fit`, the probes' `effects` are estimated and filled in; without, they are given. Either way
    an array's level is its median over probes once their effects are taken off.
    """
    arrays, most = len(logs), 0
    for number in range(len(starts) - 1):
        most = max(most, starts[number + 1] - starts[number])
    residuals, sorting = np.empty((most, arrays)), np.empty((most, arrays))
    work, medians, level = np.empty(max(arrays, most)), np.empty(arrays), np.empty(arrays)
    for number in range(len(starts) - 1):
        probes = starts[number + 1] - starts[number]
        table, effect = residuals[:probes], effects[starts[number] : starts[number + 1]]
        for array in range(arrays):
            level[array] = 0.0
            for probe in range(probes):
                table[probe, array] = logs[array, starts[number] + probe] - (0.0 if fit else effect[probe])
        before = 0.0
        for _ in range(SWEEPS if fit else 1):
            for probe in range(probes if fit else 0):
                shift = _median(table[probe], work, arrays)
                effect[probe] += shift
                for array in range(arrays):
                    table[probe, array] -= shift
            _column_medians(table, sorting, medians)
            total = 0.0
            for probe in range(probes):
                for array in range(arrays):
                    table[probe, array] -= medians[array]
                    total += abs(table[probe, array])
            for array in range(arrays):
                level[array] += medians[array]
            if total == 0 or abs(1 - before / total) < TOLERANCE:
                break
            before = total
        centre = _median(effect, work, probes) if fit else 0.0
        for probe in range(probes):
            effect[probe] -= centre
        for array in range(arrays):
            levels[number, array] = level[array] + centre
