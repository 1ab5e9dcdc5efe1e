"""`kernels.cox_forward` without `kernels.lanes`, for `lanes.py` to time.

All candidates are one array of shape (patients, candidates), every innermost loop runs over them, and matrix
products go to BLAS. It works in double precision. It leaves out the fallbacks for degenerate data, which can only
flatter it.
"""

import numpy as np

from lungsig.kernels.cox_forward import Split
from lungsig.kernels.cox_likelihood import curvature, hazard_at, risk_sets
from lungsig.kernels.exponential import FACTORS_PER_LOG, moderate_exp
from lungsig.kernels.jit import kernel

MAX_STEPS = 25
TOLERANCE = 1e-7


def held_out_likelihoods(model, candidates, survival, masks):
    splits = (Split(model, risk_sets(survival, mask), risk_sets(survival, ~mask)) for mask in masks)
    return sum(likelihoods(split, candidates) for split in splits)


def likelihoods(split, candidates):
    hazard = hazard_at(split.offset, split.training)
    loadings = curvature(split.basis, split.training, hazard)
    training, held_out = (
        (split.training, split.basis, split.offset),
        (split.held_out, split.held_basis, split.held_offset),
    )
    return fit_all(candidates, loadings, hazard.expected, *training, *held_out)


@kernel
def fit_all(candidates, loadings, expected, training, basis, offset, held_out, held_basis, held_offset):
    by_patient, held_by_patient = basis.T.copy(), held_basis.T.copy()
    x, held_x = centred(candidates, training.rows, expected), centred(candidates, held_out.rows, held_out.weight)
    overlap = loadings @ x
    explained, held_explained = by_patient @ overlap, held_by_patient @ overlap
    left = np.zeros(x.shape[1])
    for i in range(len(x)):
        weight = expected[i]
        for j in range(len(left)):
            left[j] += weight * (x[i, j] - explained[i, j]) ** 2
    scale = 1 / np.sqrt(left)
    for table, part in (x, explained), (held_x, held_explained):
        for i in range(len(table)):
            for j in range(len(scale)):
                table[i, j] = (table[i, j] - part[i, j]) * scale[j]

    coef = maximise(basis, by_patient, x, offset, training)
    eta, risk, inverse = held_explained, np.empty_like(held_x), np.empty_like(held_x)
    predict(held_by_patient, held_x, held_offset, coef, eta, risk)
    invert_sums(risk, held_out, inverse)
    return log_likelihoods(eta, inverse, held_out)


@kernel
def centred(values, rows, weights):
    x, mean, shares = np.empty((len(rows), values.shape[1])), np.zeros(values.shape[1]), weights / weights.sum()
    for i in range(len(rows)):
        row, share = values[rows[i]], shares[i]
        for j in range(len(mean)):
            mean[j] += share * row[j]
    for i in range(len(rows)):
        row = values[rows[i]]
        for j in range(len(mean)):
            x[i, j] = row[j] - mean[j]
    return x


@kernel
def maximise(basis, by_patient, x, offset, sets):
    terms, width = len(basis) + 1, x.shape[1]
    eta, risk, inverse = np.empty_like(x), np.empty_like(x), np.empty_like(x)
    coef, gradient = np.zeros((terms, width)), np.zeros((terms, width))
    steps, changes = np.empty((MAX_STEPS, terms, width)), np.empty((MAX_STEPS, terms, width))
    rhos, alphas, ones = np.empty((MAX_STEPS, width)), np.empty((MAX_STEPS, width)), np.ones(width)
    for count in range(MAX_STEPS):
        predict(by_patient, x, offset, coef, eta, risk)
        invert_sums(risk, sets, inverse)
        residuals(risk, inverse, sets, eta)
        np.dot(basis, eta, gradient[:-1])
        gradient[-1] = dots(x, eta)
        step = steps[count]
        for i in range(terms):
            for j in range(width):
                changes[count, i, j] = step[i, j] = gradient[i, j]
        if count:
            add(changes[count - 1], -ones, gradient)
            bend = dots(steps[count - 1], changes[count - 1])
            rhos[count - 1] = bend / (bend * bend + 1e-40)
        for past in range(count - 1, -1, -1):
            alphas[past] = rhos[past] * dots(steps[past], step)
            add(step, -alphas[past], changes[past])
        for past in range(count):
            add(step, alphas[past] - rhos[past] * dots(changes[past], step), steps[past])
        add(coef, ones, step)
        if not (dots(gradient, gradient) > TOLERANCE).any():
            break
    return coef


