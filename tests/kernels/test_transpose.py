import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lungsig.kernels.transpose import by_gene


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("share", [0, 0.6, 1])
def test_gives_the_chosen_patients_and_genes_turned(order, share):
    random = np.random.default_rng(0)
    values = np.array(random.normal(size=(150, 1300)), order=order)
    patients, genes = random.permutation(150)[:140], np.flatnonzero(random.random(1300) < share)
    columns = by_gene(values, patients, genes)
    assert_array_equal(columns, values[patients][:, genes].T)
    assert columns.flags.c_contiguous
