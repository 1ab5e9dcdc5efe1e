import psutil
import pytest

from lungsig.kernels.cox_descent import descend
from lungsig.kernels.jit import kernel
from lungsig.services import compiling
from lungsig.services.compiling_process import fit_examples


def compilers():
    return [child for child in psutil.Process().children() if "lungsig.services.compiling_process" in child.cmdline()]


def test_the_examples_fill_the_cache_and_then_no_process_is_started():
    fit_examples()
    assert not compiling.awaits_caching(descend)
    with compiling.compiling_ahead():
        assert not compilers()


def test_a_kernel_that_never_ran_awaits_caching():
    assert compiling.awaits_caching(kernel(lambda: None))


def test_the_process_ends_with_a_block_that_fails(monkeypatch):
    monkeypatch.setattr(compiling, "_worth_compiling", lambda: True)
    monkeypatch.setattr(compiling.os, "cpu_count", lambda: 2)
    with pytest.raises(KeyError), compiling.compiling_ahead():
        (compiler,) = compilers()
        raise KeyError
    assert not compiler.is_running()
