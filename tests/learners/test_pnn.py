import numpy as np
import pandas as pd
import pytest
from references.class_cases import labelled
from sklearn.metrics import roc_auc_score

from lungsig.errors import InputError
from lungsig.learners.pnn import NetworkScore
from lungsig.scoring.distances import DensityRatio


def test_z_is_the_compressed_log_ratio_of_the_densities():
    network = DensityRatio(np.array([[0.0], [2.0], [4.0], [6.0]]), np.array([2.0]), np.array([[[0, 1], [2, 3]]]))
    expected = np.log((np.exp(-1) + np.exp(-4)) / (np.exp(-1) + 1))
    assert network(np.array([[2.0]])) == pytest.approx(np.arcsinh(expected))


def test_z_stays_finite_far_from_every_patient():
    network = DensityRatio(np.array([[0.0], [1.0]]), np.array([0.01]), np.array([[[0], [1]]]))
    assert network(np.array([[5.0]])) == pytest.approx(np.arcsinh(500**2 - 400**2))


def test_the_search_narrows_the_kernel_on_the_column_that_matters():
    X = np.random.default_rng(0).random((160, 2))
    y = np.sin(15 * X[:, 1]) > 0
    network = NetworkScore(random_state=0).fit(X[:80], y[:80])
    assert network.sigmas_[1] < network.sigmas_[0] / 3
    assert roc_auc_score(y[80:], network.transform(X[80:])["clinical:z"]) > 0.9


def test_only_the_papers_way_finds_a_signal_in_noise():
    X, y = labelled(120, effect=0)
    honest, paper = (NetworkScore(("g0", "g1"), in_sample=leak, random_state=0) for leak in (False, True))
    assert roc_auc_score(y, honest.fit_transform(X, y)["clinical:z"]) < 0.65
    assert roc_auc_score(y, paper.fit_transform(X, y)["clinical:z"]) > 0.8


def test_other_columns_pass_through_and_rows_do_not_affect_each_other():
    X, y = labelled(40, genes=2)
    network = NetworkScore(("clinical:age", "g1"), population=5, random_state=0).fit(X, y)
    together = network.transform(X)
    assert together["g0"].equals(X["g0"])
    assert together.equals(pd.concat(network.transform(X[row : row + 1]) for row in range(40)))


def test_an_absent_column_is_named():
    with pytest.raises(InputError, match="lacks the columns to combine: grade"):
        NetworkScore(("grade",)).fit(*labelled())


def test_stored_points_do_not_keep_the_patients_order():
    network = NetworkScore(population=5, random_state=0).fit([[3.0], [1.0], [4.0], [2.0]], [0, 1, 0, 1])
    assert network.network_.points.ravel().tolist() == [1, 2, 3, 4]
