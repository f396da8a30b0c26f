"""Replace some fields of a struct in a MAT file, and keep every other byte.

SciPy can only write whole variables, and takes many seconds over the names and notes in a
genome-scale model. So it writes the changed fields alone, which then take the old ones' places.
"""

import io
import struct
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from scipy.io import savemat, whosmat

from etcmodel.network.readers.mat_limits import COMPRESSED, HEADER, MATRIX, TAG
from solvers.errors import EtcflowError

_TAG = struct.Struct("=II")  # an element's kind and size, in the byte order that SciPy writes
_BEFORE_FIELDS = 5  # elements of a struct: flags, size, name, and two for the fields' names


def with_fields(
    content: bytes, variable: str, keys: Sequence[str], changed: Mapping[str, Any]
) -> bytes:
    """`keys` are all the fields of the struct `variable`, in the file's order."""
    file = io.BytesIO()
    try:
        savemat(file, {variable: dict(changed)}, long_field_names=True)
    except Exception as error:  # SciPy raises many types on what it can read and not write.
        raise EtcflowError(f"the MAT file holds something that cannot be saved ({error})") from None
    written = file.getvalue()
    # MATLAB's objects are found by their place in the file, which the header gives.
    if content[116:124].strip(b" \0") or content[126:HEADER] != written[126:HEADER]:
        raise EtcflowError(
            "the MAT file holds MATLAB objects, or has another machine's byte order, so it cannot "
            "be edited: save the model again as a plain struct"
        )
    variables = list(_elements(content[HEADER:]))
    place = [name for name, *_ in whosmat(io.BytesIO(content))].index(variable)
    parts = _parts(variables[place])
    for key, field in zip(changed, _parts(written[HEADER:])[_BEFORE_FIELDS:], strict=True):
        parts[_BEFORE_FIELDS + keys.index(key)] = field
    variables[place] = _tagged(COMPRESSED, zlib.compress(_tagged(MATRIX, b"".join(parts))))
    return content[:HEADER] + b"".join(variables)


def _parts(variable: bytes) -> list[bytes]:
    if _TAG.unpack_from(variable)[0] == COMPRESSED:
        # MATLAB sometimes leaves a stream without its end, which `zlib.decompress` would refuse.
        variable = zlib.decompressobj().decompress(variable[TAG:])
    return list(_elements(variable[TAG:]))


def _elements(data: bytes) -> Iterator[bytes]:
    """A small one has its data within its tag. Any other is padded, unless it is compressed."""
    start = 0
    while start + TAG <= len(data):
        kind, size = _TAG.unpack_from(data, start)
        size = 0 if kind >> 16 else size + (kind != COMPRESSED) * (-size % TAG)
        yield data[start : (start := start + TAG + size)]


def _tagged(kind: int, data: bytes) -> bytes:
    return _TAG.pack(kind, len(data)) + data