@kernel
def predict(by_patient, x, offset, coef, eta, risk):
    np.dot(by_patient, coef[:-1], eta)
    slope = coef[-1]
    for i in range(len(x)):
        start = offset[i]
        for j in range(len(slope)):
            eta[i, j] += start + slope[j] * x[i, j]
    source, target = eta.reshape(-1), risk.reshape(-1)
    for i in range(len(source)):
        target[i] = moderate_exp(source[i])


@kernel
def invert_sums(risk, sets, inverse):
    width = risk.shape[1]
    total, tied = np.zeros(width), np.zeros(width)
    for block in range(len(sets.blocks)):
        start, first, stop = sets.blocks[block, 0], sets.blocks[block, 1], sets.blocks[block, 2]
        if sets.opens[block]:
            total[:] = 0.0
        for i in range(start, first):
            for j in range(width):
                total[j] += risk[i, j]
        if stop - first == 1:
            for j in range(width):
                total[j] += risk[first, j]
                inverse[first, j] = 1 / total[j]
            continue
        tied[:] = 0.0
        for i in range(first, stop):
            for j in range(width):
                tied[j] += risk[i, j]
        share = 1 / (stop - first)
        for i in range(first, stop):
            for j in range(width):
                total[j] += share * tied[j]
                inverse[i, j] = 1 / total[j]


@kernel
def residuals(risk, inverse, sets, out):
    width = risk.shape[1]
    cumulative, for_tied = np.zeros(width), np.zeros(width)
    for block in range(len(sets.blocks) - 1, -1, -1):
        start, first, stop = sets.blocks[block, 0], sets.blocks[block, 1], sets.blocks[block, 2]
        if stop - first == 1:
            for j in range(width):
                cumulative[j] += inverse[first, j]
                out[first, j] = 1 - risk[first, j] * cumulative[j]
        else:
            for j in range(width):
                for_tied[j] = cumulative[j]
            for i in range(first, stop):
                share = (i - first + 1) / (stop - first)
                for j in range(width):
                    cumulative[j] += inverse[i, j]
                    for_tied[j] += share * inverse[i, j]
            for i in range(first, stop):
                for j in range(width):
                    out[i, j] = 1 - risk[i, j] * for_tied[j]
        for i in range(start, first):
            for j in range(width):
                out[i, j] = -risk[i, j] * cumulative[j]
        if sets.opens[block]:
            cumulative[:] = 0.0


@kernel
def log_likelihoods(eta, inverse, sets):
    total, product, factors = np.zeros(eta.shape[1]), np.ones(eta.shape[1]), 0
    for i in range(len(eta)):
        if sets.observed[i]:
            factors += 1
            for j in range(len(total)):
                total[j] += eta[i, j]
                product[j] *= inverse[i, j]
        if factors == FACTORS_PER_LOG or i == len(eta) - 1:
            factors = 0
            for j in range(len(total)):
                total[j] += np.log(product[j])
                product[j] = 1.0
    return total


@kernel
def dots(left, right):
    total = np.zeros(left.shape[1])
    for i in range(len(left)):
        for j in range(len(total)):
            total[j] += left[i, j] * right[i, j]
    return total


@kernel
def add(target, factor, table):
    for i in range(len(target)):
        for j in range(len(factor)):
            target[i, j] += factor[j] * table[i, j]
