"""Randomised maximum likelihood (Oliver, He and Reynolds 1996), from the LP's own derivatives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from etcmodel.evaluation.outcomes import Outcomes, Wants
from etcmodel.inference.gauss_newton.descent import FIRST_DAMPING, Descent
from etcmodel.inference.gauss_newton.layout import Layout
from etcmodel.inference.gauss_newton.learning import draw_error
from etcmodel.inference.gauss_newton.linearised import Linearised
from etcmodel.inference.gauss_newton.objective import MemberObjective, Stage
from etcmodel.inference.gauss_newton.starts import cooled, shrunk
from etcmodel.inference.method import NO_PARENT, Archive, Ids, Method, Proposal, State
from etcmodel.inference.options import POPULATION
from etcmodel.prior import Prior
from solvers.program import Floats

WANTS = Wants.SCORES | Wants.DERIVATIVES | Wants.PROTEIN
NONE = NO_PARENT
# Where each attempt starts. None is the answer of a member that did well.
STARTS = (cooled, None, shrunk, None)
# One member in eight tries the nearer start first. It gives a first fit in half the steps, and
# shows the others up as stalled on a study that cooling does not suit.
NEARER_EVERY, NEARER_STARTS = 8, (shrunk, cooled, None, None)
WINDOW = 5  # steps over which progress is judged
LEAST_PROGRESS = {Stage.APPROACH: 0.12, Stage.REFINE: 0.02, Stage.REROUTE: 0.02}  # of the cost
NEGLIGIBLE, PLENTY = 0.3, 150.0  # progress that never counts; the cost above which no more is asked
MOST_STEPS = 50  # in one stage


@dataclass(eq=False)
class Member:
    """One row of the state. Its anchor and its data derive from the seed and its number."""

    number: int
    stiffness: Floats
    costs: Floats  # of the last WINDOW steps
    stage: int = Stage.APPROACH
    steps: int = 0  # none until the stage's first point is evaluated
    attempt: int = 0
    damping: float = FIRST_DAMPING
    current: int = NONE
    best: int = NONE  # by the objective itself, over all stages and attempts
    best_cost: float = np.inf
    # For each observation, once the first fit has shown what the model gets wrong:
    discrepancy: Floats | None = None
    scale: Floats | None = None  # on σ

    @property
    def start(self) -> Callable[[Prior, Floats, float], Floats] | None:
        starts = NEARER_STARTS if (self.number + 1) % NEARER_EVERY == 0 else STARTS
        return starts[self.attempt] if self.attempt < len(starts) else None

    def begin(self, stage: Stage) -> None:
        self.stage, self.steps, self.damping = stage, 0, min(self.damping, 10.0)
        self.costs = np.full(WINDOW, np.inf)
        if stage == Stage.DONE:
            self.current = NONE
        if stage in (Stage.DONE, Stage.REROUTE):
            self.stiffness = np.zeros_like(self.stiffness)


class GaussNewton(Method):
    """Each member fits its own noisy copy of the data, held back by its own draw from the prior.

    That samples the posterior exactly for a linear model with a normal prior, and approximately
    here. A member that ends far worse than the others starts again from elsewhere, with the same
    draw and data. It is left out in the end only if it is the data that it still misses.

    Where the model's error is to be learned, each member then draws one and refines its fit again.
    """

    name = "gauss-newton"
    generations = 600
    posterior = True
    declared = (POPULATION,)

    def __init__(
        self, prior: Prior, observations: pd.DataFrame, seed: int, options: Mapping[str, Any]
    ) -> None:
        super().__init__(prior, observations, seed, options)
        self._layout, self._descent = Layout(observations), Descent(prior)
        self._first_stage = Stage.APPROACH if self._layout.driver.any() else Stage.REFINE
        self._corrected: dict[tuple[int, bytes], MemberObjective] = {}
        self._at_current: dict[int, tuple[tuple[int, int], Linearised]] = {}  # by member

    @cached_property
    def objectives(self) -> list[MemberObjective]:
        return [MemberObjective(self.prior, self._layout, self.stream(n)) for n in range(self.size)]

    def _objective(self, member: Member) -> MemberObjective:
        if member.discrepancy is None or member.scale is None:
            return self.objectives[member.number]
        key = member.number, member.discrepancy.tobytes() + member.scale.tobytes()
        if key not in self._corrected:
            observed, sd = (
                self._layout.observed - member.discrepancy,
                self._layout.sd * member.scale,
            )
            layout = Layout(self.observations.assign(observed=observed, sd=sd))
            self._corrected[key] = MemberObjective(self.prior, layout, self.stream(member.number))
        return self._corrected[key]

    def start(self) -> State:
        stiffness, costs = np.zeros(self._descent.groups), np.full(WINDOW, np.inf)
        return _pack([Member(n, stiffness, costs, self._first_stage) for n in range(self.size)])

    def population(self, state: State) -> Ids:
        return state["best"][state["best"] != NONE]

    def finished(self, state: State) -> bool:
        return bool((state["stage"] == Stage.DONE).all())

    def evaluations_left(self, generation: int, particles: int) -> int:
        # A member takes about 55 steps in all, and one that has restarted about 25 more.
        return particles * max(55 - generation, 25)

    def propose(self, state: State, archive: Archive, rng: np.random.Generator) -> Proposal:
        members = [member for member in _unpack(state) if member.stage != Stage.DONE]
        targets = np.array([self._targets(member) for member in members])
        # After a resume, this evaluates them all again in one parallel batch.
        moving = np.array([member.steps > 0 for member in members])
        parents = np.array([member.current for member in members], np.int64)
        if moving.any():
            archive.outcomes(parents[moving], WANTS, targets[moving])
        particles = np.array([self._next(member, archive) for member in members])
        return Proposal(particles, parents, WANTS, targets)

    def update(self, state: State, ids: Ids, archive: Archive, rng: np.random.Generator) -> State:
        members = _unpack(state)
        active = (member for member in members if member.stage != Stage.DONE)
        for member, trial in zip(active, ids.tolist(), strict=True):
            self._judge(member, trial, archive)
        if members[0].scale is not None:  # costs under different errors cannot be compared
            return _pack(members)
        good = _good([member.best_cost for member in members])
        donors = [m.best for m in members if m.best_cost <= good and m.best != NONE]
        for member in members:
            stalled = _far_worse(member.best_cost, good, member.attempt)
            again = (stalled and member.attempt + 1 < len(STARTS)) or member.best == NONE
            if member.stage == Stage.DONE and again:
                member.attempt, member.damping = member.attempt + 1, FIRST_DAMPING
                member.begin(self._first_stage)
                if donors and member.start is None:
                    member.current = rng.choice(donors)
        if all(member.stage == Stage.DONE for member in members):
            self._leave_out_misfits(members, good, archive)
            if self._layout.likelihood.learned:
                self._learn_error(members, archive, rng)
        return _pack(members)

    def _learn_error(
        self, members: list[Member], archive: Archive, rng: np.random.Generator
    ) -> None:
        likelihood, count = self._layout.likelihood, len(self.observations)
        kept = [member for member in members if member.best != NONE]
        targets = np.array([self._targets(member) for member in kept])
        archive.outcomes(np.array([member.best for member in kept]), WANTS, targets)  # in parallel
        points = [self._point(member, member.best, archive) for member in kept]
        for member in members:
            member.discrepancy, member.scale = np.zeros(count), np.ones(count)
        for member, (particle, outcomes) in zip(kept, points, strict=True):
            if not outcomes.failed[0]:
                error = draw_error(likelihood, self.prior, particle, outcomes, rng)
                member.discrepancy, member.scale = error
                member.current, member.best_cost = member.best, np.inf
                member.begin(Stage.REFINE)

    def _leave_out_misfits(self, members: list[Member], good: float, archive: Archive) -> None:
        """A high cost alone is no fault: the data may lie far from a member's prior draw."""
        particles = archive.particles(np.array([member.best for member in members]))
        misfits = [
            max(member.best_cost - (objective.offset(particle) ** 2).sum(), 0.0)
            for member, objective, particle in zip(members, self.objectives, particles, strict=True)
        ]
        good_misfit = _good(misfits)
        for member, misfit in zip(members, misfits, strict=True):
            stalled = _far_worse(member.best_cost, good, member.attempt)
            if stalled and _far_worse(misfit, good_misfit, member.attempt):
                member.best = NONE

    def _targets(self, member: Member) -> Floats:
        return self._objective(member).targets(Stage(member.stage))

    def _point(self, member: Member, id_: int, archive: Archive) -> tuple[Floats, Outcomes]:
        ids = np.array([id_])
        return archive.particles(ids)[0], archive.outcomes(ids, WANTS, self._targets(member)[None])

    def _here(self, member: Member, archive: Archive) -> Linearised:
        """The residuals at a member's current point, which every step from it needs again."""
        key, here = self._at_current.get(member.number, (None, None))
        if here is None or key != (member.current, member.stage):
            point = self._point(member, member.current, archive)
            here = self._objective(member).linearise(Stage(member.stage), *point)
        return here

    def _next(self, member: Member, archive: Archive) -> Floats:
        objective, prior = self._objective(member), self.prior
        if member.current == NONE:
            if member.start is None:  # the solver has failed at every start so far
                return prior.draw(self.stream(member.number, member.attempt), 1)[0]
            particle = member.start(prior, objective.anchor, self._layout.hottest_kelvin)
            return self._descent.confine(particle, objective.anchor)
        (particle,) = archive.particles(np.array([member.current]))
        if not member.steps:  # a new stage asks other questions of the same point
            return particle
        here = self._here(member, archive)
        return self._descent.step(here, particle, member.damping, member.stiffness)

    def _judge(self, member: Member, trial: int, archive: Archive) -> None:
        """Move to the trial point if it is better, and end the stage once progress has stopped."""
        objective, stage = self._objective(member), Stage(member.stage)
        particle, outcomes = self._point(member, trial, archive)
        missed = 0.0  # what a refused step had promised
        if np.isnan(outcomes.r2[0]):
            if not member.steps:
                member.begin(Stage.DONE)
                return
            cost, member.damping = member.costs[-1], 3 * member.damping
        else:
            if (own := objective.cost(particle, outcomes)) < member.best_cost:
                member.best, member.best_cost = trial, own
            there = objective.linearise(stage, particle, outcomes)
            if member.steps:
                here = self._here(member, archive)
                member.damping, member.stiffness = self._descent.adapt(
                    here, there, member.damping, member.stiffness
                )
                if there.cost >= here.cost:
                    missed = self._descent.promise(here, there)
            cost = min(there.cost, member.costs[-1])
            if there.cost < member.costs[-1]:
                member.current = trial
                self._at_current[member.number] = (trial, stage), there
        progress = member.costs[0] - cost  # infinite until the window has filled
        member.costs, member.steps = np.append(member.costs[1:], cost), member.steps + 1
        slow = max(progress, missed) < max(NEGLIGIBLE, LEAST_PROGRESS[stage] * min(cost, PLENTY))
        if slow or member.steps >= MOST_STEPS:
            self._end_stage(member, archive)

    def _end_stage(self, member: Member, archive: Archive) -> None:
        _, outcomes = self._point(member, member.current, archive)
        if member.stage == Stage.APPROACH:
            member.begin(Stage.REFINE)
        elif member.stage == Stage.REFINE and self._objective(member).off_route(outcomes):
            member.begin(Stage.REROUTE)
        else:
            member.begin(Stage.DONE)


