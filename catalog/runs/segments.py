"""Inside a checkpoint: a row for each particle, and a header with the history and the state.

The columns of this Parquet file are:

- `id`, which counts from 0 in the order of evaluation; `generation`; and `parent`, an id or -1.
- `r2`, which is NaN for a failed particle, and `scores`, a list by dataset.
- `predicted` and `status`, lists in the order of inputs/observations.parquet. The numbers of the
  statuses are those of `etcmodel.status.Status`.
- `whole`, which is true if `values` holds every parameter, in the order of inputs/prior.parquet.
  Otherwise `changed` has the positions at which the particle differs from its parent, and `values`
  has its values there.

The file's metadata has the `Header` as JSON under the key "etcflow". Each array of the method's
state is its `dtype`, `shape` and `base64`. No random state is stored, since each generation's
generator derives from the seed and the generation. Formats 1 and 2 have the same checkpoints.
"""

import base64
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from etcmodel.inference.method import NO_PARENT, Ids, State
from etcmodel.inference.search import Generation, Row

HEADER_KEY = "etcflow"
CHANGE_BYTES = 12  # a position and a value, against 8 for a value alone


@dataclass(frozen=True, eq=False)
class Header:
    """`before` and `after` are links in a chain of checksums over all that was evaluated."""

    before: str
    after: str
    history: list[Row]
    state: State  # this and the population are as the last generation left them
    population: Ids


@dataclass(frozen=True, eq=False)
class Segment:
    table: pa.Table
    header: Header

    @classmethod
    def of(cls, generation: Generation, before: str) -> "Segment":
        particles, outcomes = generation.particles, generation.outcomes
        stored = np.ones(particles.shape, bool)
        children = generation.parents != NO_PARENT
        # Compared as bits, since 0.0 equals -0.0.
        stored[children] = particles[children].view("i8") != generation.parent_particles.view("i8")
        whole = CHANGE_BYTES * stored.sum(axis=1) >= 8 * particles.shape[1]
        stored[whole] = True
        changed = stored & ~whole[:, None]
        columns = {
            "id": generation.ids,
            "generation": np.full(len(particles), generation.number, np.int32),
            "parent": generation.parents.astype(np.int64),
            "r2": outcomes.r2,
            "scores": _rows(outcomes.scores),
            "predicted": _rows(outcomes.predicted),
            "status": _rows(outcomes.status),
            "whole": whole,
            "changed": _lists(np.nonzero(changed)[1].astype(np.int32), changed.sum(axis=1)),
            "values": _lists(particles[stored], stored.sum(axis=1)),
        }
        link = hashlib.sha256(before.encode())
        for array in (columns["whole"], particles[stored], outcomes.r2, *generation.state.values()):
            link.update(array.tobytes())
        header = Header(
            before, link.hexdigest(), [generation.row], generation.state, generation.population
        )
        return cls(pa.table(columns), header)

    @classmethod
    def joining(cls, parts: "Sequence[Segment]") -> "Segment":
        first, last = parts[0].header, parts[-1].header
        history = [row for part in parts for row in part.header.history]
        header = Header(first.before, last.after, history, last.state, last.population)
        return cls(pa.concat_tables(part.table for part in parts).combine_chunks(), header)

    @classmethod
    def read(cls, source: Path | bytes, columns: Sequence[str] | None = None) -> "Segment":
        opened = pa.BufferReader(source) if isinstance(source, bytes) else source
        with pq.ParquetFile(opened, page_checksum_verification=True) as file:
            fields = json.loads(file.metadata.metadata[HEADER_KEY.encode()])
            table = file.read(columns, use_threads=False).replace_schema_metadata()
        fields["state"] = {name: _array(packed) for name, packed in fields["state"].items()}
        fields["population"] = np.array(fields["population"], np.int64)
        return cls(table, Header(**fields))

    def encode(self) -> bytes:
        fields = {
            **vars(self.header),
            "state": {name: _packed(array) for name, array in self.header.state.items()},
            "population": self.header.population.tolist(),
        }
        buffer = pa.BufferOutputStream()
        with pq.ParquetWriter(
            buffer,
            self.table.schema,
            compression="zstd",
            use_dictionary=False,
            column_encoding={"changed.list.element": "DELTA_BINARY_PACKED"},
            write_statistics=False,
            write_page_checksum=True,
            store_schema=False,
        ) as writer:
            writer.write_table(self.table)
            writer.add_key_value_metadata({HEADER_KEY: json.dumps(fields)})
        return bytes(buffer.getvalue())

    def column(self, name: str) -> NDArray:
        return np.asarray(self.table[name].to_numpy())

    def lists(self, name: str) -> tuple[NDArray, NDArray]:
        """All of a list column's values, and where each row's start and end in them."""
        column = self.table[name].combine_chunks()
        return column.values.to_numpy(), column.offsets.to_numpy()

    def matrix(self, name: str, width: int) -> NDArray:
        return self.lists(name)[0].reshape(len(self.table), width)


def _lists(values: NDArray, lengths: NDArray) -> pa.Array:
    offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    kind = pa.list_(pa.field("element", pa.from_numpy_dtype(values.dtype)))  # as Parquet names it
    return pa.ListArray.from_arrays(offsets, values, type=kind)


def _rows(matrix: NDArray) -> pa.Array:
    return _lists(matrix.ravel(), np.full(len(matrix), matrix.shape[1]))


def _packed(array: NDArray) -> dict[str, Any]:
    data = base64.b64encode(array.tobytes()).decode()
    return {"dtype": array.dtype.str, "shape": array.shape, "base64": data}


def _array(packed: dict[str, Any]) -> NDArray:
    flat = np.frombuffer(base64.b64decode(packed["base64"]), packed["dtype"])
    return flat.reshape(packed["shape"]).copy()
