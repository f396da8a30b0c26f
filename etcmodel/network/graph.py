"""Weighted sums of inputs and of choices, where a choice is one of two such sums."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from etcmodel.network.columns import Vector, to_matrix
from solvers.program import Floats, Indices

Choices = Mapping[int, tuple[Vector, Vector]]  # by atom; each weighs only atoms made before it


@dataclass(frozen=True, eq=False)
class Graph:
    """Atoms are the inputs, then the choices. Choices come in levels, each of which depends only on
    those before.
    """

    sums: sp.csr_array  # (sum, atom)
    first: sp.csr_array  # (choice, atom)
    second: sp.csr_array
    levels: Indices  # where each level of choices starts, and the last ends

    @classmethod
    def linear(cls, sums: sp.csr_array) -> "Graph":
        none = sp.csr_array((0, sums.shape[1]))
        return cls(sums, none, none, np.zeros(1, int))

    @classmethod
    def of(
        cls,
        sums: Sequence[Vector],
        inputs: Sequence[int],
        choices: Choices,
        kept: Collection[int] = (),
    ) -> tuple["Graph", list[int]]:
        """The graph, and its choices in order: those that a sum uses, and the `kept` ones."""
        below = {
            atom: [a for a in one | other if a in choices] for atom, (one, other) in choices.items()
        }
        used = {atom for vector in sums for atom in vector}.union(kept)
        for atom in reversed(below):
            if atom in used:
                used.update(below[atom])
        depth: dict[int, int] = {}
        for atom in filter(used.__contains__, below):
            depth[atom] = 1 + max((depth[other] for other in below[atom]), default=0)
        order = sorted(depth, key=depth.__getitem__)
        atoms = [*inputs, *order]
        lines = (sums, *([choices[atom][side] for atom in order] for side in (0, 1)))
        a, b, c = (to_matrix(line, max(atoms, default=-1) + 1)[:, atoms] for line in lines)
        return cls(a, b, c, np.bincount(list(depth.values()), minlength=1).cumsum()), order

    @cached_property
    def inputs(self) -> int:
        return self.first.shape[1] - self.first.shape[0]

    @cached_property
    def _rows(self) -> tuple[Any, ...]:
        """The three matrices, as the compiled passes take them."""
        return tuple(
            (m.indptr.astype(np.uint32), m.indices.astype(np.uint32), m.data.astype(float))
            for m in (self.sums, self.first, self.second)
        )

    def cheapest(self, inputs: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """From (case, input) values to the (case, sum) ones, with each choice the lesser of its
        options. Also returns which choices take their second option in each case."""
        from etcmodel.network.passes import forward

        if inputs.shape[1] != self.inputs:
            raise ValueError(f"expected {self.inputs} inputs, found {inputs.shape[1]}")
        sums, first, second = self._rows
        return forward(sums, first, second, np.ascontiguousarray(inputs, float))

    def spread(self, amounts: Floats, takes_second: NDArray[np.bool_]) -> Floats:
        """How much of each input there is in these amounts of the sums: one case, or a row each."""
        from etcmodel.network.passes import backward

        if amounts.ndim == 1:
            return self.spread(amounts[None], takes_second[None])[0]
        if (*amounts.shape, self.first.shape[0]) != (
            len(takes_second),
            self.sums.shape[0],
            takes_second.shape[1],
        ):
            raise ValueError("the amounts or the choices do not have the shape of the graph")
        sums, first, second = self._rows
        cases = np.ascontiguousarray(amounts, float), np.ascontiguousarray(takes_second)
        return backward(sums, first, second, self.inputs, *cases)[:, : self.inputs]

    def most(self) -> sp.csr_array:
        """(sum, input): a bound on how much of the input a unit of the sum holds."""
        atoms = sp.csr_array(sp.eye_array(self.inputs))
        for a, b in pairwise(self.levels):
            one, other = (m[a:b, : atoms.shape[0]] @ atoms for m in (self.first, self.second))
            atoms = sp.vstack((atoms, one.maximum(other)), format="csr")
        return self.sums @ atoms
