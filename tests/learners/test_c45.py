import numpy as np
import pytest
from references.class_cases import WEKA, weka_case

from lungsig.learners.c45 import C45Tree


@pytest.mark.parametrize("name", WEKA)
def test_probabilities_match_j48(name):
    X, y, expected = weka_case(name)
    np.testing.assert_allclose(C45Tree().fit(X, y).predict_proba(X)[:, 1], expected["j48"], atol=1e-12)


def test_a_threshold_is_a_value_that_a_patient_had():
    assert C45Tree().fit([[1], [2], [3], [7], [8], [9]], [0, 0, 0, 1, 1, 1]).root_.threshold == 3
