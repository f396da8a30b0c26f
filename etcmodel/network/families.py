"""Families of columns that are every sum of a donor and an acceptor.

Lipid metabolism is full of them: one enzyme moves an acyl chain from any of 8 lipids to any of 24.
With a carrier between the two halves, 192 columns become 32, and their rows can then be eliminated.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations

from etcmodel.network.columns import ReducedColumn, Shape, shape_of

LONGEST = 14  # entries; the pairs to try grow with their square

# A member's key, the donor's two rows, and the size by which the member is donor + acceptor.
Member = tuple[int, tuple[int, int], float]


def families(
    columns: Mapping[int, ReducedColumn], first_balance: int, gain: int
) -> Iterator[list[list[Member]]]:
    """Disjoint (donor, acceptor) tables that would each save more than `gain` columns.

    A donor is two entries. The acceptor is the rest, with all the demand for enzymes.
    """
    donors: defaultdict[tuple[Shape, Shape], dict[Shape, Member]] = defaultdict(dict)
    for key, pair in _splits(columns, first_balance):
        column = columns[key]
        size, rest = abs(column.entries[pair[0]]), dict(column.entries)
        donor = shape_of({row: rest.pop(row) for row in pair}, size)
        donors[shape_of(rest, size), shape_of(column.demand, size)][donor] = (key, pair, size)

    acceptors: defaultdict[tuple[Shape, ...], list[dict[Shape, Member]]] = defaultdict(list)
    for members in donors.values():
        acceptors[tuple(sorted(members))].append(members)
    tables = [[[of[donor] for of in all_of] for donor in on] for on, all_of in acceptors.items()]
    taken: set[int] = set()
    for table in sorted(tables, key=_saving, reverse=True):
        if _saving(table) <= gain:
            break
        keys = [key for line in table for key, _, _ in line]
        if len(set(keys) - taken) == len(keys):
            taken.update(keys)
            yield table


def _saving(table: list[list[Member]]) -> int:
    return (len(table) - 1) * (len(table[0]) - 1) - 1


def _splits(
    columns: Mapping[int, ReducedColumn], first_balance: int
) -> list[tuple[int, tuple[int, int]]]:
    """The pairs of rows without which a column has the rows and the enzymes of another."""
    alike = defaultdict(list)
    for key, column in columns.items():
        if 2 < len(column.entries) <= LONGEST:
            rows, enzymes = frozenset(column.entries), frozenset(column.demand)
            for pair in combinations(sorted(row for row in rows if row >= first_balance), 2):
                alike[rows.difference(pair), enzymes].append((key, pair))
    return [split for splits in alike.values() if len(splits) > 1 for split in splits]
