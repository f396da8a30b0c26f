"""Sparse matrices as the plain arrays that a cache stores."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp

from etcmodel.cache import Arrays

PARTS = ("data", "indices", "indptr", "shape")


def pack_sparse(matrix: sp.csr_array | sp.csc_array, name: str) -> Arrays:
    return {f"{name}_{part}": np.asarray(getattr(matrix, part)) for part in PARTS}


def unpack_sparse(arrays: Arrays, name: str, form: Callable[..., Any] = sp.csr_array) -> Any:
    """`form` is the class of the matrix that was packed."""
    *entries, shape = (arrays[f"{name}_{part}"] for part in PARTS)
    return form(tuple(entries), tuple(shape))
