import io
import struct
import zlib

import numpy as np
import pytest
from scipy.io import loadmat, savemat

from etcmodel.network.writers.mat_fields import with_fields
from solvers.errors import EtcflowError


def mat(variables, compressed=False):
    file = io.BytesIO()
    savemat(file, variables, long_field_names=True, do_compression=compressed)
    return file.getvalue()


@pytest.mark.parametrize("seed", range(8))
def test_only_the_given_fields_change(seed):
    rng = np.random.default_rng(seed)

    def value():
        size = rng.integers(0, 12)
        cells = np.array(["é" * size, np.arange(size)], object)
        return [rng.random(size), "x" * size, cells, {"inner": np.int8(size)}][rng.integers(4)]

    model = {"f" * (k + 1): value() for k in range(rng.integers(2, 40))}
    changed = {str(key): value() for key in rng.choice(list(model), 2, replace=False)}
    name = "m" * rng.integers(1, 9)
    variables = {"before": value(), name: model, "after": value()}
    edited = with_fields(mat(variables, seed % 2), name, list(model), changed)
    found, wanted = (
        loadmat(io.BytesIO(c)) for c in (edited, mat(variables | {name: model | changed}))
    )
    assert [repr(found[key]) for key in variables] == [repr(wanted[key]) for key in variables]


def test_a_compressed_stream_needs_no_end():
    content, packer = mat({"model": {"lb": 0.0, "ub": 2.0}}), zlib.compressobj()
    stream = packer.compress(content[128:]) + packer.flush(zlib.Z_SYNC_FLUSH)
    content = content[:128] + struct.pack("=II", 15, len(stream)) + stream
    edited = with_fields(content, "model", ["lb", "ub"], {"lb": 1.0})
    assert loadmat(io.BytesIO(edited), simplify_cells=True)["model"] == {"lb": 1.0, "ub": 2.0}


def test_a_field_that_scipy_cannot_write_back_is_refused():
    content = mat({"model": {"ec": {"kcat": 1.0, "notes": {}}}})
    ec = loadmat(io.BytesIO(content))["model"][0, 0]["ec"]
    with pytest.raises(EtcflowError, match="cannot be saved"):
        with_fields(content, "model", ["ec"], {"ec": ec})


def test_a_file_with_matlab_objects_is_refused():
    content = mat({"model": {"lb": 0.0}})
    content = content[:116] + len(content).to_bytes(8, "little") + content[124:]
    with pytest.raises(EtcflowError, match="holds MATLAB objects"):
        with_fields(content, "model", ["lb"], {"lb": 1.0})
