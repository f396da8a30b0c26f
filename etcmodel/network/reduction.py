"""The reduced network: its matrix, and the graph that links its columns to the full one's."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import scipy.sparse as sp

from etcmodel.network.cone import Cone
from etcmodel.network.elimination import Elimination, to_matrix
from etcmodel.study import Arrays, Cache, no_cache
from solvers.program import Floats, Indices

VERSION = 2  # of the algorithm, for the cache
GROWTH = 5  # new columns that the loss of a row is worth; measured on yeast


@dataclass(frozen=True, eq=False)
class Reduction:
    """Each column is a weighted sum of atoms: the cone's columns, then choices.

    A choice is the cheaper of two sums of earlier atoms. Choices come in levels, each of which
    depends only on those before, so that a level is a few array operations.
    """

    cone: Cone
    matrix: sp.csc_array  # the cone's gauges, then the balances that are left
    recipes: sp.csr_array  # (column, atom)
    options: sp.csr_array  # (2 × choice, atom): each level's first options, then its second ones
    levels: Indices  # where each level of choices starts, and the last ends

    @cached_property
    def _leaves(self) -> int:
        return self.cone.demand.shape[1]

    @cached_property
    def _levels(self) -> list[tuple[slice, sp.csr_array]]:
        """For each level: its place among the choices, and its options."""
        return [(slice(a, b), self.options[2 * a : 2 * b]) for a, b in pairwise(self.levels)]

    def _by_burden(self, sums: sp.csr_array) -> sp.csr_array:
        by_enzyme = sums[:, : self._leaves] @ self.cone.pool_demand.T
        return sp.csr_array(sp.hstack((by_enzyme, sums[:, self._leaves :])))

    @cached_property
    def _forward(self) -> list[tuple[slice, sp.csr_array]]:
        return [(span, self._by_burden(options)) for span, options in self._levels]

    @cached_property
    def _backward(self) -> tuple[list[tuple[slice, sp.csr_array]], sp.csr_array]:
        """What each atom takes from the columns and the options: by level, and for the leaves."""
        atoms = sp.csr_array(sp.vstack((self.recipes, self.options)).T)
        choices = atoms[self._leaves :]
        return [(span, choices[span]) for span, _ in reversed(self._levels)], atoms[: self._leaves]

    @cached_property
    def _costs(self) -> sp.csr_array:
        return self._by_burden(self.recipes)

    @cached_property
    def gauges(self) -> Floats:
        """The matrix's first rows, dense."""
        return self.matrix[: len(self.cone.lower)].toarray()

    def shuffled(self, seed: int) -> "Reduction":
        """The same, with the columns and the balances in another order. Seed 0 keeps theirs."""
        if not seed:
            return self
        rng, gauges = np.random.default_rng(seed), len(self.cone.lower)
        rows = np.append(np.arange(gauges), gauges + rng.permutation(self.matrix.shape[0] - gauges))
        columns = rng.permutation(self.matrix.shape[1])
        matrix = sp.csc_array(self.matrix[rows][:, columns]).sorted_indices()
        return replace(self, matrix=matrix, recipes=self.recipes[columns])

    def costs(self, burdens: Floats) -> tuple[Floats, Indices]:
        """From (condition, enzyme) burdens: (condition, column) protein costs, and for each
        condition the choices whose second option is the cheaper."""
        enzymes = burdens.shape[1]
        values = np.empty((self._costs.shape[1], len(burdens)))
        values[:enzymes] = burdens.T
        chosen = values[enzymes:]
        second = np.empty(chosen.shape, bool)
        for span, options in self._forward:
            a, b = (options @ values).reshape(2, -1, len(burdens))
            np.minimum(a, b, out=chosen[span])
            np.less(b, a, out=second[span])
        return np.ascontiguousarray((self._costs @ values).T), second.T

    def expand(self, flux: Floats, second: Indices) -> Floats:
        """The fluxes of the cone's columns, given those of the reduced ones."""
        levels, leaves = self._backward
        flows = np.concatenate((flux, np.zeros(self.options.shape[0])))
        options = flows[len(flux) :]
        for span, choices in levels:
            through, middle = choices @ flows, span.start + span.stop
            taken = np.multiply(through, second[span], out=options[middle : 2 * span.stop])
            np.subtract(through, taken, out=options[2 * span.start : middle])
        return leaves @ flows

    @cached_property
    def reach(self) -> Floats:
        """For each column, a bound on the flux that a unit of it gives any one reaction."""
        atoms = sp.csr_array(sp.eye_array(self._leaves))  # (atom, leaf): the most that one can hold
        for span, options in self._levels:
            both, count = options[:, : atoms.shape[0]] @ atoms, span.stop - span.start
            atoms = sp.vstack((atoms, both[:count].maximum(both[count:])), format="csr")
        return (self.recipes @ atoms).max(axis=1).toarray().ravel() if self._leaves else np.zeros(0)


