import copy

from lungsig.kernels.algebra import whiten


def test_two_processes_that_save_at_once_keep_their_own_code(tmp_path):
    files = copy.copy(whiten._cache._cache_file)
    files._cache_path, files._index_path = str(tmp_path), str(tmp_path / "index")
    save_data = files._save_data

    def after_the_other(name, data):
        # The other process read the index while it was still empty.
        other = copy.copy(files)
        other._save_data, other._load_index = save_data, dict
        other.save("float64", "code for float64")
        save_data(name, data)

    files._save_data = after_the_other
    files.save("float32", "code for float32")
    assert files.load("float64") == "code for float64"
