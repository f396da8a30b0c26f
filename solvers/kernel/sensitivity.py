"""How an optimum moves with the rows' bounds and with the pool, within its basis.

A *source* is what changes: a named row's bound, or the pool, which is numbered after those rows.
"""

import numpy as np
from numpy.typing import NDArray

from solvers.compiled import subroutine
from solvers.kernel.inverse import add_multiple, fill
from solvers.kernel.stages import OWN_BOUND, POOL
from solvers.kernel.tableau import NO_ROW, Tableau
from solvers.program import Floats


@subroutine
def level_response(
    t: Tableau, rows: NDArray[np.int64], stage: int, limit: int, scale: float, levels: Floats
) -> None:
    """Write d (the stage's row) / d source into levels[stage], from the proof that limits it."""
    row, response = rows[stage], levels[stage]
    fill(response, 0.0)
    if row == NO_ROW:
        return
    weights = t.reduced[t.columns :] if limit == POOL else t.limiting
    if limit == OWN_BOUND or weights[row] == 0.0:
        response[row] = 1.0
        return
    for i in range(t.named):
        response[i] = -weights[i] / weights[row]
    response[row], response[t.named] = 0.0, scale / weights[row] * (limit == POOL)
    # The rows of earlier objectives are held at levels that move too.
    for earlier in range(stage - 1, -1, -1):
        factor, response[rows[earlier]] = response[rows[earlier]], 0.0
        add_multiple(response, factor, levels[earlier])


@subroutine
def vertex_response(
    t: Tableau, rows: NDArray[np.int64], levels: Floats, source: int, scale: float, response: Floats
) -> bool:
    """Write d (fluxes, named rows, protein) / d source, unless it is zero. Returns whether it did.

    `rows` are those of the objectives so far, and `levels` their responses.
    """
    moved, change = False, t.pivot_column
    # The source's own row moves with it, and each objective's row moves with its level.
    for stage in range(-1, len(rows)):
        row, rate = (source, 1.0) if stage < 0 else (rows[stage], levels[stage, source])
        for later in range(stage + 1, len(rows)):
            rate *= rows[later] != row
        if rate != 0.0 and row < t.named and not t.is_basic[t.columns + row]:
            if not moved:
                fill(response, 0.0)
                fill(change, 0.0)
            moved, response[t.columns + row] = True, rate
            add_multiple(change, rate, t.inverse[row])
    for position in range(len(change) if moved else 0):
        variable = t.basis[position]
        if variable < t.columns + t.named:
            response[variable] = change[position]
            response[-1] += t.cost[variable] * change[position] / scale
    return moved
