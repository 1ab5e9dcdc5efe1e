"""Scores of single genes against two classes. `columns` is (genes, patients), and `orders` sorts it."""

import numpy as np

from lungsig.kernels.jit import helper, kernel


@helper
def _total(good: np.ndarray, bad: np.ndarray) -> float:
    total = 0.0
    for patient in range(len(good)):
        total += good[patient] + bad[patient]
    return total


@kernel
def rank_sums(columns: np.ndarray, orders: np.ndarray, good: np.ndarray, bad: np.ndarray) -> np.ndarray:
    """Give the bad outcomes' weighted sum of centred midranks, and everyone's of their squares."""
    sums, middle = np.zeros((2, len(columns))), _total(good, bad) / 2
    for j in range(len(columns)):
        values, order = columns[j], orders[j]
        below = tied = tied_bad = linear = squares = 0.0
        for k, patient in enumerate(order):
            tied += good[patient] + bad[patient]
            tied_bad += bad[patient]
            if k + 1 == len(order) or values[order[k + 1]] > values[patient]:
                rank = below + tied / 2 - middle
                linear += tied_bad * rank
                squares += tied * rank**2
                below, tied, tied_bad = below + tied, 0.0, 0.0
        sums[0, j], sums[1, j] = linear, squares
    return sums


@kernel
def one_rule_accuracy(
    columns: np.ndarray, orders: np.ndarray, good: np.ndarray, bad: np.ndarray, folds: np.ndarray, bucket: float
) -> np.ndarray:
    """Cross-validate Holte's 1R on each gene.

    Going up the values, an interval ends once it holds `bucket` of one class and the next value favours
    the other. A tie between the classes goes to the good outcome.
    """
    patients, count = len(folds), 0
    for fold in folds:
        count = max(count, fold + 1)
    accuracy, total = np.zeros(len(columns)), _total(good, bad)
    values, goods, bads, fold_of = np.zeros(patients), np.zeros(patients), np.zeros(patients), np.zeros(patients)
    for j in range(len(columns)):
        for k, patient in enumerate(orders[j]):
            values[k], fold_of[k] = columns[j, patient], folds[patient]
            goods[k], bads[k] = good[patient], bad[patient]
        for fold in range(count):
            correct = interval_good = interval_bad = tied_good = tied_bad = 0.0
            previous, judged = -np.inf, 0
            for k in range(patients + 1):
                last = k == patients
                if not last and fold_of[k] != fold:
                    tied_good += goods[k]
                    tied_bad += bads[k]
                if not last and (tied_good + tied_bad == 0 or (k + 1 < patients and values[k + 1] == values[k])):
                    continue
                says_bad = interval_bad > interval_good + 1e-9
                full = max(interval_good, interval_bad) > bucket - 1e-9
                if last or (full and says_bad != (tied_bad > tied_good + 1e-9)):
                    edge = np.inf if last else (previous + values[k]) / 2
                    while judged < patients and values[judged] < edge:
                        correct += (fold_of[judged] == fold) * (bads[judged] if says_bad else goods[judged])
                        judged += 1
                    interval_good = interval_bad = 0.0
                interval_good += tied_good
                interval_bad += tied_bad
                tied_good, tied_bad, previous = 0.0, 0.0, values[min(k, patients - 1)]
            accuracy[j] += correct / total
    return accuracy


@kernel
def manhattan(some: np.ndarray, everyone: np.ndarray) -> np.ndarray:
    """Give the distances between two sets of float32 rows."""
    distances, step = np.zeros((len(some), len(everyone))), 1024
    for start in range(0, some.shape[1], step):  # a stretch of genes at a time stays in the cache
        for k in range(len(everyone)):
            other = everyone[k, start : start + step]
            for i in range(len(some)):
                row, total = some[i, start : start + step], np.float32(0)
                for j in range(len(row)):
                    total += abs(row[j] - other[j])
                distances[i, k] += total
    return distances


@kernel
def weighted_differences(
    rows: np.ndarray, instances: np.ndarray, neighbours: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Sum, for each gene, the absolute differences between `instances` and their `neighbours`, times `weights`."""
    total = np.zeros(rows.shape[1])
    for i in range(len(instances)):
        for k in range(neighbours.shape[1]):
            row, other, weight = rows[instances[i]], rows[neighbours[i, k]], weights[i, k]
            for j in range(len(row)):
                total[j] += weight * abs(row[j] - other[j])
    return total
