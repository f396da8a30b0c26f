"""What must change in a model file for it to state another network, whatever its format."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from etcmodel.network.network import NO_LIMIT, Network, entries
from etcmodel.network.readers.dialects import Encoding
from etcmodel.network.readers.light import is_light, light_reaction
from etcmodel.network.readers.raw import RawModel
from solvers.program import Floats


@dataclass
class ModelEdits:
    """All goes by the ids that the reader gives. Nothing is added or removed."""

    # Factors on the matrix, by reaction and metabolite.
    entries: dict[str, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))
    bounds: dict[str, tuple[float, float]] = field(default_factory=dict)
    # Factors on what each reaction pays straight to the pool, for a budget or a stated kcat.
    costs: dict[str, float] = field(default_factory=dict)
    budget: float | None = None  # the new size of a pool that is not in the matrix
    # Factors on GECKO's `ec` table: each entry's kcat, and its subunits' copies.
    kcats: dict[str, float] = field(default_factory=dict)
    copies: dict[str, dict[str, float]] = field(default_factory=dict)
    objective: str | None = None  # the reaction to maximise, if the file has another aim


def edits_for(raw: RawModel, encoding: Encoding, own: Network, wanted: Network) -> ModelEdits:
    """`own` and `encoding` are what the reader makes of `raw`, and `wanted` has the same ids."""
    edits = ModelEdits()
    light = bool(encoding.pool) and is_light(raw)
    position = {reaction: j for j, reaction in enumerate(raw.reactions)}
    columns = defaultdict(list)  # the network's, for each of the file's reactions
    for j, reaction in enumerate(own.reactions):
        columns[reaction if reaction in position else light_reaction(reaction)].append(j)
    costs = _Costs(encoding, own, wanted)
    before, after = (np.column_stack(network.real_bounds()) for network in (own, wanted))
    for reaction, parts in columns.items():
        for row, factor in costs.of_proteins(parts[0]).items():
            edits.entries[reaction][raw.metabolites[row]] = factor
        if (factor := costs.of_pool(parts)) != 1:
            edits.costs[reaction] = factor
            if encoding.pool:
                edits.entries[reaction][raw.metabolites[encoding.pool.row]] = factor
        if (before[parts] != after[parts]).any():
            edits.bounds[reaction] = _joint_bounds([own.reactions[j] for j in parts], after[parts])
    for name, kcat, subunits in raw.isozymes:
        candidates = columns.get(light_reaction(name) if light else name, [])
        present = {enzyme for enzyme, copies in subunits.items() if copies}
        for j in candidates:
            if kcat > 0 and (not light or costs.factors(j).keys() == present):
                edits.kcats[name] = speed = 1 / costs.of_complex(j)
                left = {e: f * speed for e, f in costs.factors(j).items() if e in present}
                edits.copies[name] = {e: f for e, f in left.items() if abs(f - 1) > 1e-12}
    _balance(edits, own, wanted)
    _supply(edits, raw, encoding, own, wanted)
    if raw.objective[position[own.growth]] <= 0 or np.count_nonzero(raw.objective) > 1:
        edits.objective = own.growth
    return edits


class _Costs:
    """The factors from one network's demands to another's."""

    def __init__(self, encoding: Encoding, own: Network, wanted: Network) -> None:
        self.ids = [enzyme.id for enzyme in own.enzymes]
        self.proteins = encoding.proteins
        self.old = own.demand.tocsc()
        self.old.eliminate_zeros()
        cells = self.old.tocoo()
        self.new = self.old.copy()
        self.new.data = np.asarray(wanted.demand[cells.row, cells.col]).ravel()
        self.closed = (wanted.lower == 0) & (wanted.upper == 0)
        self.free = own.pooled & np.isinf(wanted.caps)
        drawn = [name in self.proteins and self.proteins[name].draw > 0 for name in self.ids]
        self.direct = own.pooled & ~np.array(drawn)

    def of_complex(self, j: int) -> float:
        """On the mass of all of a column's subunits."""
        old, new = entries(self.old, j)[1].sum(), entries(self.new, j)[1].sum()
        return float(new / old) if old else 1.0

    def factors(self, j: int) -> dict[str, float]:
        """By enzyme. A complex has one kcat, so its subunits share one factor, which gives the
        same mass. Only a cap on one of them makes their own amounts matter."""
        (enzymes, old), (_, new) = entries(self.old, j), entries(self.new, j)
        ratios = np.full(len(old), self.of_complex(j)) if self.free[enzymes].all() else new / old
        return {self.ids[e]: ratio for e, ratio in zip(enzymes, ratios.tolist(), strict=True)}

    def of_proteins(self, j: int) -> dict[int, float]:
        """By the file's row."""
        factors = self.factors(j).items()
        return {self.proteins[e].row: f for e, f in factors if e in self.proteins and f != 1}

    def of_pool(self, isozymes: list[int]) -> float:
        """On what a reaction pays straight to the pool, which is what its cheapest column does."""

        def least(costs: "np.ndarray", columns: list[int]) -> float:
            paid = (entries(costs, j) for j in columns)
            return min(filter(None, (float(mass @ self.direct[e]) for e, mass in paid)), default=0)

        old = least(self.old, isozymes)
        new = least(self.new, [j for j in isozymes if not self.closed[j]])
        return (new or least(self.new, isozymes)) / old if old else 1.0


def _joint_bounds(names: list[str], bounds: Floats) -> tuple[float, float]:
    """Those of a reaction, from its columns: itself, or a light model's arm and isozymes."""
    arm = len(names) > 1 and names[0].startswith("arm_")
    low, high = bounds[arm:, 0].min(), bounds[arm:, 1].max()
    if arm:
        low, high = np.clip(bounds[0], low, high)
    return max(float(low), -NO_LIMIT), min(float(high), NO_LIMIT)


def _balance(edits: ModelEdits, own: Network, wanted: Network) -> None:
    """The gaps that rounding left, and the reader closed, would block other solvers too."""
    for i, j in zip(*(own.stoichiometry != wanted.stoichiometry).nonzero(), strict=True):
        factor = wanted.stoichiometry[i, j] / own.stoichiometry[i, j]
        edits.entries[own.reactions[j]][own.metabolites[i]] = float(factor)


def _supply(
    edits: ModelEdits, raw: RawModel, encoding: Encoding, own: Network, wanted: Network
) -> None:
    """The pool and the caps. Protein may stay idle, as it does in a fit."""

    def limit(row: int, j: int, most: float) -> None:
        flux = most / float(raw.stoichiometry[row, j])
        bounds = (min(flux, 0.0), max(flux, 0.0))
        if not np.allclose(bounds, (raw.lower[j], raw.upper[j]), rtol=1e-13, atol=0):
            edits.bounds[raw.reactions[j]] = bounds

    if raw.budget:
        edits.budget = wanted.pool
    elif pool := encoding.pool:
        limit(pool.row, pool.supply, wanted.pool / encoding.grams)
    for enzyme, before, after in zip(own.enzymes, own.caps, wanted.caps, strict=True):
        if protein := encoding.proteins.get(enzyme.id):
            j = protein.supply
            if before != after or raw.lower[j] > 0 or raw.upper[j] < 0:
                factor = float(after / before) if before != after else 1.0
                limit(protein.row, j, raw.most_supplied(j, protein.coefficient) * factor)
