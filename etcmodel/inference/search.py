"""Driving a method over a target, a generation at a time, with no I/O."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from etcmodel.evaluation.executors import one_thread
from etcmodel.evaluation.outcomes import Outcomes, Target
from etcmodel.inference.archive import LiveArchive
from etcmodel.inference.choice import DEFAULT_METHOD, make_method
from etcmodel.inference.method import NO_PARENT, Ids, Method, State
from etcmodel.inference.progress import SearchBar
from etcmodel.status import Status
from solvers.errors import EtcflowError
from solvers.program import Floats

QUANTILES = {
    "r2_q05": 0.05,
    "r2_q25": 0.25,
    "r2_q50": 0.5,
    "r2_q75": 0.75,
    "r2_q95": 0.95,
    "best": 1,
}
MAX_FAILURES = 0.05  # the share of recent particles on which the solver may fail
RECENT_PARTICLES = 500

Row = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Generation:
    """What one step evaluated, and where it left the search."""

    number: int
    ids: Ids
    particles: Floats
    parents: Ids
    parent_particles: Floats  # a row for each particle that has a parent
    outcomes: Outcomes
    state: State
    population: Ids
    finished: bool
    row: Row  # of the history


class Search:
    """Generation g depends on the seed, g and the state before it, and on nothing else."""

    def __init__(self, target: Target, method: Method) -> None:
        self.target, self.method = target, method
        self.generation = -1  # the last one done
        self.history: list[Row] = []
        self.state = method.start()
        self.archive = LiveArchive(target)

    def restore(self, history: list[Row], state: State, particles: Floats, r2: Floats) -> None:
        """Go on after the last generation of this history. The arrays follow `state["live"]`."""
        row, self.history = history[-1], history
        self.generation, self.state = row["generation"], state
        self.archive = LiveArchive(self.target, next_id=row["evaluations"] - _unstored(history))
        self.archive.add(state["live"], particles, r2)

    @property
    def finished(self) -> bool:
        return self.generation >= 0 and bool(self.method.finished(self.state))

    def advance(self) -> Generation:
        number, archive = self.generation + 1, self.archive
        rng = np.random.default_rng(np.random.SeedSequence(self.method.seed, spawn_key=(0, number)))
        with one_thread():
            proposal = self.method.propose(self.state, archive, rng)
        particles = np.ascontiguousarray(proposal.particles, float)
        outcomes = self.target.run(particles, proposal.wants, proposal.targets)
        ids = archive.next_id + np.arange(len(particles), dtype=np.int64)
        parents = np.full(len(ids), NO_PARENT) if proposal.parents is None else proposal.parents
        parent_particles = archive.particles(parents[parents != NO_PARENT])
        archive.add(ids, particles, outcomes.r2)
        archive.remember(ids, outcomes, proposal.wants, proposal.targets)
        with one_thread():
            state = self.method.update(proposal.state or self.state, ids, archive, rng)
        # The layout that a checkpoint gives back, since the order of a sum can depend on it.
        self.state = {name: np.array(value, order="C") for name, value in state.items()}
        self.generation = number
        archive.next_id += len(ids)
        archive.keep(self.state["live"])
        population = self.method.population(self.state)
        tried, counts = archive.take_tried()
        unstored = _unstored(self.history) + tried
        row = {
            "generation": number,
            "evaluations": archive.next_id + unstored,
            "particles": len(ids) + tried,
            "failed": int(outcomes.failed.sum()),
            **_quantiles(archive.r2(population)),
            **{name: int(count) for name, count in sorted((counts + outcomes.counts).items())},
            **self.method.figures(self.state),
            **({"unstored": unstored} if unstored else {}),
        }
        self.history.append(row)
        return Generation(
            number, ids, particles, parents, parent_particles, outcomes,
            self.state, population, self.finished, row,
        )  # fmt: skip


def _unstored(history: Sequence[Row]) -> int:
    """How many of the particles evaluated so far were only tried out."""
    return int(history[-1].get("unstored", 0)) if history else 0


def _quantiles(r2: Floats) -> dict[str, float]:
    values = np.quantile(r2 if len(r2) else [np.nan], list(QUANTILES.values()))
    return dict(zip(QUANTILES, values.tolist(), strict=True))


def history_table(rows: Sequence[Row]) -> pd.DataFrame:
    """A row a generation. Every status has a column, and so has each recovery step ever taken."""
    table = pd.DataFrame(rows)
    statuses = [f"status_{status.label}" for status in Status]
    counts = statuses + sorted(n for n in table if n.startswith(("recovery_", "unstored")))
    counted = table.reindex(columns=counts).fillna(0).astype(np.int64)
    return table.drop(columns=counts, errors="ignore").join(counted)


class FailureWatch:
    """Stops a search whose solver fails so often that what survives would be a biased sample."""

    def __init__(self, limit: float = MAX_FAILURES, earlier: Iterable[Row] = ()) -> None:
        self.limit = limit
        self._recent: deque[Row] = deque()
        self._particles = self._failed = 0
        for row in earlier:
            self._add(row)

    def check(self, generation: Generation) -> None:
        self._add(generation.row)
        if generation.row["failed"] and self._failed > self.limit * self._particles:
            first = generation.outcomes.failures[:1]
            example = "".join(
                f" (particle {generation.ids[f.particle]}, {f.dataset} at {f.celsius:g} °C: "
                f"{f.reason})"
                for f in first
            )
            raise TooManyFailures(
                f"stopped in generation {generation.number}: the solver failed on {self._failed} "
                f"of the last {self._particles} particles, which is over the limit of "
                f"{100 * self.limit:g}%{example}",
                generation,
            )

    def _add(self, row: Row) -> None:
        self._recent.append(row)
        self._particles += row["particles"]
        self._failed += row["failed"]
        while self._particles - self._recent[0]["particles"] >= RECENT_PARTICLES:
            oldest = self._recent.popleft()
            self._particles -= oldest["particles"]
            self._failed -= oldest["failed"]


class TooManyFailures(EtcflowError):
    def __init__(self, message: str, generation: Generation) -> None:
        super().__init__(message)
        self.generation = generation


class Recorder:
    """What follows a search from outside, such as a run's folder. This one keeps nothing."""

    def begin(self, search: Search) -> None:
        """Bring a new search to where an earlier one stopped, if one did."""

    def attempting(self, search: Search) -> AbstractContextManager[None]:
        """Surrounds the work of a generation, and so sees any error that stops it."""
        return nullcontext()

    def save(self, search: Search, generation: Generation) -> None:
        """Keep a generation that has been accepted."""


