"""The particles that a method still refers to."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

import numpy as np
from numpy.typing import NDArray

from etcmodel.evaluation.outcomes import Answer, Evaluate, Item, Outcomes, Target, Wants
from etcmodel.inference.method import Ids
from solvers.program import Floats

Question = tuple[Wants, bytes | None]  # what was wanted of a particle, and its targets


class LiveArchive:
    """An `Archive` that forgets a particle as soon as the method does, so memory stays flat."""

    def __init__(self, target: Target, next_id: int = 0) -> None:
        self.next_id = next_id
        self._tried, self._tried_counts = 0, Counter[str]()
        self._target = target
        self._particles: dict[int, Floats] = {}
        self._r2: dict[int, float] = {}
        self._outcomes: dict[int, dict[Question, dict[str, NDArray]]] = {}

    def particles(self, ids: Ids) -> Floats:
        rows = [self._particles[i] for i in ids.tolist()]
        return np.array(rows).reshape(len(ids), len(self._target.prior.names))

    def r2(self, ids: Ids) -> Floats:
        return np.array([self._r2[i] for i in ids.tolist()], float)

    def outcomes(self, ids: Ids, wants: Wants, targets: Floats | None = None) -> Outcomes:
        if not len(ids):
            return self._target.run(self.particles(ids), wants, targets)
        asked = list(zip(ids.tolist(), _questions(len(ids), wants, targets), strict=True))
        unknown = [
            row for row, (i, question) in enumerate(asked) if question not in self._outcomes[i]
        ]
        if unknown:
            theirs = None if targets is None else targets[unknown]
            found = self._target.run(self.particles(ids[unknown]), wants, theirs)
            self.remember(ids[unknown], found, wants, theirs)
        rows = [self._outcomes[i][question] for i, question in asked]
        if len(rows) == 1:
            return Outcomes(**cast(dict, rows[0]))
        arrays: dict = {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}
        return Outcomes(**arrays)

    def try_out(
        self, function: Callable[[Evaluate, Sequence[Item]], list[Answer]], items: Sequence[Item]
    ) -> list[Answer]:
        answers = []
        for part, tried, counts in self._target.in_parts(partial(_counted, function), items):
            answers += part
            self._tried += tried
            self._tried_counts += counts
        return answers

    def take_tried(self) -> tuple[int, Counter[str]]:
        """How many particles were tried out since the last call, and their `Outcomes.counts`."""
        tried = self._tried, self._tried_counts
        self._tried, self._tried_counts = 0, Counter[str]()
        return tried

    def add(self, ids: Ids, particles: Floats, r2: Floats) -> None:
        for i, particle, score in zip(ids.tolist(), particles, r2.tolist(), strict=True):
            # A copy, since a view would keep its whole generation alive.
            self._particles[i], self._r2[i], self._outcomes[i] = particle.copy(), score, {}

    def remember(self, ids: Ids, outcomes: Outcomes, wants: Wants, targets: Floats | None) -> None:
        arrays, questions = outcomes.arrays(), _questions(len(ids), wants, targets)
        for row, (i, question) in enumerate(zip(ids.tolist(), questions, strict=True)):
            self._outcomes[i][question] = {n: a[row : row + 1].copy() for n, a in arrays.items()}

    def keep(self, ids: Ids) -> None:
        for i in self._r2.keys() - set(ids.tolist()):
            del self._particles[i], self._r2[i], self._outcomes[i]


def _counted(
    function: Callable[[Evaluate, Sequence[Item]], list[Answer]],
    run: Evaluate,
    items: Sequence[Item],
) -> tuple[list[Answer], int, Counter[str]]:
    sizes, counts = [], Counter[str]()

    def evaluate(particles: Floats, wants: Wants) -> Outcomes:
        outcomes = run(particles, wants)
        sizes.append(len(particles))
        counts.update(outcomes.counts)
        return outcomes

    return function(evaluate, items), sum(sizes), counts


def _questions(count: int, wants: Wants, targets: Floats | None) -> list[Question]:
    return [(wants, None if targets is None else targets[row].tobytes()) for row in range(count)]
