import pickle

import numpy as np

from catalog.storage.cache import DiskCache

ARRAYS = {"x": np.arange(50.0), "names": np.array(["a", "é"])}


def assert_whole(arrays):
    assert {k: v.tolist() for k, v in arrays.items()} == {k: v.tolist() for k, v in ARRAYS.items()}


def test_computes_once_for_each_key(tmp_path):
    DiskCache(tmp_path)("one", lambda: ARRAYS)
    in_a_worker = pickle.loads(pickle.dumps(DiskCache(tmp_path)))
    assert_whole(in_a_worker("one", dict))
    assert in_a_worker("two", dict) == {}


def test_a_change_of_code_leaves_every_entry_behind(tmp_path, monkeypatch):
    DiskCache(tmp_path)("key", lambda: ARRAYS)
    monkeypatch.setattr("catalog.storage.cache.code_checksum", lambda: "another release")
    assert DiskCache(tmp_path)("key", dict) == {}


def test_no_damage_gives_a_wrong_answer(tmp_path):
    cache, rng = DiskCache(tmp_path), np.random.default_rng(0)
    cache("key", lambda: ARRAYS)
    (entry,) = tmp_path.iterdir()
    whole = entry.read_bytes()
    for at in rng.integers(len(whole), size=100).tolist():
        entry.write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :] * (at % 4 > 0))
        assert_whole(cache("key", lambda: ARRAYS))


def test_an_unwritable_folder_does_not_stop_the_work(tmp_path):
    (tmp_path / "file").touch()
    assert_whole(DiskCache(tmp_path / "file/cache")("key", lambda: ARRAYS))
