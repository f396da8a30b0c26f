"""CrowdingDE (Thomsen 2004) as Pettersen and Almaas 2023 define it (Sci Rep 13:6079)."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from etcmodel.inference.method import Archive, Ids, Method, Proposal, State, solved
from etcmodel.inference.options import CHILDREN, CROSSOVER, POPULATION, SCALE_FACTOR, MethodOption
from etcmodel.prior import Prior
from solvers.program import Floats


class CrowdingDE(Method):
    """Differential evolution in which a child competes only with its nearest neighbour."""

    name = "crowding-de"
    generations = 1000
    threshold = 0.98
    declared: ClassVar[tuple[MethodOption, ...]] = (
        replace(POPULATION, least=4),
        CHILDREN,
        SCALE_FACTOR,
        CROSSOVER,
    )

    def propose(self, state: State, archive: Archive, rng: np.random.Generator) -> Proposal:
        live = state["live"]
        if len(live) < self.size:  # the first generation, or places that failed solves left empty
            return Proposal(self.prior.draw(rng, self.size - len(live)))
        # Three distinct parents for each child.
        parents = live[rng.random((self.options["children"], self.size)).argsort()[:, :3]].T
        return Proposal(self.breed(parents, state, archive, rng), parents[0])

    def breed(
        self, parents: Ids, state: State, archive: Archive, rng: np.random.Generator
    ) -> Floats:
        primary, plus, minus = map(archive.particles, parents)
        count, size = primary.shape
        crossover = self.options["crossover"]
        # Each further parameter crosses over with probability CR, the first included.
        lengths = rng.geometric(1 - crossover, count) - 1 if crossover < 1 else np.full(count, size)
        steps = self.options["scale_factor"] * (plus - minus)
        return move_within(self.prior, primary, steps * runs(rng, lengths, size))

    def update(self, state: State, ids: Ids, archive: Archive, rng: np.random.Generator) -> State:
        live = state["live"]
        if len(live) < self.size:
            return {**state, "live": np.concatenate([live, solved(ids, archive)])}
        live, gains = crowd(live, ids, archive)
        return {**self.adapt(state, ids, gains), "live": live}

    def adapt(self, state: State, ids: Ids, gains: Floats) -> State:
        """The paper's F and CR stay as they are."""
        return state


def runs(rng: np.random.Generator, lengths: NDArray, size: int) -> NDArray[np.bool_]:
    """Mark a run of neighbouring parameters in each row, from a random start and wrapping round."""
    starts = rng.integers(size, size=(len(lengths), 1))
    columns, ends = np.arange(size), starts + lengths[:, None]
    return ((columns >= starts) & (columns < ends)) | (columns < ends - size)


def move_within(prior: Prior, particles: Floats, steps: Floats) -> Floats:
    """Take the steps in the parameters' order, undoing each one that leaves the prior's support."""
    moved = particles + steps
    tm, topt = prior.where("Tm"), prior.where("Topt")
    new_tm = np.where(moved[..., tm] <= particles[..., topt], particles[..., tm], moved[..., tm])
    stray = (moved[..., topt] >= new_tm) | (moved[..., topt] <= 0)
    moved[..., tm] = new_tm
    moved[..., topt] = np.where(stray, particles[..., topt], moved[..., topt])
    np.copyto(moved, particles, where=prior.violations(moved))
    return moved


def crowd(live: Ids, children: Ids, archive: Archive) -> tuple[Ids, Floats]:
    """Let each child in turn replace the nearest member if it is fitter.

    Returns the new population and each child's gain in R², which is zero if it lost.
    """
    everyone = np.concatenate([live, children])
    r2, points, size = archive.r2(everyone), archive.particles(everyone), len(live)
    points = points - points[:size].mean(axis=0)
    variance = np.einsum("ij,ij->j", points[:size], points[:size]) / size
    points /= np.sqrt(np.where(variance > 0, variance, np.inf))
    # Equation 6 with its square, less the child's own squared length, which is the same for all.
    distances = np.einsum("ij,ij->i", points, points) - 2 * (points[size:] @ points.T)
    members, gains = np.arange(size), np.zeros(len(children))
    for child, row in enumerate(distances):
        place = row[members].argmin()
        gain = r2[size + child] - r2[members[place]]
        if gain > 0:  # never so for a failed child, whose R² is NaN
            members[place], gains[child] = size + child, gain
    return everyone[members], gains
