"""Model files, read once and then loaded as arrays."""

import json
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from catalog.storage.cache import DiskCache
from catalog.storage.files import checksum
from etcmodel.cache import Arrays
from etcmodel.network.network import Enzyme, Network
from etcmodel.network.packing import pack_sparse, unpack_sparse
from etcmodel.network.readers import read_model
from etcmodel.network.source import ModelSource
from etcmodel.network.writers import kept_copy

_SPARSE = {"stoichiometry": sp.csc_array, "demand": sp.csr_array}


def load_model(path: Path | Any, pool: str | None = None, growth: str | None = None) -> Network:
    """As `read_model`, through the cache if the model is a file, and with its `source`."""
    if not (isinstance(path, Path) and path.is_file()):
        network = read_model(path, pool, growth)
        return replace(network, source=ModelSource(kept_copy(path), "", pool, growth))
    key = repr((checksum(path), path.suffixes, pool, growth))
    network = _unpack(DiskCache()(key, lambda: _pack(read_model(path, pool, growth))))
    return replace(network, source=ModelSource(path.absolute(), checksum(path), pool, growth))


def _pack(network: Network) -> Arrays:
    values = {field.name: getattr(network, field.name) for field in fields(network)}
    arrays = {
        name: values.pop(name) for name, v in list(values.items()) if isinstance(v, np.ndarray)
    }
    for name in _SPARSE:
        arrays |= pack_sparse(values.pop(name), name)
    return {**arrays, "json": np.frombuffer(json.dumps(values, default=vars).encode(), np.uint8)}


def _with_tuples(values: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}


def _unpack(arrays: Arrays) -> Network:
    values = json.loads(arrays.pop("json").tobytes(), object_hook=_with_tuples)
    values["enzymes"] = tuple(Enzyme(**keys) for keys in values["enzymes"])
    values |= {name: unpack_sparse(arrays, name, form) for name, form in _SPARSE.items()}
    values |= {field.name: arrays[field.name] for field in fields(Network) if field.name in arrays}
    return Network(**values)
