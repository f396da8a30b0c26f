"""A study file and a prior table, from a model and a table of growth rates."""

import math
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from catalog.sources import locate
from catalog.storage.cache import DiskCache
from catalog.study import measurements
from catalog.study.enzyme_tables import merge_enzyme_tables
from catalog.study.file import DatasetSpec
from catalog.study.loader import load_study
from catalog.study.medium import parse_medium
from catalog.study.models import load_model
from catalog.study.writing import prior_text, reference, study_text, write_study
from catalog.tables import read_table
from etcmodel.checks.saturation import propose_saturation
from etcmodel.network.exchanges import find_exchange
from etcmodel.network.medium import describe, find_maintenance, with_medium
from etcmodel.network.network import Network
from etcmodel.prior_defaults import complete
from etcmodel.study import Observation


@dataclass(frozen=True)
class Created:
    path: Path
    notes: list[str]


def new_study(
    model: str | Path,
    growth: str | Path,
    into: str | Path,
    medium: str | Mapping[str, float] = "",
    enzymes: Sequence[str | Path] = (),
    best_celsius: float | None = None,
    pool_metabolite: str | None = None,
    growth_reaction: str | None = None,
    where: Mapping[str, str] | None = None,
    ignore: Sequence[str] = (),
) -> Created:
    """Write `into`/study.toml and prior.csv. The user's own files or edits are never replaced.

    `enzymes` are tables of measured or predicted Tm, Topt, T90 and length; the first has priority.
    `where` chooses one of the table's experiments, and `ignore` names columns not to be read.
    """
    into, notes = Path(into).expanduser().resolve(), list[str]()
    network = load_model(locate(model), pool_metabolite, growth_reaction)
    spec = DatasetSpec(table=str(growth), where=dict(where or {}), ignore=list(ignore))
    table = read_table(locate(growth), measurements.HEADERS)
    seen, _, remarks = measurements.read_experiment(table, spec)
    limits = parse_medium(medium) if isinstance(medium, str) else dict(medium)
    network = with_medium(network, limits)
    from_data = best_celsius is None
    if best_celsius is None:
        best_celsius = _best_celsius(seen, notes)
    prior = _prior(enzymes, network, best_celsius, notes)
    fields = {
        "name": into.name,
        "best_celsius": best_celsius,
        "best_from_data": from_data,
        "pool_metabolite": pool_metabolite,
        "growth_reaction": growth_reaction,
        "remarks": remarks,
        "where": spec.where,
        "ignore": spec.ignore,
        **_setting(network, limits),
    }

    def text(folder: Path, saturation: dict[str, float] | None) -> str:
        files = {"model": reference(model, folder), "growth": reference(growth, folder)}
        return study_text(saturation=saturation, **files, **fields)

    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch).resolve()
        write_study(draft, text(draft, None), prior)
        saturation = propose_saturation(load_study(draft), notes)
    write_study(into, text(into, saturation), prior)
    return Created(into / "study.toml", notes)


def _setting(network: Network, limits: Mapping[str, float]) -> dict[str, object]:
    setting = describe(network, cache=DiskCache())
    main = [*setting.carbon_sources[:1], *filter(None, [setting.oxygen])]
    return {
        "medium": [(find_exchange(network, name), float(limit)) for name, limit in limits.items()],
        "lines": setting.lines(),
        "pool": network.pool if network.pool < math.inf else None,
        "maintenance": find_maintenance(network),
        "panel": {"growth": network.growth} | {e.name: e.id for e in main if e.limit},
    }


def _best_celsius(seen: Sequence[Observation], notes: list[str]) -> float:
    best = max(seen, key=lambda o: (o.relation != "<", o.value)).condition.celsius
    if best in (seen[0].condition.celsius, seen[-1].condition.celsius):
        notes.append(
            f"Growth is fastest at {best:g} °C, the end of the measured range. If the "
            "organism grows best elsewhere, give --best-celsius."
        )
    return best


def _prior(
    tables: Sequence[str | Path], network: Network, best_celsius: float, notes: list[str]
) -> str:
    known = merge_enzyme_tables(
        [locate(file) for file in tables], network.enzymes, notes, network.gene_symbols
    )
    if tables:
        counts = ", ".join(
            f"{name} for {known[name].count()}" for name in ("Tm", "Topt", "T90", "length")
        )
        notes.append(
            f"The tables give {counts} of the {len(known)} enzymes; the rest are defaults."
        )
    return prior_text(complete(known, network.enzymes, best_celsius), network.enzymes)
