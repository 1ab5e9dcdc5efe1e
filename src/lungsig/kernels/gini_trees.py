"""Growing a random forest's classification trees."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from lungsig.kernels.jit import kernel


@kernel
def _best_cut(
    members: np.ndarray,
    rank: np.ndarray,
    order: np.ndarray,
    ordered: np.ndarray,
    count: np.ndarray,
    bad: np.ndarray,
    total: float,
    total_bad: float,
    bits: np.ndarray,
) -> tuple[float, float]:
    """Find one column's purest cut among `members`. The score is negative if the column is constant there."""
    # Setting a bit at each member's rank and reading the bits back sorts them without a comparison.
    for patient in members:
        bits[rank[patient] >> 6] |= 1 << (rank[patient] & 63)
    best, threshold, left, left_bad, previous = -1.0, 0.0, 0.0, 0.0, np.inf
    for index in range(len(bits)):
        word, bits[index] = bits[index], 0
        while word:
            place = 64 * index + trailing_zeros(word)  # type: ignore[call-arg]
            word &= word - 1
            if ordered[place] > previous:
                score = left_bad**2 / left + (total_bad - left_bad) ** 2 / (total - left)
                if score > best:
                    best, threshold = score, (previous + ordered[place]) / 2
            previous = ordered[place]
            left += count[order[place]]
            left_bad += bad[order[place]]
    return best, threshold


@kernel
def grow_gini_trees(
    ranks: np.ndarray,
    orders: np.ndarray,
    ordered: np.ndarray,
    label: np.ndarray,
    counts: np.ndarray,
    tries: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Grow a tree to purity on each row of `counts`, which says how often each patient was drawn.

    `orders` sorts the patients in each column, `ranks` is its inverse and `ordered` holds the sorted values,
    all of shape (columns, patients). Returns each node's feature, threshold, left child (-1 at a leaf; the
    right child is the next node) and share of bad outcomes. The roots come first.
    """
    np.random.seed(seed)  # noqa: NPY002 (numba keeps this state per thread)
    width, patients = ranks.shape
    size = 2 * counts.size
    feature, threshold, share = np.zeros(size, np.int64), np.zeros(size), np.zeros(size)
    left = np.full(size, -1)
    candidates, bits, bad = np.arange(width), np.zeros(patients // 64 + 1, np.int64), np.zeros(patients)
    members, nodes = np.zeros(patients, np.int64), len(counts)
    for root in range(len(counts)):
        count, drawn = counts[root], 0
        for patient in range(patients):
            bad[patient], members[drawn] = count[patient] * label[patient], patient
            drawn += count[patient] > 0
        pending = [(root, 0, drawn)]
        while pending:
            node, start, stop = pending.pop()
            here, total, total_bad = members[start:stop], 0.0, 0.0
            for patient in here:
                total += count[patient]
                total_bad += bad[patient]
            share[node], best, tried = total_bad / total, -1.0, 0
            for k in range(width if 0 < total_bad < total else 0):
                other = k + int(np.random.random() * (width - k))  # noqa: NPY002
                j = candidates[other]
                candidates[other], candidates[k] = candidates[k], j
                score, cut = _best_cut(here, ranks[j], orders[j], ordered[j], count, bad, total, total_bad, bits)
                if score > best:
                    best, feature[node], threshold[node] = score, j, cut
                tried += score >= 0
                if tried == tries:
                    break
            if best < 0:
                continue
            middle = start
            for k in range(start, stop):
                if ordered[feature[node], ranks[feature[node], members[k]]] <= threshold[node]:
                    members[k], members[middle] = members[middle], members[k]
                    middle += 1
            left[node] = nodes
            pending.append((nodes, start, middle))
            pending.append((nodes + 1, middle, stop))
            nodes += 2
    return feature[:nodes], threshold[:nodes], left[:nodes], share[:nodes]
