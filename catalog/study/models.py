"""Model files, read once and then loaded as arrays."""

import json
from dataclasses import fields
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from catalog.cache import DiskCache, code_checksums
from catalog.files import checksum
from etcmodel.network.network import Enzyme, Network
from etcmodel.network.readers import read_model
from etcmodel.study import Arrays

_SPARSE = {"stoichiometry": sp.csc_array, "demand": sp.csr_array}
_PARTS = ("data", "indices", "indptr", "shape")


def load_model(path: Path, pool: str | None = None, growth: str | None = None) -> Network:
    """As `read_model`, through the cache."""
    if not path.is_file():
        return read_model(path)  # which says what is wrong
    key = repr((checksum(path), path.suffixes, pool, growth, code_checksums("etcmodel.network")))
    return _unpack(DiskCache()(key, lambda: _pack(read_model(path, pool, growth))))


def _pack(network: Network) -> Arrays:
    values = {field.name: getattr(network, field.name) for field in fields(network)}
    arrays = {
        name: values.pop(name) for name, v in list(values.items()) if isinstance(v, np.ndarray)
    }
    for name in _SPARSE:
        matrix = values.pop(name)
        arrays |= {f"{name}.{part}": np.asarray(getattr(matrix, part)) for part in _PARTS}
    return {**arrays, "json": np.frombuffer(json.dumps(values, default=vars).encode(), np.uint8)}


def _unpack(arrays: Arrays) -> Network:
    values = json.loads(arrays.pop("json").tobytes())
    values["enzymes"] = [Enzyme(**keys) for keys in values["enzymes"]]
    values = {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}
    for name, form in _SPARSE.items():
        *parts, shape = (arrays.pop(f"{name}.{part}") for part in _PARTS)
        values[name] = form(tuple(parts), tuple(shape))
    values.update(arrays)
    return Network(**values)
