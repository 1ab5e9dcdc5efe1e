"""What the leaves of survival trees estimate, and which of them a patient reaches."""

from typing import NamedTuple

import numpy as np

from lungsig.kernels.forest_growth import Nodes
from lungsig.kernels.jit import helper, kernel


class Steps(NamedTuple):
    """The times at which each leaf has deaths, leaf after leaf."""

    counts: np.ndarray  # (leaves,), how many steps each has
    moment: np.ndarray  # (steps,), an index into the forest's event times
    rate: np.ndarray  # (steps,), deaths over patients at risk


@helper
def descend(nodes: Nodes, node: int, values: np.ndarray, patient: int) -> int:
    """Return the leaf that a row of `values` reaches from `node`."""
    while nodes.feature[node] >= 0:
        node = nodes.child[node] + (values[patient, nodes.feature[node]] > nodes.threshold[node])
    return nodes.child[node]


@kernel
def reach(nodes: Nodes, values: np.ndarray) -> np.ndarray:
    """Return each patient's leaf in each tree, of shape (trees, patients)."""
    reached = np.empty((len(nodes.roots), len(values)), np.int32)
    descending = np.empty(len(values), np.uint64)
    for tree in range(len(reached)):
        at = reached[tree]
        for patient in range(len(values)):
            at[patient], descending[patient] = nodes.roots[tree], patient
        # A level at a time: no step waits for the one before it, and no branch can be mispredicted.
        still = len(values) if nodes.feature[nodes.roots[tree]] >= 0 else 0
        while still:
            count, still = still, 0
            for place in range(count):
                row = descending[place]
                node = np.uint64(at[row])
                at[row] = nodes.child[node] + (values[row, np.uint64(nodes.feature[node])] > nodes.threshold[node])
                descending[still] = row
                still += nodes.feature[np.uint64(at[row])] >= 0
        for patient in range(len(values)):
            at[patient] = nodes.child[at[patient]]
    return reached


@kernel
def leaf_steps(
    reached: np.ndarray, in_bag: np.ndarray, leaves: int, by_time: np.ndarray, moment: np.ndarray, event: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Return the fields of `Steps`. `by_time` lists the patients by rising time, deaths first in a tie."""
    at_risk, counts = np.zeros(leaves, np.int32), np.zeros(leaves, np.int32)
    latest = np.full(leaves, -1, np.int32)
    for tree in range(len(reached)):
        for patient in by_time:
            leaf = reached[tree, patient]
            at_risk[leaf] += in_bag[tree, patient]
            if event[patient] and in_bag[tree, patient] and latest[leaf] != moment[patient]:
                counts[leaf] += 1
                latest[leaf] = moment[patient]

    step, steps = np.empty(leaves, np.int32), 0
    for leaf in range(leaves):
        step[leaf], latest[leaf] = steps - 1, -1
        steps += counts[leaf]
    moments, rate, share = (np.empty(steps, np.int32), np.zeros(steps, np.float64), np.zeros(leaves, np.float64))
    for tree in range(len(reached)):
        for patient in by_time:
            leaf = reached[tree, patient]
            if event[patient] and in_bag[tree, patient]:
                if latest[leaf] != moment[patient]:
                    step[leaf] += 1
                    moments[step[leaf]] = latest[leaf] = moment[patient]
                    share[leaf] = 1 / at_risk[leaf]
                rate[step[leaf]] += share[leaf] * in_bag[tree, patient]
            at_risk[leaf] -= in_bag[tree, patient]
    return counts, moments, rate


@kernel
def sum_jumps(
    steps: Steps, starts: np.ndarray, reached: np.ndarray, slot: np.ndarray, slots: int, kaplan_meier: bool
) -> np.ndarray:
    """Sum the rises in Nelson-Aalen hazard, or falls in Kaplan-Meier survival, of each patient's leaves.

    The jump at an event time goes to that time's `slot`. The result has shape (patients, slots).
    """
    jumps = np.zeros((reached.shape[1], slots), np.float64)
    for patient in range(len(jumps)):
        for leaf in reached[:, patient]:
            surviving = 1.0
            for step in range(starts[leaf], starts[leaf] + steps.counts[leaf]):
                jumps[patient, slot[steps.moment[step]]] += surviving * steps.rate[step]
                if kaplan_meier:
                    surviving *= 1 - steps.rate[step]
    return jumps


@kernel
def permuted_changes(
    nodes: Nodes,
    mortality: np.ndarray,
    values: np.ndarray,
    root: int,
    patients: np.ndarray,
    donors: np.ndarray,
    slot: np.ndarray,
    changes: np.ndarray,
) -> None:
    """Add to `changes[slot[gene], patient]` how a tree's mortality moves with the donor's value of the gene.

    Only a gene on a patient's own path can move it, and only from the first node where the donor goes the
    other way. Genes whose slot is -1 are left out.
    """
    diverted = np.full(len(changes), -1, np.int32)
    for place in range(len(patients)):
        patient, donor, node = patients[place], donors[place], root
        leaf_mortality = mortality[descend(nodes, root, values, patient)]
        while nodes.feature[node] >= 0:
            gene = nodes.feature[node]
            side = values[patient, gene] > nodes.threshold[node]
            differs = (values[donor, gene] > nodes.threshold[node]) != side
            if differs and slot[gene] >= 0 and diverted[slot[gene]] != patient:
                diverted[slot[gene]], other = patient, node
                while nodes.feature[other] >= 0:
                    row = donor if nodes.feature[other] == gene else patient
                    other = nodes.child[other] + (values[row, nodes.feature[other]] > nodes.threshold[other])
                changes[slot[gene], patient] += mortality[nodes.child[other]] - leaf_mortality
            node = nodes.child[node] + side
