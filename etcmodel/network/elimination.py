"""The steps that shrink a cone without changing what its gauges and its least protein can be."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np
import scipy.sparse as sp

from solvers import LinearProgram, Solver, SolverFailure
from solvers.program import Indices

Vector = dict[int, float]
CANCELLED = 1e-12  # a sum this small, relative to its terms, is rounding error


@dataclass(slots=True, eq=False)
class Column:
    """`recipe` weighs atoms: the cone's columns, and after them the choices among parallel ones."""

    entries: Vector
    recipe: Vector
    free: bool  # needs no protein from the pool

    def scaled(self, factor: float) -> "Column":
        return Column(
            _mix(self.entries, factor, {}, 0), _mix(self.recipe, factor, {}, 0), self.free
        )


def _mix(first: Vector, a: float, second: Vector, b: float) -> Vector:
    mixed = {key: a * value for key, value in first.items()}
    for key, value in second.items():
        total = mixed.get(key, 0.0) + b * value
        if abs(total) > CANCELLED * abs(b * value):
            mixed[key] = total
        else:
            mixed.pop(key, None)
    return mixed


def _shape(entries: Vector, sign: float = 1.0) -> tuple[tuple[int, str], ...]:
    """Equal for parallel columns."""
    size = sign * max(map(abs, entries.values()), default=1.0)
    return tuple((row, f"{entries[row] / size:.12e}") for row in sorted(entries))


def to_matrix(vectors: Iterable[Vector], size: int) -> sp.csr_array:
    """A row for each vector."""
    rows = list(vectors)
    keys = np.array([key for row in rows for key in row], np.int32)
    values = np.array([value for row in rows for value in row.values()], float)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return sp.csr_array((values, keys, starts), (len(rows), size)).sorted_indices()


