"""The default engine: the compiled kernel on the reduced network, with HiGHS behind it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import numpy as np

from etcmodel.evaluation.engine import EngineSpec
from etcmodel.evaluation.pooled import PooledEngine
from etcmodel.evaluation.state import State, States, sources_of
from etcmodel.evaluation.terms import Terms, alike_media, terms
from solvers.kernel import OPTIMAL, UNPROVED, Kernel, Optima, RowObjective, Vertex
from solvers.problem import GROWTH, PROTEIN, Bounds, FluxQuestion, Objective
from solvers.program import Indices, LinearProgram, SolverFailure

MOST_ROWS = 3000  # The kernel keeps two dense inverses, which take 144 MB at this many rows.
ONLY = np.zeros(1, np.int64)  # the order of a single condition


class KernelEngine:
    def __init__(self, spec: EngineSpec) -> None:
        self.reduction, self._spec = spec.reduction, spec
        self._sources = sources_of(self.reduction.cone)
        # Each start is a dense inverse, so a large network's last kinds of media share one.
        most_starts = max(MOST_ROWS**2 // self.reduction.matrix.shape[0] ** 2, 1)
        self._start_of = np.minimum(alike_media(spec.media), most_starts - 1)
        self.as_written = PooledEngine(spec)
        # Opening it here compiles the kernel, if need be, before any worker starts.
        self._opened  # noqa: B018

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_opened"}

    @cached_property
    def _opened(self) -> tuple[Kernel, Vertex]:
        """The kernel, and for each kind of medium the vertex that every particle starts from."""
        spec, cone = self._spec, self.reduction.cone
        kernel = Kernel(self.reduction.matrix, len(cone.lower), cone.row_names.index(GROWTH))
        plain, pool = np.zeros((1, cone.demand.shape[0])), min(spec.network.pool, 1.0)
        starts = []
        for medium in np.unique(self._start_of, return_index=True)[1].tolist():
            usual = terms(self.reduction, plain, pool, medium, spec.media)
            self._ask(kernel, None, usual, spec.usual, ONLY)
            starts.append(kernel.vertex())
        self.reduction.enzymes(usual.cost, usual.choices)  # This compiles the other pass.
        return kernel, Vertex.stacked(starts)

    @property
    def pivots(self) -> int:
        """How many the kernel has made in this process."""
        return self._opened[0].pivots

    def _ask(
        self,
        kernel: Kernel,
        starts: Vertex | None,
        terms: Terms,
        question: FluxQuestion,
        order: Indices,
    ) -> Optima:
        """Every answer has the least protein, so PROTEIN as the last objective comes free."""
        names, warm = self.reduction.cone.row_names, self._spec.settings.warm
        objectives = [
            RowObjective(
                names.index(o.row_name), 1.0 if o.maximise else -1.0, o.absolute, o.relative
            )
            for o in question.objectives
            if o.row_name != PROTEIN
        ]
        program = (terms.cost, terms.pool, *terms.limits(question.bounds), objectives)
        series = terms.particle if warm else np.arange(len(terms))
        start = None if starts is None or not warm else (starts, self._start_of[terms.medium])
        return kernel.solve(*program, self._sources, start, order, series)

    def _optima(self, terms: Terms, question: FluxQuestion, order: Indices) -> Optima:
        """Where the first objectives are to reach targets, they are first taken to be reached.
        That saves their stages in all but the conditions that fall short."""
        wanted = list(takewhile(lambda objective: objective.maximise, question.objectives[:-2]))
        targets = {o.row_name: question.bounds.get(o.row_name, (0.0, np.inf))[1] for o in wanted}
        if not targets or not all(np.isfinite(target).all() for target in targets.values()):
            return self._ask(*self._opened, terms, question, order)
        bounds = {**question.bounds, **{name: (target, target) for name, target in targets.items()}}
        rest = FluxQuestion(question.objectives[len(wanted) :], bounds)
        met = self._ask(*self._opened, terms, rest, order)
        short = self._ask(*self._opened, terms, question, order[met.verdicts[order] != OPTIMAL])
        return Optima(
            np.where(met.verdicts == OPTIMAL, OPTIMAL, short.verdicts),
            met.values + short.values,
            np.concatenate((met.causes, short.causes)),
            np.concatenate((met.responses, short.responses)),
        )

    def solve(self, terms: Terms, question: FluxQuestion, order: Indices) -> States:
        ranked = enumerate(reversed(question.objectives))
        if any(o.row_name == PROTEIN and (from_last or o.maximise) for from_last, o in ranked):
            # The kernel can only minimise protein, and only last.
            return self.as_written.solve(terms, question, order)
        verdicts, values, causes, responses = self._optima(terms, question, order)
        states = States(terms, verdicts == OPTIMAL, values, lambda: (causes, responses))
        if question.objectives and question.objectives[0].row_name == PROTEIN:
            for k in np.flatnonzero(states[PROTEIN] > terms.pool).tolist():
                states.put(k, None)
        if UNPROVED in verdicts.tolist():
            for k in np.flatnonzero(verdicts == UNPROVED).tolist():
                states.put(k, self._recover(terms[k : k + 1], question.at(k)))
        return states

    def _recover(self, terms: Terms, question: FluxQuestion) -> State | SolverFailure | None:
        """Hand one condition, for which the kernel has proved nothing, to HiGHS."""
        if not self._spec.settings.recovery:
            return SolverFailure("the kernel proved no answer")
        self._spec.counts["recovery_highs"] += 1
        return self.as_written.solve(terms, question, ONLY).answer(0)

    def problems(self, terms: Terms) -> Iterator["KernelProblem"]:
        return (KernelProblem(self, terms[k : k + 1]) for k in range(len(terms)))


@dataclass(frozen=True, eq=False)
class KernelProblem:
    """One condition, for questions that are asked one at a time."""

    _engine: KernelEngine
    _terms: Terms

    @property
    def program(self) -> LinearProgram:
        return next(self._engine.as_written.problems(self._terms)).program

    def least_protein(self, bounds: Bounds) -> State | None:
        return self.optimise((), bounds)

    def optimise(self, objectives: Sequence[Objective], bounds: Bounds) -> State | None:
        answer = self._engine.solve(self._terms, FluxQuestion(objectives, bounds), ONLY).answer(0)
        if isinstance(answer, SolverFailure):
            raise answer
        return answer
