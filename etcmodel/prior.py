"""The prior distribution of the parameters, which also says what each parameter is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from solvers.errors import EtcflowError
from solvers.program import Floats, Indices

MAX_REDRAWS = 10_000


@dataclass(frozen=True, eq=False)
class Prior:
    """Independent normals, cut off at each parameter's lower limit and wherever Topt reaches Tm.

    A particle is an array in the order of `names`. Find a parameter in it with `where`.
    """

    names: tuple[str, ...]
    mean: Floats
    sd: Floats
    kinds: tuple[str, ...] = ()  # such as "Tm"; by default, the names
    enzymes: tuple[str, ...] = ()  # the enzyme that each describes, or "" if it is shared by all
    lower: Floats = field(default_factory=lambda: np.array(-np.inf))  # values lie above this

    def __post_init__(self) -> None:
        object.__setattr__(self, "kinds", self.kinds or self.names)
        object.__setattr__(self, "enzymes", self.enzymes or ("",) * len(self.names))
        object.__setattr__(self, "lower", np.full(len(self.names), self.lower, float))

    def __repr__(self) -> str:
        return f"<Prior of {len(self.names):,} parameters: {', '.join(self._positions)}>"

    def table(self) -> pd.DataFrame:
        """A row for each parameter."""
        named = {"parameter": self.names, "kind": self.kinds, "enzyme": self.enzymes}
        return pd.DataFrame({**named, "mean": self.mean, "sd": self.sd, "lower": self.lower})

    @staticmethod
    def from_table(table: pd.DataFrame) -> "Prior":
        names, kinds, enzymes = (tuple(table[c]) for c in ("parameter", "kind", "enzyme"))
        mean, sd, lower = (np.array(table[c], float) for c in ("mean", "sd", "lower"))
        return Prior(names, mean, sd, kinds, enzymes, lower)

    @staticmethod
    def joined(priors: "Sequence[Prior]") -> "Prior":
        """The parameters of several priors, one after another."""
        return Prior.from_table(pd.concat([prior.table() for prior in priors if prior.names]))

    @cached_property
    def _positions(self) -> dict[str, Indices]:
        kinds = np.array(self.kinds)
        return {kind: np.flatnonzero(kinds == kind) for kind in dict.fromkeys(self.kinds)}

    def where(self, kind: str) -> Indices:
        """The positions of the parameters of one kind, in the study's order of enzymes."""
        return self._positions.get(kind, np.empty(0, int))

    def violations(self, particles: Floats) -> NDArray[np.bool_]:
        """Mark the values outside the prior's support. An enzyme's Tm and Topt go together."""
        tm, topt = self.where("Tm"), self.where("Topt")
        wrong = ~(particles > self.lower)
        wrong[..., tm] = wrong[..., topt] = wrong[..., topt] | ~(
            particles[..., tm] > particles[..., topt]
        )
        return wrong

    def log_density(self, particles: Floats) -> Floats:
        """Up to a constant, for each particle. It is −inf outside the support."""
        scores = (particles - self.mean) / np.where(self.sd > 0, self.sd, np.inf)
        outside = self.violations(particles).any(axis=-1)
        return np.where(outside, -np.inf, -0.5 * (scores**2).sum(axis=-1))

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """`count` particles, as the rows of an array."""
        particles = rng.normal(self.mean, self.sd, (count, len(self.names)))
        for _ in range(MAX_REDRAWS):
            rows, columns = np.nonzero(self.violations(particles))
            if not len(rows):
                return particles
            particles[rows, columns] = rng.normal(self.mean[columns], self.sd[columns])
        raise EtcflowError(
            f"the prior of {self.names[columns[0]]} leaves almost no room for "
            f"{self.support(columns[0])}"
        )

    def support(self, position: int) -> str:
        """What a parameter must satisfy, in words."""
        if self.kinds[position] in ("Tm", "Topt"):
            return "Tm > Topt > 0"
        return f"{self.names[position]} > {self.lower[position]:g}"
