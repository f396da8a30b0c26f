"""The steps that shrink a cone, and keep what its constraint rows and least protein can be."""

from collections import defaultdict
from dataclasses import replace
from itertools import compress, count
from math import inf

import scipy.sparse as sp

from etcmodel.network.blocked import blocked
from etcmodel.network.columns import (
    CANCELLED,
    ReducedColumn,
    Shape,
    Vector,
    mix,
    shape_of,
    size_of,
    times,
    to_matrix,
    to_vectors,
)
from etcmodel.network.cone import Cone
from etcmodel.network.families import Member, families
from etcmodel.network.thinning import thinned

LONG = 120  # entries: more than one organism's biomass has


class Elimination:
    """The constraint rows stay. With `exact`, so does every flux state of the cone."""

    def __init__(self, cone: Cone, exact: bool) -> None:
        self.first_balance, self.exact = len(cone.lower), exact
        self.height = self.first_balance + cone.balances.shape[0]
        self.columns: dict[int, ReducedColumn] = {}
        # Atoms of demand besides the enzymes: the cheaper of two demands.
        self.prices: dict[int, tuple[Vector, Vector]] = {}
        # Atoms of recipes besides the cone's columns: the route that one of `prices` picks, and
        # the halves of families, whose members are (donor, acceptor, recipe).
        self.routes: dict[int, tuple[Vector, Vector]] = {}
        self.price_of: dict[int, int] = {}
        self.members: list[tuple[int, int, Vector]] = []
        self._price_by_shape: dict[tuple[Shape, Shape], int] = {}
        self._touching: defaultdict[int, set[int]] = defaultdict(set)
        self._by_shape: dict[Shape, int] = {}
        self._shapes: dict[int, Shape] = {}
        self._ids = count(max(cone.demand.shape))
        parts = zip(to_vectors(cone.matrix), to_vectors(cone.demand), cone.free, strict=True)
        for j, (entries, demand, free) in enumerate(parts):
            self._add(ReducedColumn(entries, {j: 1.0}, demand, bool(free), size_of(entries)))

    def eliminate(self, extra: int = 0) -> None:
        """Eliminate every metabolite that costs no more than `extra` new columns."""
        for allowed in range(extra + 1):
            while self._sweep(allowed):
                pass

    def drop_blocked(self) -> None:
        for key in list(compress(self.columns, blocked(self.matrix()[self.first_balance :]))):
            self._remove(key)

    def thin(self) -> None:
        """Give the balances fewer entries."""
        rows = sorted(
            row for row, keys in self._touching.items() if keys and row >= self.first_balance
        )
        old = [{key: self.columns[key].entries[r] for key in self._touching[r]} for r in rows]
        changed: dict[int, Vector] = {}
        for row, before, after in zip(rows, old, thinned(old, next(self._ids)), strict=True):
            for key in {key for key, _ in before.items() ^ after.items()}:
                entries = changed.setdefault(key, dict(self.columns[key].entries))
                entry = after.get(key, 0.0)
                entries[row] = entry if abs(entry) > CANCELLED * self.columns[key].span else 0.0
        columns = [self._remove(key) for key in sorted(changed)]
        for column, (_, entries) in zip(columns, sorted(changed.items()), strict=True):
            self._add(replace(column, entries={row: a for row, a in entries.items() if a}))

    def factor(self, gain: int) -> None:
        """Give a carrier to each family that it would spare more than `gain` columns. Only once."""
        halves = []
        for table in list(families(self.columns, self.first_balance, gain)):
            halves += self._halves(table)
            for key, _, _ in (member for line in table for member in line):
                self._remove(key)
        for half in halves:
            self._add(half)

    def _halves(self, table: list[list[Member]]) -> list[ReducedColumn]:
        carrier, self.height = self.height, self.height + 1
        scaled = [[self.columns[key].scaled(1 / size) for key, _, size in line] for line in table]
        donors, acceptors = [], []
        for line, columns in zip(table, scaled, strict=True):
            entries = {row: columns[0].entries[row] for row in line[0][1]} | {carrier: 1.0}
            donors.append(
                ReducedColumn(
                    entries, {next(self._ids): 1.0}, {}, True, max(c.span for c in columns)
                )
            )
        for column in scaled[0]:
            entries = mix(column.entries, 1.0, donors[0].entries, -1.0)
            acceptors.append(replace(column, entries=entries, recipe={next(self._ids): 1.0}))
        for donor, columns in zip(donors, scaled, strict=True):
            for acceptor, column in zip(acceptors, columns, strict=True):
                self.members.append((min(donor.recipe), min(acceptor.recipe), column.recipe))
        return donors + acceptors

    def matrix(self) -> sp.csc_array:
        """The constraints, then the balances that are left."""
        full = to_matrix((column.entries for column in self.columns.values()), self.height).T
        rows = [r for r in range(self.height) if r < self.first_balance or self._touching[r]]
        return sp.csc_array(sp.csr_array(full)[rows])

    def _add(self, column: ReducedColumn) -> None:
        if not column.entries and not self.exact:
            return  # a cycle: it changes no constraint row and saves no protein
        size = size_of(column.entries)
        column = column if size == 1 else column.scaled(1 / size)
        shape = shape_of(column.entries)
        if not self.exact and shape in self._by_shape:
            self._merge(self.columns[self._by_shape[shape]], column)
            return
        key = next(self._ids)
        self.columns[key], self._by_shape[shape], self._shapes[key] = column, key, shape
        for row in column.entries:
            self._touching[row].add(key)

    def _merge(self, kept: ReducedColumn, parallel: ReducedColumn) -> None:
        """Isozymes, and parallel routes in general, cost the least of their costs."""
        a, b = kept.demand, parallel.demand
        shared = {atom: min(amount, b[atom]) for atom, amount in a.items() if atom in b}
        a, b = mix(a, 1.0, shared, -1.0), mix(b, 1.0, shared, -1.0)
        if kept.free or self._no_dearer(a, b):
            return
        if parallel.free or self._no_dearer(b, a):
            kept.recipe, kept.demand, kept.free = parallel.recipe, parallel.demand, parallel.free
            return
        # The same enzymes compete on many substrates, and are compared once.
        size, recipes = max(size_of(a), size_of(b)), (kept.recipe, parallel.recipe)
        shapes = (shape_of(a, size), shape_of(b, size))
        if shapes[1] < shapes[0]:
            a, b, shapes, recipes = b, a, shapes[::-1], recipes[::-1]
        price, route = self._price_by_shape.setdefault(shapes, next(self._ids)), next(self._ids)
        self.prices.setdefault(price, (times(1 / size, a), times(1 / size, b)))
        self.routes[route], self.price_of[route] = recipes, price
        kept.recipe, kept.demand = {route: 1.0}, mix(shared, 1.0, {price: size}, 1.0)

    def _no_dearer(self, a: Vector, b: Vector) -> bool:
        """True if `a` is nothing, or the cheaper of `b` and something else."""
        seen, waiting = set(), [a]
        while waiting:
            one = waiting.pop()
            if one.keys() == b.keys() and shape_of(one, 1.0) == shape_of(b, 1.0):
                return True
            if len(one) == 1 and (atom := min(one)) in self.prices and atom not in seen:
                seen.add(atom)
                waiting += [times(one[atom], option) for option in self.prices[atom]]
        return not a

    def _remove(self, key: int) -> ReducedColumn:
        self._by_shape.pop(self._shapes.pop(key), None)
        for row in self.columns[key].entries:
            self._touching[row].discard(key)
        return self.columns.pop(key)

    def _opposite(self, key: int, among: list[int]) -> int | None:
        entries = self.columns[key].entries
        if all(self.columns[other].entries.keys() != entries.keys() for other in among):
            return None
        return self._by_shape.get(shape_of(entries, -size_of(entries)))

    def _sweep(self, allowed: int) -> bool:
        rows = [row for row, keys in self._touching.items() if keys and row >= self.first_balance]
        rows.sort(key=lambda row: (len(self._touching[row]), row))
        # Each step rewrites the columns that it joins, so long ones wait until they must.
        for longest in (LONG, inf):
            due = (
                r
                for r in rows
                if all(len(self.columns[k].entries) < longest for k in self._touching[r])
            )
            if sum(self._eliminate(row, allowed) for row in due):
                return True
        return False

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
                opposite = {p: self._opposite(p, consumers) for p in producers}
                pairs = [(p, c) for p, c in pairs if c != opposite[p]]
            if len(pairs) > most:
                return False
        joined = [self.columns[p].joined(self.columns[c], row) for p, c in pairs]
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
            if (c := self._opposite(p, consumers)) is not None and self.columns[c].free
        ]
        if not steps:
            return None
        _, forward, backward = min(steps)
        return [(p, backward) for p in producers if p != forward] + [
            (forward, c) for c in consumers if c != backward
        ]
