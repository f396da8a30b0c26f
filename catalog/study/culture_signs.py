"""The direction of each exchange rate in a table of cultures, whatever its sign convention."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from catalog.study.culture_columns import INWARD, OUTWARD
from etcmodel.study import Observation
from solvers.errors import EtcflowError

NOISE = 2.0  # standard deviations: a rate this near zero may have either sign


class SignedRate(NamedTuple):
    """One cell of a column of exchange rates."""

    header: str
    worded: int  # the direction that the header states, or 0
    expected: int  # the direction that the row's medium calls for, or 0 if it allows both
    compound: str
    seen: Observation

    def contradicts(self, positive: int) -> bool:
        """Whether it runs against the medium, if positive values have this direction."""
        return self.seen.value * positive * self.expected < -NOISE * self.seen.sd


# Each gives the direction of a positive value under a header that states none.
CONVENTIONS: tuple[Callable[[SignedRate], int], ...] = (
    lambda rate: OUTWARD,  # as models have it
    lambda rate: rate.expected or INWARD,  # all rates are positive
    lambda rate: INWARD,
)


def positive_directions(rates: Sequence[SignedRate]) -> list[int]:
    """The direction of a positive value in each cell, by the convention that most cells follow."""
    negative = {
        header: sum(r.seen.value < 0 for r in own) > sum(r.seen.value > 0 for r in own)
        for header in {rate.header for rate in rates if rate.worded == INWARD}
        for own in [[r for r in rates if r.header == header and r.expected != OUTWARD]]
    }
    choices = [
        [(OUTWARD if negative.get(r.header) else r.worded) or convention(r) for r in rates]
        for convention in CONVENTIONS
    ]
    faults = [
        [r for r, way in zip(rates, ways, strict=True) if r.contradicts(way)] for ways in choices
    ]
    # Of two that fit, prefer the one in which fewer open nutrients are secreted.
    secreted = [
        sum(r.seen.value * way < 0 for r, way in zip(rates, ways, strict=True) if not r.expected)
        for ways in choices
    ]
    best = min(range(len(choices)), key=lambda k: (len(faults[k]), secreted[k]))
    if faults[best]:
        raise EtcflowError("\n".join(map(_explain, faults[best])))
    return choices[best]


def _explain(rate: SignedRate) -> str:
    cell = f"{rate.seen.origin}, {rate.header!r}: {rate.seen.value:g}"
    if rate.expected == INWARD:
        return (
            f"{cell} has the wrong sign. By the table's other signs it says that {rate.compound} "
            "is secreted, but this culture lives on it"
        )
    return (
        f"{cell} says that {rate.compound} is taken up, but the row's medium has none. Either it "
        f"has the wrong sign, or the carbon source should end in '+ {rate.compound}'"
    )
