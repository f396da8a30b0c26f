"""Weighted sums of inputs and of choices, where a choice is one of two such sums."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from etcmodel.network.columns import Vector, to_matrix
from solvers.program import Floats, Indices

Choices = Mapping[int, tuple[Vector, Vector]]  # by atom; each weighs only atoms made before it


@dataclass(frozen=True, eq=False)
class Graph:
    """Atoms are the inputs, then the choices. Choices come in levels, each of which depends only on
    those before, so that a level is a few array operations.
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
    def _levels(self) -> list[tuple[slice, sp.csr_array]]:
        """For each level: its atoms, and its first options above its second ones."""
        return [
            (
                slice(self.inputs + a, self.inputs + b),
                sp.vstack((self.first[a:b], self.second[a:b]), format="csr"),
            )
            for a, b in pairwise(self.levels)
        ]

    def cheapest(self, inputs: Floats) -> Floats:
        """From (input, case) to (atom, case) values, with each choice the lesser of its options."""
        values = np.empty((self.first.shape[1], inputs.shape[1]))
        values[: self.inputs] = inputs
        for atoms, options in self._levels:
            both = options @ values
            np.minimum(both[: len(both) // 2], both[len(both) // 2 :], out=values[atoms])
        return values

    def takes_second(self, values: Floats) -> NDArray[np.bool_]:
        """Which choices take their second option, given one case's values."""
        return self.second @ values < self.first @ values

    @cached_property
    def _backward(self) -> tuple[list[tuple[slice, sp.csr_array]], sp.csr_array]:
        """What each atom takes from the sums and the options: by level, and for the inputs."""
        atoms = sp.csr_array(sp.vstack((self.sums, self.first, self.second)).T)
        choices = atoms[self.inputs :]
        spans = [slice(a, b) for a, b in pairwise(self.levels)]
        return [(span, choices[span]) for span in reversed(spans)], atoms[: self.inputs]

    def spread(self, amounts: Floats, takes_second: NDArray[np.bool_]) -> Floats:
        """How much of each input there is in these amounts of the sums."""
        levels, inputs = self._backward
        flows = np.concatenate((amounts, np.zeros(2 * len(takes_second))))
        first, second = flows[len(amounts) :].reshape(2, len(takes_second))
        for span, choices in levels:
            through = choices @ flows
            np.subtract(
                through, np.multiply(through, takes_second[span], second[span]), first[span]
            )
        return inputs @ flows

    def most(self) -> sp.csr_array:
        """(sum, input): a bound on how much of the input a unit of the sum holds."""
        atoms = sp.csr_array(sp.eye_array(self.inputs))
        for _, options in self._levels:
            both, half = options[:, : atoms.shape[0]] @ atoms, options.shape[0] // 2
            atoms = sp.vstack((atoms, both[:half].maximum(both[half:])), format="csr")
        return self.sums @ atoms
