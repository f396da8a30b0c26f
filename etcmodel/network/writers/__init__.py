"""Write a fitted network back into the user's model, which keeps all else that it had.

`edits` says what changes, for every dialect, and a module for each format makes the changes.
"""

import zlib
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np

from etcmodel.network.network import Network
from etcmodel.network.readers import FORMATS, content_of, read_content, read_raw
from etcmodel.network.readers.cobra import Record
from etcmodel.network.readers.dialects import Encoding, decode
from etcmodel.network.readers.raw import RawModel
from etcmodel.network.source import ModelSource
from etcmodel.network.writers.cobra import as_document, for_cobrapy, to_json
from etcmodel.network.writers.edits import ModelEdits, edits_for
from solvers.errors import EtcflowError, some


@dataclass(frozen=True, eq=False)
class WrittenModel:
    """A model file's bytes, and what the reader finds in them."""

    content: bytes
    suffix: str
    source: ModelSource

    @cached_property
    def raw(self) -> RawModel:
        return read_content(self.content, self.suffix)

    @cached_property
    def decoded(self) -> tuple[Network, Encoding]:
        return decode(self.raw, self.source.pool, self.source.growth)

    @property
    def network(self) -> Network:
        return self.decoded[0]

    def for_cobrapy(self) -> Record:
        return for_cobrapy(self.raw, self.decoded[1], self.network.growth)


def kept_copy(model: Any) -> bytes:
    """A COBRApy or ReFramed model as a `ModelSource` keeps it, out of reach of later changes."""
    return zlib.compress(to_json(as_document(read_raw(model))), 1)


def write_model(source: ModelSource, wanted: Network) -> WrittenModel:
    """The source's model with the demands, pool and bounds of a network that was made from it."""
    own = WrittenModel(*_content(source), source)
    network, encoding = own.decoded
    ids = [[enzyme.id for enzyme in each.enzymes] for each in (network, wanted)]
    if network.reactions != wanted.reactions or ids[0] != ids[1]:
        raise EtcflowError("the study's network has other reactions or enzymes than its model")
    edits = edits_for(own.raw, encoding, network, wanted)
    written = WrittenModel(_edited(own, edits), own.suffix, source)
    _require_bounds(own.raw, written.raw, edits)
    return written


def _content(source: ModelSource) -> tuple[bytes, str]:
    if isinstance(source.file, bytes):
        return zlib.decompress(source.file), ".json"
    if not source.file.is_file() or sha256(source.file.read_bytes()).hexdigest() != source.sha256:
        raise EtcflowError(f"{source.file} has changed or gone since the study was loaded")
    return content_of(source.file)


def _edited(own: WrittenModel, edits: ModelEdits) -> bytes:
    # The formats' libraries are slow to load.
    if (form := FORMATS[own.suffix]) == "mat":
        from etcmodel.network.writers.mat import edit_mat

        return edit_mat(own.content, edits)
    if form == "sbml":
        from etcmodel.network.writers.sbml import edit_sbml

        return edit_sbml(own.content, edits)
    from etcmodel.network.writers.documents import edit_json, edit_yaml

    return (edit_json if form == "cobra_json" else edit_yaml)(own.content, edits)


def _require_bounds(before: RawModel, after: RawModel, edits: ModelEdits) -> None:
    """A file may state a bound in a way that the edits do not reach, such as a YAML alias."""
    old = zip(before.reactions, before.lower, before.upper, strict=True)
    wanted = np.array([edits.bounds.get(name, (low, high)) for name, low, high in old])
    same = np.isclose(wanted, np.column_stack((after.lower, after.upper)), 1e-12, 0).all(axis=1)
    if not same.all():
        raise EtcflowError(
            f"the bounds of {some(before.reactions[j] for j in np.flatnonzero(~same))} cannot be "
            "changed in the form that the model file gives them: save it with two plain bounds for "
            "each reaction"
        )