def drive(
    search: Search, max_failures: float = MAX_FAILURES, recorder: Recorder | None = None
) -> Iterator[Generation]:
    """The search's further generations, each computed when it is asked for, until it finishes."""
    keeper = recorder or Recorder()
    keeper.begin(search)

    def generations() -> Iterator[Generation]:
        watched = None
        while not search.finished:
            if search.history is not watched:  # it is new, or the recorder has restored it
                watched, watch = search.history, FailureWatch(max_failures, search.history)
            with keeper.attempting(search):
                generation = search.advance()
                watch.check(generation)
            keeper.save(search, generation)
            yield generation

    return generations()


@dataclass(frozen=True, eq=False)
class Inference:
    """The final population, indexed by particle id, and how it came about."""

    particles: pd.DataFrame
    r2: pd.Series
    history: pd.DataFrame
    finished: bool  # the method stopped by itself; until it does, it gives no posterior
    left_out: int  # members of a finished ensemble that could not be made to fit the data


def infer(
    target: Target,
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    generations: int | None = None,
    max_failures: float = MAX_FAILURES,
    recorder: Recorder | None = None,
    progress: str | None = None,
    **options: Any,
) -> Inference:
    """Run a search, in memory unless it has a recorder. `RunInference` gives the same result.

    `progress` is the title of a progress bar, if one is wanted.
    """
    search = Search(target, make_method(method, target, seed, **options))
    last = search.method.generations if generations is None else generations
    if not isinstance(last, Integral) or last < 0:
        raise EtcflowError(f"generations must be 0 or more, and a whole number, not {last!r}")
    steps = drive(search, max_failures, recorder)
    bar = SearchBar(search.method, last, search.history, desc=progress, disable=progress is None)
    try:
        while search.generation < last and not search.finished:
            next(steps)
            bar.show(search.history)
    finally:
        bar.close(search.finished)
    ids = search.method.population(search.state)
    index = pd.Index(ids, name="id")
    return Inference(
        pd.DataFrame(search.archive.particles(ids), index, list(target.prior.names)),
        pd.Series(search.archive.r2(ids), index, name="r2"),
        history_table(search.history),
        search.finished,
        search.method.size - len(ids) if search.finished else 0,
    )
