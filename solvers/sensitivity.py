"""How a vertex moves with the bounds that hold it, from its primal values alone."""

import numpy as np
import scipy.sparse as sp

from solvers.program import Floats, Indices


def responses(held: sp.csr_array, primal: Floats, moving: Indices) -> Floats:
    """d primal / d bound for each of the `moving` rows, while the other rows stay `held`.

    Columns are non-negative. Each moves in proportion to its value, so those at zero stay there.
    """
    from scipy.sparse.linalg import splu

    used = np.flatnonzero(primal)
    relative = sp.csr_array(held[:, used] @ sp.diags_array(primal[used]))
    size = abs(relative).sum(axis=1)
    size[size == 0] = 1.0
    rows = sp.diags_array(1 / size) @ relative
    # Least squares, since a degenerate vertex is held by more rows than it has columns in use.
    damping = -1e-14 * sp.eye_array(len(size))
    system = sp.block_array([[sp.eye_array(len(used)), rows.T], [rows, damping]], format="csc")
    right = np.zeros((system.shape[0], len(moving)))
    right[len(used) + moving, np.arange(len(moving))] = 1 / size[moving]
    moves = np.zeros((len(moving), len(primal)))
    moves[:, used] = splu(system).solve(right)[: len(used)].T * primal[used]
    return moves
