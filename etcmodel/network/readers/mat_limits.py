"""SciPy recurses without limit and allocates what a MAT file declares, so look before it does."""

import struct
import zlib

from etcmodel.network.readers.limits import (
    MAX_DEPTH,
    MAX_ELEMENTS,
    MAX_TEXT_BYTES,
    TOO_DEEP,
    require_at_most,
)

MAX_UNPACKED_BYTES = 512 << 20
HEADER, TAG = 128, 8  # bytes
MATRIX, COMPRESSED = 14, 15  # kinds of element
CONTAINERS = {1, 2, 3, 16, 17}  # classes of array: cell, struct, object, function, opaque
CHAR = 4
COUNTED = {1, 2, 3, CHAR}  # those, and char, that SciPy allocates from their dimensions


def check_limits(content: bytes) -> None:
    """Raise an error for a file that is too large or too deep. Other damage is left to SciPy."""
    order = {b"IM": "<", b"MI": ">"}.get(content[HEADER - 2 : HEADER])
    if order is None:
        raise ValueError("its header is not that of versions 5 to 7")
    tag = struct.Struct(order + "II")
    total, arrays, text, position = 0, 0, 0, HEADER
    while position + TAG <= len(content):
        kind, size = tag.unpack_from(content, position)
        variable = memoryview(content)[position : position + TAG + size]
        position += TAG + size
        if kind == COMPRESSED:  # it begins with the variable's own tag
            size = tag.unpack(zlib.decompressobj().decompress(variable[TAG:], TAG))[1]
        if (total := total + size) > MAX_UNPACKED_BYTES:
            raise ValueError(f"it may unpack to at most {MAX_UNPACKED_BYTES >> 20} MB")
        if kind == COMPRESSED:
            variable = memoryview(zlib.decompressobj().decompress(variable[TAG:], TAG + size))
        more_arrays, more_text = _check_arrays(variable, order)
        require_at_most(arrays := arrays + more_arrays, MAX_ELEMENTS, "MATLAB arrays")
        require_at_most(text := text + more_text, MAX_TEXT_BYTES, "bytes of text")


def _check_arrays(variable: memoryview, order: str) -> tuple[int, int]:
    """How many arrays the variable holds, and how many bytes of text."""
    # An array begins with its tag, its flags, and its first two dimensions.
    start = struct.Struct(order + "II8xI12xII")
    ends: list[int] = []  # of the containers that hold this position
    position = arrays = text = 0
    while position + start.size <= len(variable):
        while ends and position >= ends[-1]:
            ends.pop()
        kind, size, flags, rows, columns = start.unpack_from(variable, position)
        # A small element keeps its size beside its kind, and its data within the tag.
        end = position + TAG + (0 if kind >> 16 else size + -size % TAG)
        array_class = flags & 0xFF if kind == MATRIX and size else None
        if array_class in COUNTED and rows * columns > size:
            raise ValueError(f"an array of {size} bytes declares {rows} × {columns} entries")
        arrays += kind == MATRIX
        text += size if array_class == CHAR else 0
        if arrays > MAX_ELEMENTS:
            break
        if array_class in CONTAINERS:
            ends.append(end)
            if len(ends) > MAX_DEPTH:
                raise ValueError(TOO_DEEP)
        position = position + TAG if array_class in CONTAINERS else end
    return arrays, text
