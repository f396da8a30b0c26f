"""Which steps of one model are those of another."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import NamedTuple

from etcmodel.network.naming import Naming
from etcmodel.network.steps import Step

# The surest first. Ids alone are no evidence: r_0013 is another reaction in each yeast's model.
EVIDENCE = (
    "same reaction",
    "orthologs",
    "database id",
    "EC number",
    "gene symbol",
    "metabolites",
    "name",
)
LEAST_OVERLAP = 0.5  # of the smaller set, so that one shared subunit makes no match
Orthologs = Mapping[str, Collection[int]]  # from an enzyme's id to its groups of orthologs


class Match(NamedTuple):
    """It is empty if the other model has no such step, or does not say which it is."""

    own: tuple[Step, ...] = ()  # the step, with those that the evidence cannot tell from it
    other: tuple[Step, ...] = ()
    evidence: tuple[str, ...] = ()


class StepFinder:
    """A model's steps, by what other models may know them by."""

    def __init__(self, naming: Naming, orthologs: Orthologs) -> None:
        self.naming, self._orthologs = naming, orthologs
        self._keys = {step: self._keys_of(step) for step in naming.steps}

    def _keys_of(self, step: Step) -> dict[str, set[Hashable]]:
        keys: tuple[set[Hashable], ...] = (
            {(step.id, step.name)},
            {group for enzyme in step.enzymes for group in self._orthologs.get(enzyme, ())},
            set(step.database_ids),
            {code for code in step.ec_numbers if "-" not in code},  # 1.1.1.- is a whole class
            set(self.naming.genes(step)),
            {_chemistry(self.naming.sides(step))},
            {step.name.casefold()},
        )
        return dict(zip(EVIDENCE, keys, strict=True))

    def match(self, step: Step, other: "StepFinder") -> Match:
        """The step's counterparts. The surest evidence finds them, and the rest narrows them."""
        keys, found, used = self._keys[step], list(other._keys), list[str]()
        for kind in EVIDENCE:
            scores = [_likeness(keys[kind], other._keys[candidate][kind]) for candidate in found]
            best = max(scores, default=0.0)
            if best and (not used or min(scores) < best):
                found = [one for one, score in zip(found, scores, strict=True) if score == best]
                used.append(kind)
        alike = [s for s, own in self._keys.items() if all(own[k] == keys[k] for k in used)]
        # Several steps with one equation are seldom one enzyme: think of all that split ATP.
        if not used or (used == ["metabolites"] and len(alike) + len(found) > 2):
            return Match()
        return Match(tuple(alike), tuple(found), tuple(used))


def _chemistry(sides: Iterable[Iterable[str]]) -> frozenset[frozenset[str]]:
    """An equation in either direction. Models differ in how they balance protons and water."""
    return frozenset(frozenset(map(str.casefold, side)) - {"h+", "h2o", "water"} for side in sides)


def _likeness(first: set[Hashable], second: set[Hashable]) -> float:
    """Jaccard's index, or zero if the sets hardly overlap."""
    shared = len(first & second)
    enough = shared and shared >= LEAST_OVERLAP * min(len(first), len(second))
    return shared / len(first | second) if enough else 0.0