def reduce_cone(cone: Cone, exact: bool = False, cache: Cache = no_cache) -> Reduction:
    """Keep what the gauges can read with any amount of protein, whatever the burdens.

    With `exact`, keep every flux state too. There are then no choices, and `recipes.T` is the
    linear map to the cone's columns.
    """
    matrix = sp.csc_array(sp.vstack((cone.gauges, cone.balances))).sorted_indices()
    free = cone.pool_demand.sum(axis=0) == 0
    digest = hashlib.sha256(repr((VERSION, exact, cone.gauges.shape)).encode())
    for array in (matrix.data, matrix.indices, matrix.indptr, free):
        digest.update(array.astype(float).tobytes())

    def compute() -> Arrays:
        elimination = Elimination(matrix, cone.gauges.shape[0], free, exact)
        elimination.run(0 if exact else GROWTH)
        return _graph(elimination)

    stored = cache("reduction-" + digest.hexdigest(), compute)
    matrix, recipes, options = (_unpack(stored, n) for n in ("matrix", "recipes", "options"))
    return Reduction(cone, sp.csc_array(matrix), recipes, options, stored["levels"])


def unreduced(cone: Cone) -> Reduction:
    """The cone itself, for checking the reduction against."""
    columns = cone.demand.shape[1]
    matrix = sp.csc_array(sp.vstack((cone.gauges, cone.balances)))
    identity = sp.csr_array(sp.eye_array(columns))
    return Reduction(cone, matrix, identity, sp.csr_array((0, columns)), np.zeros(1, int))


def _graph(elimination: Elimination) -> Arrays:
    """Drop the choices that no column uses, and order the others by level."""
    leaves, choices = elimination.leaves, elimination.choices
    recipes = [column.recipe for column in elimination.columns.values()]
    inputs = [[a - leaves for option in pair for a in option if a >= leaves] for pair in choices]
    used = {atom - leaves for recipe in recipes for atom in recipe if atom >= leaves}
    for choice in reversed(range(len(choices))):
        if choice in used:
            used.update(inputs[choice])
    depth: dict[int, int] = {}
    for choice in sorted(used):
        depth[choice] = 1 + max((depth[other] for other in inputs[choice]), default=-1)
    levels = [[c for c in depth if depth[c] == d] for d in range(len(set(depth.values())))]
    order = [*range(leaves), *(leaves + choice for level in levels for choice in level)]
    options = (choices[choice][side] for level in levels for side in (0, 1) for choice in level)
    atoms = leaves + len(choices)
    return {
        **_pack("matrix", sp.csr_array(elimination.matrix())),
        **_pack("recipes", to_matrix(recipes, atoms)[:, order]),
        **_pack("options", to_matrix(options, atoms)[:, order]),
        "levels": np.cumsum([0, *map(len, levels)]),
    }


def _pack(name: str, matrix: sp.csr_array) -> Arrays:
    parts = ("data", "indices", "indptr", "shape")
    return {f"{name}_{part}": np.asarray(getattr(matrix, part)) for part in parts}


def _unpack(arrays: Arrays, name: str) -> sp.csr_array:
    entries = tuple(arrays[f"{name}_{part}"] for part in ("data", "indices", "indptr"))
    return sp.csr_array(entries, tuple(arrays[f"{name}_shape"]))