class Elimination:
    """Rows below `gauges` stay. With `exact`, so does every flux state of the cone."""

    def __init__(self, matrix: sp.csc_array, gauges: int, free: Indices, exact: bool) -> None:
        self.gauges, self.exact = gauges, exact
        self.height, self.leaves = matrix.shape
        self.columns: dict[int, Column] = {}
        self.choices: list[list[Vector]] = []  # the recipes that each choice is among
        self._touching: defaultdict[int, set[int]] = defaultdict(set)
        self._by_shape: dict[tuple, int] = {}
        self._shapes: dict[int, tuple] = {}
        self._ids = count()
        for j in range(self.leaves):
            span = slice(matrix.indptr[j], matrix.indptr[j + 1])
            entries = zip(matrix.indices[span].tolist(), matrix.data[span].tolist(), strict=True)
            self._add(Column({i: a for i, a in entries if a}, {j: 1.0}, bool(free[j])))

    def run(self, growth: int = 0) -> None:
        """Eliminate every metabolite that costs no more than `growth` new columns."""
        for allowed in range(growth + 1):
            while self._sweep(allowed) or (allowed in (0, growth) and self._drop_blocked()):
                pass

    def _add(self, column: Column) -> None:
        if not column.entries and not self.exact:
            return  # a cycle: it changes no gauge and saves no protein
        size = max(map(abs, column.entries.values()), default=1.0)
        column = column if size == 1 else column.scaled(1 / size)
        shape = _shape(column.entries)
        if not self.exact and shape in self._by_shape:
            self._merge(self.columns[self._by_shape[shape]], column)
            return
        key = next(self._ids)
        self.columns[key], self._by_shape[shape], self._shapes[key] = column, key, shape
        for row in column.entries:
            self._touching[row].add(key)

    def _merge(self, kept: Column, parallel: Column) -> None:
        """Isozymes, and parallel routes in general, cost the least of their costs."""
        if parallel.free and not kept.free:
            kept.recipe, kept.free = parallel.recipe, True
        elif not kept.free:
            self.choices.append([kept.recipe, parallel.recipe])
            kept.recipe = {self.leaves + len(self.choices) - 1: 1.0}

    def _remove(self, key: int) -> None:
        self._by_shape.pop(self._shapes.pop(key), None)
        for row in self.columns.pop(key).entries:
            self._touching[row].discard(key)

    def _opposite(self, key: int) -> int | None:
        return self._by_shape.get(_shape(self.columns[key].entries, -1.0))

    def _sweep(self, allowed: int) -> bool:
        rows = [row for row, keys in self._touching.items() if keys and row >= self.gauges]
        rows.sort(key=lambda row: (len(self._touching[row]), row))
        return sum(self._eliminate(row, allowed) for row in rows) > 0

    def _eliminate(self, row: int, allowed: int) -> bool:
        keys = sorted(self._touching[row])
        producers = [key for key in keys if self.columns[key].entries[row] > 0]
        consumers = [key for key in keys if self.columns[key].entries[row] < 0]
        pairs = self._free_pairs(producers, consumers)
        if pairs is None:  # Fourier-Motzkin: every producer with every consumer
            most = len(keys) + allowed
            if len(producers) * len(consumers) - min(len(producers), len(consumers)) > most:
                return False
            pairs = [(p, c) for p in producers for c in consumers]
            if not self.exact:
                opposite = {p: self._opposite(p) for p in producers}
                pairs = [(p, c) for p, c in pairs if c != opposite[p]]
            if len(pairs) > most:
                return False
        joined = [self._join(self.columns[p], self.columns[c], row) for p, c in pairs]
        for key in keys:
            self._remove(key)
        for column in joined:
            self._add(column)
        return bool(keys)

    def _free_pairs(
        self, producers: list[int], consumers: list[int]
    ) -> list[tuple[int, int]] | None:
        """A reversible step that costs nothing can balance the metabolite for all the others."""
        steps = [
            (len(self.columns[p].entries), p, c)
            for p in producers
            if not self.exact and self.columns[p].free
            if (c := self._opposite(p)) is not None and self.columns[c].free
        ]
        if not steps:
            return None
        _, forward, backward = min(steps)
        return [(p, backward) for p in producers if p != forward] + [
            (forward, c) for c in consumers if c != backward
        ]

    @staticmethod
    def _join(producer: Column, consumer: Column, row: int) -> Column:
        a, b = -consumer.entries[row], producer.entries[row]
        entries = _mix(producer.entries, a, consumer.entries, b)
        recipe = _mix(producer.recipe, a, consumer.recipe, b)
        return Column(entries, recipe, producer.free and consumer.free)

    def matrix(self) -> sp.csc_array:
        """The gauges, then the balances that are left."""
        full = to_matrix((column.entries for column in self.columns.values()), self.height).T
        rows = [r for r in range(self.height) if r < self.gauges or self._touching[r]]
        return sp.csc_array(sp.csr_array(full)[rows])

    def _drop_blocked(self) -> bool:
        """Find row weights that no column lowers: a column that raises them can carry no flux."""
        weighed = sp.csr_array(self.matrix()[self.gauges :].T)
        columns, rows = weighed.shape
        if not weighed.nnz:
            return False
        zeros, ones, free = np.zeros(columns), np.ones(columns), np.full(rows, np.inf)
        program = LinearProgram(
            matrix=sp.csc_array(sp.hstack((weighed, -sp.eye_array(columns)))),
            cost=np.concatenate((np.zeros(rows), -ones)),
            lower=np.concatenate((-free, zeros)),
            upper=np.concatenate((free, ones)),
            row_lower=zeros,
            row_upper=np.full(columns, np.inf),
        )
        try:
            weights = Solver(program).solve().primal[:rows]
        except SolverFailure:
            return False  # keeping a blocked column costs only time
        rise = weighed @ weights
        if (rise < -CANCELLED * (1 + abs(weighed) @ np.abs(weights))).any():
            return False
        blocked = [key for key, up in zip(self.columns, rise, strict=True) if up > 0.5]
        for key in blocked:
            self._remove(key)
        return bool(blocked)
