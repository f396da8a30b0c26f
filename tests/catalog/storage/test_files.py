import errno
import json
import os

import pandas as pd
import pyarrow.parquet as pq
import pytest

from catalog.storage.files import checksum, read_parquet, replacing, write_table, write_text
from solvers.errors import EtcflowError
from tests.mishaps import flip_a_bit


def test_a_full_disk_is_a_message_and_keeps_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_text(tmp_path / "a.txt", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(EtcflowError, match=r"no room left on the disk for .*a\.txt"):
        write_text(tmp_path / "a.txt", "new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.txt", "old")]


def test_a_file_has_its_name_only_when_whole(tmp_path):
    with replacing(tmp_path / "deep" / "a.bin") as file:
        file.write(b"half")
        assert not (tmp_path / "deep" / "a.bin").exists()
    assert (tmp_path / "deep" / "a.bin").read_bytes() == b"half"


def test_a_file_in_the_way_of_a_folder_is_a_message(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(EtcflowError, match="cannot write"):
        write_text(tmp_path / "taken" / "a.txt", "")


def test_a_flipped_bit_in_a_table_is_found(tmp_path):
    path, table = tmp_path / "t.parquet", pd.DataFrame({"x": range(1000)}).rename_axis("id")
    write_table(path, table, compression="none")
    assert read_parquet(path).equals(table)
    flip_a_bit(path, 2000)
    with pytest.raises(EtcflowError, match="damaged"):
        read_parquet(path)


def test_a_folder_s_checksum_follows_names_and_contents(tmp_path):
    seen = []
    for change in (
        lambda p: p.write_text("1"),
        lambda p: p.write_text("2"),
        lambda p: p.rename(tmp_path / "b"),
    ):
        change(tmp_path / "a")
        seen.append(checksum(tmp_path))
    assert len(set(seen)) == 3


def test_a_tables_attrs_do_not_depend_on_pyarrow_keeping_them(tmp_path):
    path, table = tmp_path / "t.parquet", pd.DataFrame({"x": [1.0]})
    table.attrs = {"members": 4, "scenario": ["no oxygen"]}
    write_table(path, table)
    stored = pq.read_table(path)
    notes = {k: v for k, v in stored.schema.pandas_metadata.items() if k != "attributes"}
    metadata = stored.schema.metadata | {b"pandas": json.dumps(notes)}
    pq.write_table(stored.replace_schema_metadata(metadata), path)  # as pyarrow 20 writes it
    assert read_parquet(path).attrs == pd.read_parquet(path).attrs == table.attrs
