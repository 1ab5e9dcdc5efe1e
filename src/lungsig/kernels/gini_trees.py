"""Growing a random forest's classification trees."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from lungsig.kernels.jit import helper, kernel

# The columns of a tally: all patients drawn, and those with the bad outcome.
ALL, BAD = range(2)


@kernel
def shared_ranks(orders: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """Give each patient's place in each row of `ordered`. Equal values share the first of their places."""
    ranks = np.empty(orders.shape, np.uint32)
    for j in range(len(orders)):
        first = 0
        for place in range(orders.shape[1]):
            first = place if ordered[j, place] > ordered[j, first] else first
            ranks[j, orders[j, place]] = first
    return ranks


@helper
def _best_cut(
    members: np.ndarray,
    ranks: np.ndarray,
    column: int,
    drawn: np.ndarray,
    total: float,
    total_bad: float,
    by_rank: np.ndarray,
    bits: np.ndarray,
) -> tuple[float, int, int]:
    """Find one column's purest cut among `members`, and the ranks on its two sides. A constant column scores -1.

    `by_rank` and `bits` are room to work in, and are left as zeros.
    """
    # Setting a bit at each member's rank and reading the bits back sorts them without a comparison.
    for patient in members:
        rank = ranks[column, patient]
        bits[rank >> 6] |= 1 << (np.int64(rank) & 63)
        by_rank[rank, ALL] += drawn[patient, ALL]
        by_rank[rank, BAD] += drawn[patient, BAD]
    best, below, above, left, left_bad, previous = -1.0, 0, 0, 0.0, 0.0, 0
    for index in range(len(bits)):
        word, bits[index] = bits[index], 0
        while word:
            place = 64 * index + trailing_zeros(word)  # type: ignore[call-arg]
            word &= word - 1
            score = left_bad**2 / left + (total_bad - left_bad) ** 2 / (total - left) if left else -1.0
            if score > best:
                best, below, above = score, previous, place
            previous, left, left_bad = place, left + by_rank[place, ALL], left_bad + by_rank[place, BAD]
            by_rank[place, ALL] = by_rank[place, BAD] = 0
    return best, below, above


@kernel
def grow_gini_trees(
    ranks: np.ndarray,
    ordered: np.ndarray,
    label: np.ndarray,
    counts: np.ndarray,
    tries: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Grow a tree to purity on each row of `counts`, which says how often each patient was drawn.

    `ordered` holds each column's sorted values and `ranks` the patients' `shared_ranks`, both of shape (columns,
    patients). Returns each node's feature, threshold, left child (-1 at a leaf; the right child is the next node)
    and share of bad outcomes. The roots come first.
    """
    np.random.seed(seed)  # noqa: NPY002 (numba keeps this state per thread)
    width, patients = ranks.shape
    size = 2 * counts.size
    feature, threshold, share = np.zeros(size, np.int64), np.zeros(size), np.zeros(size)
    left = np.full(size, -1)
    candidates, bits = np.arange(width), np.zeros(patients // 64 + 1, np.int64)
    drawn, by_rank = np.zeros((patients, 2)), np.zeros((patients, 2))
    members, nodes = np.zeros(patients, np.uint32), len(counts)
    for root in range(len(counts)):
        present = 0
        for patient in range(patients):
            count = counts[root, patient]
            drawn[patient, ALL], drawn[patient, BAD], members[present] = count, count * label[patient], patient
            present += count > 0
        pending = [(root, 0, present)]
        while pending:
            node, start, stop = pending.pop()
            here, total, total_bad = members[start:stop], 0.0, 0.0
            for patient in here:
                total += drawn[patient, ALL]
                total_bad += drawn[patient, BAD]
            share[node], best, tried, last_left = total_bad / total, -1.0, 0, 0
            for k in range(width if 0 < total_bad < total else 0):
                other = k + int(np.random.random() * (width - k))  # noqa: NPY002
                j = candidates[other]
                candidates[other], candidates[k] = candidates[k], j
                score, below, above = _best_cut(here, ranks, j, drawn, total, total_bad, by_rank, bits)
                if score > best:
                    best, feature[node], last_left = score, j, below
                    threshold[node] = (ordered[j, below] + ordered[j, above]) / 2
                tried += score >= 0
                if tried == tries:
                    break
            if best < 0:
                continue
            middle = start
            for k in range(start, stop):
                if ranks[feature[node], members[k]] <= last_left:
                    members[k], members[middle] = members[middle], members[k]
                    middle += 1
            left[node] = nodes
            pending.append((nodes, start, middle))
            pending.append((nodes + 1, middle, stop))
            nodes += 2
    return feature[:nodes], threshold[:nodes], left[:nodes], share[:nodes]
