"""Reactions that lose a trace of a carrier only because their coefficients were rounded.

A carrier that nothing makes, such as a lipid anchor, has to balance exactly. If a lumped reaction
takes 0.4895853 of it and returns 0.489585, the reaction can carry no flux at all. Most tools never
notice, since the gap is within their solver's tolerance; exact answers need it closed.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from etcmodel.network.columns import CANCELLED, Vector, to_matrix, to_vectors
from etcmodel.network.names import base_name
from etcmodel.network.network import Network, entries
from solvers.errors import some

ROUNDING = 1e-5  # of a sum's terms: more than six digits leave, and less than any real yield
MOST_STEPS = 20_000_000  # of the elimination; the human model takes a twentieth of this


def balanced(network: Network) -> Network:
    """The network with such gaps closed, and a note that names each. Most come back as they are."""
    matrix = network.stoichiometry
    if (matrix.data == matrix.data.round(3)).all():
        return network
    columns = np.flatnonzero((network.lower != 0) | (network.upper != 0))
    moieties = _nearly_conserved(sp.csc_array(matrix[:, columns]))
    gaps, terms = moieties @ matrix[:, columns], abs(moieties) @ abs(matrix[:, columns])
    matrix, found = matrix.copy(), {}
    for j in columns[np.unique((abs(gaps) > CANCELLED * terms).tocoo().col)]:
        rows, values = entries(matrix, j)
        weights = moieties[:, rows]
        weights = weights[np.flatnonzero(np.diff(weights.indptr))].toarray()
        # The least relative change closes the gap. Whole numbers were not rounded, and stay.
        sizes = abs(values) * (values != values.round())
        change = sizes * np.linalg.lstsq(weights * sizes, -weights @ values, rcond=1e-10)[0]
        closed = abs(weights @ (values + change)) <= CANCELLED * (abs(weights) @ abs(values))
        if closed.all() and (abs(change) <= 10 * ROUNDING * sizes).all():
            carrier = network.metabolites[rows[abs(change).argmax()]]
            found[base_name(network.reactions[j])] = f"by {abs(change).sum():.1g} of {carrier}"
            values += change
    if not found:
        return network
    note = (
        "Rounded coefficients leave these reactions unbalanced, which would block them, so they are"
        f" balanced exactly: {some(f'{reaction} ({gap})' for reaction, gap in found.items())}."
    )
    return replace(network, stoichiometry=matrix, notes=(*network.notes, note))


def _nearly_conserved(matrix: sp.csc_array) -> sp.csr_array:
    """Rows of weights on the metabolites, whose sums no reaction changes by more than rounding.

    This is Gaussian elimination for the left null space. Each metabolite starts as a moiety of its
    own, and each reaction that changes some moieties merges one of them into the others.
    """
    size = matrix.shape[0]
    content: list[Vector] = [{i: 1.0} for i in range(size)]  # of each metabolite, by moiety
    holders = {i: {i} for i in range(size)}  # the metabolites that contain each moiety
    # Short reactions keep the sums short, and those with exact coefficients have to come first.
    reactions = sorted(to_vectors(matrix), key=lambda r: (any(v % 0.5 for v in r.values()), len(r)))
    steps = 0
    for reaction in reactions:
        net: defaultdict[int, float] = defaultdict(float)
        gross: defaultdict[int, float] = defaultdict(float)
        for i, coefficient in reaction.items():
            steps += len(content[i])
            for moiety, amount in content[i].items():
                net[moiety] += coefficient * amount
                gross[moiety] += abs(coefficient * amount)
        changed = {m: value for m, value in net.items() if abs(value) > ROUNDING * gross[m]}
        if not changed:
            continue
        large = 1e-3 * max(map(abs, changed.values()))
        pivot = min((m for m in changed if abs(changed[m]) >= large), key=lambda m: len(holders[m]))
        divisor = -changed.pop(pivot)
        if (steps := steps + len(changed) * len(holders[pivot])) > MOST_STEPS:
            return sp.csr_array((0, size))
        for i in holders.pop(pivot):
            share = content[i].pop(pivot) / divisor
            for moiety, value in changed.items():
                amount = content[i].pop(moiety, 0.0) + share * value
                if abs(amount) > CANCELLED * abs(share * value):
                    content[i][moiety] = amount
                    holders[moiety].add(i)
                else:
                    holders[moiety].discard(i)
    return sp.csr_array(to_matrix(content, size).T)[sorted(holders)]
