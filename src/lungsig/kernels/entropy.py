"""Cuts that minimise the entropy of two classes: C4.5's, and Fayyad and Irani's.

`good` and `bad` hold each patient's weight under their own class, and 0 under the other.
"""

import numpy as np

from lungsig.kernels.jit import helper, kernel


@helper
def bits(good: float, bad: float) -> float:
    """Give a group's entropy times its weight."""
    if good < 1e-9 or bad < 1e-9:
        return 0.0
    return -good * np.log2(good / (good + bad)) - bad * np.log2(bad / (good + bad))


@helper
def _best_cut(
    values: np.ndarray, good: np.ndarray, bad: np.ndarray, least: float, gap: float
) -> tuple[int, float, int]:
    """Among cuts in sorted `values` wider than `gap` that leave `least` weight on each side, find the best.

    `good` and `bad` are cumulative, one longer than `values`. Returns how many patients go left, the bits
    saved, and how many cuts there were to choose from.
    """
    all_good, all_bad = good[-1] - good[0], bad[-1] - bad[0]
    before, per_bit = bits(all_good, all_bad), np.log(2) * all_good * all_bad / (all_good + all_bad)
    best, saved, candidates = 0, 0.0, 0
    for cut in range(1, len(values)):
        left_good, left_bad = good[cut] - good[0], bad[cut] - bad[0]
        right_good, right_bad = good[-1] - good[cut], bad[-1] - bad[cut]
        left, right = left_good + left_bad, right_good + right_bad
        if values[cut] > values[cut - 1] + gap and min(left, right) > least - 1e-6:
            candidates += 1
            # A cut saves no more nats than its chi-square, which spares most cuts their logarithms.
            if (left_good * right_bad - left_bad * right_good) ** 2 < saved * per_bit * left * right:
                continue
            saving = before - bits(left_good, left_bad) - bits(right_good, right_bad)
            if saving > saved + 1e-9:
                best, saved = cut, saving
    return best, saved, candidates


@helper
def _gather(values: np.ndarray, order: np.ndarray, good: np.ndarray, bad: np.ndarray, out: np.ndarray) -> None:
    """Write the values in `order` to the first row of `out`, and each class's cumulative weight to the others."""
    total_good = total_bad = 0.0
    for place, patient in enumerate(order):
        total_good, total_bad = total_good + good[patient], total_bad + bad[patient]
        out[0, place], out[1, place + 1], out[2, place + 1] = values[patient], total_good, total_bad


@kernel
def c45_cuts(columns: np.ndarray, orders: np.ndarray, good: np.ndarray, bad: np.ndarray, least: float) -> np.ndarray:
    """Give each column's best cut: its gain less the cost of choosing it, its gain ratio and its midpoint.

    `orders` lists a node's patients, sorted by each column.
    """
    found, room = np.zeros((3, len(columns))), np.zeros((3, orders.shape[1] + 1))
    values, goods, bads = room[0, :-1], room[1], room[2]
    for j in range(len(columns)):
        _gather(columns[j], orders[j], good, bad, room)
        cut, saved, candidates = _best_cut(values, goods, bads, least, 1e-5)
        if cut and len(values) > 2 * least - 1e-6:
            saved -= np.log2(candidates)
            total, left = goods[-1] + bads[-1], goods[cut] + bads[cut]
            found[0, j], found[1, j] = saved / total, saved / bits(left, total - left)
            found[2, j] = (values[cut - 1] + values[cut]) / 2
    return found


@kernel
def discretised_scores(columns: np.ndarray, orders: np.ndarray, good: np.ndarray, bad: np.ndarray) -> np.ndarray:
    """Cut each column for as long as a cut shortens the description of the classes, and score its bins.

    Returns information gain, gain ratio, symmetrical uncertainty and chi-square, as shape (columns, 4).
    A column that gets no cut scores 0.
    """
    scores, room = np.zeros((len(columns), 4)), np.zeros((3, orders.shape[1] + 1))
    values, goods, bads = room[0, :-1], room[1], room[2]
    for j in range(len(columns)):
        _gather(columns[j], orders[j], good, bad, room)
        total, class_bits = goods[-1] + bads[-1], bits(goods[-1], bads[-1])
        gain = bin_bits = chi_square = 0.0
        pending = [(0, len(values))]
        while pending:
            start, stop = pending.pop()
            g, b = goods[start : stop + 1], bads[start : stop + 1]
            cut, saved, candidates = _best_cut(values[start:stop], g, b, 0.0, 0.0)
            weight = g[-1] - g[0] + b[-1] - b[0]
            if cut and saved > _cost_of_cut(g, b, cut, candidates):
                gain += saved
                pending.append((start, start + cut))
                pending.append((start + cut, stop))
            else:
                bin_bits -= weight * np.log2(weight / total)
                excess = b[-1] - b[0] - weight * bads[-1] / total
                chi_square += excess**2 * total**2 / (weight * goods[-1] * bads[-1])
        if gain > 0:
            scores[j, 0], scores[j, 1] = gain / total, gain / bin_bits
            scores[j, 2], scores[j, 3] = 2 * gain / (bin_bits + class_bits), chi_square
    return scores


@helper
def _cost_of_cut(good: np.ndarray, bad: np.ndarray, cut: int, candidates: int) -> float:
    # The group holds both classes, or no cut would save a bit; a side with one class has no entropy.
    cost = np.log2(candidates) + np.log2(3**2 - 2)
    for sign, start, stop in (-1, 0, len(good) - 1), (1, 0, cut), (1, cut, len(good) - 1):
        g, b = good[stop] - good[start], bad[stop] - bad[start]
        cost += sign * 2 * bits(g, b) / (g + b)
    return cost
