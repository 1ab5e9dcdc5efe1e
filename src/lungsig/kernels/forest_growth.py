"""Growing survival trees, in blocks that threads can share."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from math import ceil, sqrt
from numbers import Integral
from typing import Any, NamedTuple, TypeVar

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils import check_random_state

from lungsig.cohort.arrays import Survival
from lungsig.errors import InputError
from lungsig.kernels.forest_split import Room, best_split, describe_node, make_room
from lungsig.kernels.jit import helper, kernel
from lungsig.kernels.transpose import by_gene

# randomForestSRC's defaults for survival.
NODE_SIZE = 15
CUTS = 10
IN_BAG = 0.632
BLOCK = 10

Result = TypeVar("Result")


class Sample(NamedTuple):
    """Training patients in order of stratum, and then of falling time."""

    columns: np.ndarray  # (features, patients), float32
    time: np.ndarray
    event: np.ndarray
    strata: np.ndarray


class Nodes(NamedTuple):
    """Trees laid out as in `scoring.predictors.Trees`, each one level by level."""

    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    child: np.ndarray
    depth: np.ndarray


def sort_sample(values: np.ndarray, outcome: Survival, genes: np.ndarray | None = None) -> Sample:
    order = np.lexsort((-outcome.time, outcome.strata))
    try:
        with np.errstate(over="raise"):
            columns = by_gene(values, order, genes, np.float32)
    except FloatingPointError as error:
        raise InputError("X has values beyond 3e38, too large for a forest. Take their logs.") from error
    return Sample(columns, outcome.time[order], outcome.event[order], outcome.strata[order])


def grow_blocks(
    sample: Sample,
    finish: Callable[[Nodes, np.ndarray, np.random.Generator], Result],
    n_estimators: int,
    random_state: Any,
    n_jobs: int | None,
    node_size: int = NODE_SIZE,
    cuts: int = CUTS,
    mtry: int | None = None,
    bootstrap: bool = False,
) -> Iterator[Result]:
    """Yield `finish(nodes, in_bag, rng)` for each block of trees, in order. `in_bag` counts each tree's draws.

    A block has a random stream of its own, so neither the threads nor the blocks after it change its trees.
    """
    mtry = max(1, ceil(sqrt(len(sample.columns)))) if mtry is None else mtry
    for name, value in {"n_estimators": n_estimators, "node_size": node_size, "cuts": cuts, "mtry": mtry}.items():
        if not isinstance(value, Integral) or value < 1:
            raise InputError(f"{name} must be a whole number, 1 or more; got {value!r}.")
    seed = check_random_state(random_state).randint(2**31 - 1)
    genes, patients = sample.columns.shape
    bag = patients if bootstrap else int(IN_BAG * patients + 0.5)
    cuts = int(min(cuts, patients))
    settings = bag, int(node_size), cuts, int(mtry), bool(bootstrap)

    def grow(first: int) -> Result:
        rng = np.random.default_rng([seed, first])
        in_bag = np.zeros((min(BLOCK, n_estimators - first), patients), np.int32)
        roots, threshold = np.empty(len(in_bag), np.int32), np.empty(2 * bag * len(in_bag))
        feature, child, depth = np.empty((3, len(threshold)), np.int32)
        nodes = Nodes(roots, feature, threshold, child, depth)
        count = _grow(sample, *settings, in_bag, nodes, make_room(genes, bag, cuts), rng)
        return finish(Nodes(roots, *(field[:count].copy() for field in nodes[1:])), in_bag, rng)

    firsts, threads = range(0, n_estimators, BLOCK), effective_n_jobs(n_jobs)
    if threads == 1:
        yield from map(grow, firsts)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(grow, firsts)


def join(blocks: list[Nodes]) -> Nodes:
    """Number the nodes and the leaves of several blocks as one forest."""
    roots, feature, threshold, child, depth = map(np.concatenate, zip(*blocks, strict=True))
    sizes = [len(block.feature) for block in blocks]
    starts = (np.cumsum(sizes) - sizes).astype(np.int32)
    roots += starts.repeat([len(block.roots) for block in blocks])
    child += starts.repeat(sizes)
    child[feature < 0] = np.arange(np.count_nonzero(feature < 0))
    return Nodes(roots, feature, threshold, child, depth)


@kernel
def _grow(
    sample: Sample,
    bag: int,
    node_size: int,
    cuts: int,
    mtry: int,
    bootstrap: bool,
    in_bag: np.ndarray,
    out: Nodes,
    room: Room,
    rng: np.random.Generator,
) -> int:
    """Grow a tree for each row of `in_bag`, and count there the patients drawn for it. Return the number of nodes."""
    columns, time, event, strata = sample
    roots, feature, threshold, child, depth = out
    starts, stops = np.empty(len(feature), np.int64), np.empty(len(feature), np.int64)
    members, ends, terms = np.empty(bag, np.uint64), np.empty(bag, np.uint64), np.empty((bag, 3), np.float32)

    node = nodes = leaves = 0
    for tree in range(len(in_bag)):
        _draw(bag, bootstrap, in_bag[tree], members, rng)
        roots[tree], starts[node], stops[node], depth[node] = node, 0, bag, 0
        nodes += 1
        while node < nodes:
            rows = members[starts[node] : stops[node]]
            gene, cut, deaths = -1, 0.0, 0
            for row in rows:
                deaths += event[row]
            if deaths and len(rows) >= 2 * node_size and len(columns):
                segments = describe_node(rows, time, event, strata, terms, ends)
                gene, cut = best_split(columns, rows, terms, ends[:segments], mtry, cuts, room, rng)
            feature[node] = gene
            if gene < 0:
                child[node], threshold[node] = leaves, 0
                leaves += 1
            else:
                left, threshold[node] = _divide(columns[gene], cut, rows, room.shuffled)
                starts[nodes], stops[nodes + 1] = starts[node], stops[node]
                stops[nodes] = starts[nodes + 1] = starts[node] + left
                depth[nodes] = depth[nodes + 1] = depth[node] + 1
                child[node] = nodes
                nodes += 2
            node += 1
    return nodes


@helper
def _draw(bag: int, bootstrap: bool, counts: np.ndarray, members: np.ndarray, rng: np.random.Generator) -> None:
    """Draw `bag` patients. Count them in `counts`, and list them in order in `members`."""
    patients, drawn = len(counts), 0
    if bootstrap:
        for _ in range(bag):
            counts[int(rng.random() * patients)] += 1
    for patient in range(patients):
        if not bootstrap:
            counts[patient] = rng.random() * (patients - patient) < bag - drawn
        for _ in range(counts[patient]):
            members[drawn] = patient
            drawn += 1


@helper
def _divide(column: np.ndarray, cut: float, rows: np.ndarray, spare: np.ndarray) -> tuple[int, float]:
    """Move the rows at or below `cut` to the front, in order. Return their count and the threshold.

    The threshold lies midway to the next value, so that rounding never sends a patient the other way.
    """
    left = right = 0
    above = np.inf
    for row in rows:
        goes_left = column[row] <= cut
        rows[left] = spare[right] = row
        left += goes_left
        right += not goes_left
    for place in range(right):
        rows[left + place] = spare[place]
        above = min(above, column[spare[place]])
    return left, (cut + above) / 2
