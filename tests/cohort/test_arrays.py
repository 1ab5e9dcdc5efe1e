import numpy as np
import pytest

from lungsig.cohort.arrays import outcome_array, read_labels
from lungsig.errors import InputError


def test_a_plain_array_of_two_classes_has_equal_weights():
    labels = read_labels(["late", "early", "late"], 3)
    assert labels.label.tolist() == [True, False, True]
    assert labels.weight.tolist() == [1, 1, 1]
    assert labels.classes.tolist() == ["early", "late"]


def test_weights_leave_out_the_unknown_and_sum_to_the_effective_sample_size():
    labels = read_labels(outcome_array(label=[True, True, False], weight=[10.0, 0.0, 30.0]), 3)
    assert labels.rows.tolist() == [0, 2]
    np.testing.assert_allclose(labels.weight, [0.4, 1.2])


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1, 0], "one entry for each"),
        ([1, 1, 1], "two classes"),
        ([0, 1, 2], "two classes"),
        ([0, np.nan, 0], "no class in rows 1"),
        (outcome_array(label=[1, 0, 1], weight=[1, 0, 1]), "two classes"),
        (outcome_array(label=[1, 0, 1], weight=[1, -1, 1]), "weights in rows 1"),
        (outcome_array(event=[True, False, True], time=[1, 2, 3]), "label and weight"),
    ],
)
def test_bad_labels_are_refused(y, message):
    with pytest.raises(InputError, match=message):
        read_labels(y, 3)
