"""The reduced network: its matrix, and the graphs that link its columns to the full one's.

Blocked reactions go, and parallel ones merge and cost their minimum. A metabolite is eliminated
through a free reversible step, or by joining each producer with each consumer where that adds few
columns. See also `families` and `thinning`. Whatever is observed or bounded stays as a row.

The sums and minima form two graphs. One gives the reduced columns' costs and, run backwards, each
enzyme's use. The other gives every original flux.
"""

import hashlib
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from etcmodel.cache import Arrays, Cache, no_cache
from etcmodel.network.cone import Cone
from etcmodel.network.elimination import Elimination
from etcmodel.network.graph import Graph
from etcmodel.network.packing import pack_sparse, unpack_sparse
from solvers.program import Floats, Indices

ROW_WORTH = 5  # columns; measured on yeast


@dataclass(frozen=True, eq=False)
class Reduction:
    """`demand` has a sum of enzymes for each column. `recipes` has a sum for each column, then for
    each member of a family, and its inputs are the cone's columns, then the families' halves.

    `choices` say which of `demand`'s choices take their second option in a condition.
    """

    cone: Cone
    matrix: sp.csc_array  # the cone's constraints, then the balances that are left
    demand: Graph
    recipes: Graph
    deciders: Indices  # for each choice of `recipes`, the choice of `demand` that it follows
    members: Indices  # (2, member): its donor and its acceptor, among the halves

    @cached_property
    def constraints(self) -> Floats:
        """The matrix's first rows, dense."""
        return self.matrix[: len(self.cone.lower)].toarray()

    def shuffled(self, seed: int) -> "Reduction":
        """The same, with the columns and the balances in another order. Seed 0 keeps theirs."""
        if not seed:
            return self
        rng, constraints = np.random.default_rng(seed), len(self.cone.lower)
        rows = np.append(
            np.arange(constraints),
            constraints + rng.permutation(self.matrix.shape[0] - constraints),
        )
        columns = rng.permutation(self.matrix.shape[1])
        demand, recipes = (
            replace(g, sums=g.sums[np.append(columns, np.arange(len(columns), g.sums.shape[0]))])
            for g in (self.demand, self.recipes)
        )
        matrix = sp.csc_array(self.matrix[rows][:, columns]).sorted_indices()
        return replace(self, matrix=matrix, demand=demand, recipes=recipes)

    def costs(self, burdens: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """From (condition, enzyme) burdens: (condition, column) protein costs, and the choices."""
        return self.demand.cheapest(burdens * self.cone.pooled)

    def enzymes(self, flux: Floats, choices: NDArray[np.bool_]) -> Floats:
        """The amount of each enzyme that fluxes of the reduced columns need, at a burden of 1."""
        return self.demand.spread(flux, choices)

    def expand(self, flux: Floats, choices: NDArray[np.bool_]) -> Floats:
        """The fluxes of the cone's columns, given a steady state of the reduced ones."""
        second, leaves = choices[self.deciders], self.cone.demand.shape[1]
        donor, acceptor = self.members
        direct = self.recipes.spread(np.append(flux, np.zeros(len(donor))), second)
        if not direct[leaves:].any():
            return direct[:leaves]
        # Each donor serves the acceptors in proportion to what they take.
        given, taken = direct[leaves + donor], direct[leaves + acceptor]
        total = np.bincount(donor, taken)[donor]
        paired = np.divide(given * taken, total, out=np.zeros(len(total)), where=total > 0)
        return (direct + self.recipes.spread(np.append(0 * flux, paired), second))[:leaves]

    @cached_property
    def reach(self) -> Floats:
        """For each column, a bound on the flux that a unit of it gives any one reaction."""
        (donor, _), most = self.members, self.recipes.most()
        columns, leaves = self.matrix.shape[1], self.cone.demand.shape[1]
        direct = most[:columns, :leaves] + most[:columns, leaves + donor] @ most[columns:, :leaves]
        return direct.max(axis=1).toarray().ravel() if leaves else np.zeros(0)


def reduce_cone(
    cone: Cone, exact: bool = False, cache: Cache = no_cache, linear: bool = False
) -> Reduction:
    """Keep what the constraint rows can be with any amount of protein, whatever the burdens.

    With `linear` there are no families, so a mean of states expands to the mean of their fluxes.
    With `exact`, keep every flux state too. There are then no choices either, and
    `recipes.sums.T` is the linear map to the cone's columns.
    """
    kind = (exact, exact or linear)
    digest = hashlib.sha256(repr((kind, cone.constraints.shape, cone.demand.shape)).encode())
    for matrix in (cone.matrix, cone.demand.sorted_indices()):
        for array in (matrix.data, matrix.indices, matrix.indptr, cone.pooled):
            digest.update(array.astype(float).tobytes())
    stored = cache("reduction-" + digest.hexdigest(), lambda: _pack(_reduce(cone, *kind)))
    demand, recipes = (
        Graph(*(_unpack(stored, f"{name}_{field.name}") for field in fields(Graph)))
        for name in ("demand", "recipes")
    )
    matrix = sp.csc_array(_unpack(stored, "matrix"))
    return Reduction(cone, matrix, demand, recipes, stored["deciders"], stored["members"])


def unreduced(cone: Cone) -> Reduction:
    """The cone itself, for checking the reduction against."""
    identity = sp.csr_array(sp.eye_array(cone.demand.shape[1]))
    demand, recipes = Graph.linear(sp.csr_array(cone.demand.T)), Graph.linear(identity)
    return Reduction(cone, cone.matrix, demand, recipes, np.zeros(0, int), np.zeros((2, 0), int))


def _reduce(cone: Cone, exact: bool, linear: bool) -> Reduction:
    done = Elimination(cone, exact)
    done.eliminate()
    done.drop_blocked()  # its program is small by now, and later steps block nothing new
    if not linear:
        done.eliminate()
        done.factor(ROW_WORTH)
    for extra in (0,) if exact else (0, ROW_WORTH // 2, ROW_WORTH):
        done.eliminate(extra)
        done.thin()
    (enzymes, leaves), columns = cone.demand.shape, done.columns.values()
    pairs = np.array([member[:2] for member in done.members], int).reshape(-1, 2)
    halves, members = np.unique(pairs.T, return_inverse=True)
    sums = [column.recipe for column in columns] + [member[2] for member in done.members]
    recipes, routes = Graph.of(sums, [*range(leaves), *halves], done.routes)
    followed = [done.price_of[route] for route in routes]
    demand, prices = Graph.of([c.demand for c in columns], range(enzymes), done.prices, followed)
    position = {price: k for k, price in enumerate(prices)}
    deciders = np.array([position[price] for price in followed], int)
    return Reduction(cone, done.matrix(), demand, recipes, deciders, members.reshape(2, -1))


def _pack(value: Any, name: str = "") -> Arrays:
    """The arrays in a reduction, by their paths. The cone is the key to them, and is left out."""
    if isinstance(value, np.ndarray):
        return {name: value}
    if sp.issparse(value):
        return pack_sparse(sp.csr_array(value), name)
    parts = {f.name: getattr(value, f.name) for f in fields(value) if f.name != "cone"}
    prefix = name and name + "_"
    return {k: v for part, inner in parts.items() for k, v in _pack(inner, prefix + part).items()}


def _unpack(arrays: Arrays, name: str) -> Any:
    return arrays[name] if name in arrays else unpack_sparse(arrays, name)