def _good(costs: list[float]) -> float:
    return float(np.quantile(costs, 0.25, method="lower"))


def _far_worse(cost: float, good: float, attempt: int) -> bool:
    """Costs are roughly non-central χ², whose standard deviation is twice the root of its mean."""
    return bool(cost > good + 3 * (attempt + 1) * np.sqrt(good + 1))


def _pack(members: list[Member]) -> State:
    names = (f.name for f in fields(Member) if getattr(members[0], f.name) is not None)
    state = {name: np.array([getattr(member, name) for member in members]) for name in names}
    ids = np.union1d(state["current"], state["best"])
    # It is most of a checkpoint, and zero for the members that are done.
    stiffness = state["stiffness"][state["stage"] != Stage.DONE].astype(np.float32)
    return {**state, "stiffness": stiffness, "live": ids[ids != NONE]}


def _unpack(state: State) -> list[Member]:
    if len(stored := state["stiffness"]) < len(state["stage"]):
        stiffness = np.zeros((len(state["stage"]), stored.shape[1]), stored.dtype)
        stiffness[state["stage"] != Stage.DONE] = stored
        state = {**state, "stiffness": stiffness}
    columns = (state[f.name] for f in fields(Member) if f.name in state)
    return [Member(*row) for row in zip(*columns, strict=True)]
