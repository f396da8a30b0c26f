"""A study file and a prior table, from a model and a table of growth rates."""

import hashlib
import json
import math
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from catalog.files import write_bytes, writing
from catalog.sources import fetch
from catalog.study import measurements
from catalog.study.enzyme_tables import as_text, merge_enzyme_tables
from catalog.study.file import DatasetSpec
from catalog.study.loader import load_study
from catalog.study.medium import parse_medium
from catalog.study.models import load_model
from catalog.study.sources import PUBLIC, split_public
from catalog.tables import read_table
from etcmodel.checks.trial import Trial
from etcmodel.network.medium import describe, find_exchange, find_maintenance, with_medium
from etcmodel.network.network import Enzyme, Network
from etcmodel.prior_defaults import complete
from solvers.errors import EtcflowError

TEMPLATE = Path(__file__).with_name("new_study.toml.jinja")
# Enzymes are never all at their best at once, so the pool must exceed what the best would need.
HEADROOM, SPREAD = 1.25, 0.25
_UNITS = {"Tm": "K", "Topt": "K", "T90": "K", "dCpt": "J/mol/K"}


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
) -> Created:
    """Write `into`/study.toml and prior.csv. The user's own files or edits are never replaced.

    `enzymes` are tables of measured or predicted Tm, Topt, T90 and length; the first has priority.
    """
    into, notes = Path(into).expanduser().resolve(), list[str]()
    network = load_model(_locate(model), pool_metabolite, growth_reaction)
    spec = DatasetSpec(table=str(growth))
    table = read_table(_locate(growth), measurements.HEADERS)
    remarks: list[str] = []
    seen = measurements.read_observations(table, spec, (), remarks)
    limits = parse_medium(medium) if isinstance(medium, str) else dict(medium)
    network = with_medium(network, limits)
    from_data = best_celsius is None
    if best_celsius is None:
        best_celsius = max(seen, key=lambda observation: observation.value).condition.celsius
        if best_celsius in (seen[0].condition.celsius, seen[-1].condition.celsius):
            notes.append(
                f"Growth is fastest at {best_celsius:g} °C, the end of the measured range. If the "
                "organism grows best elsewhere, give --best-celsius."
            )
    known = merge_enzyme_tables([_locate(file) for file in enzymes], network.enzymes, notes)
    if enzymes:
        counts = ", ".join(f"{name} for {known[name].count()}" for name in ("Tm", "Topt", "T90"))
        notes.append(
            f"The tables give {counts} of the {len(known)} enzymes; the rest are defaults."
        )
    prior = _prior_text(complete(known, network.enzymes, best_celsius), network.enzymes)
    fields = {
        "name": into.name,
        "best_celsius": best_celsius,
        "best_from_data": from_data,
        "pool_metabolite": pool_metabolite,
        "growth_reaction": growth_reaction,
        "remarks": remarks,
        **_setting(network, limits),
    }

    def text(folder: Path, saturation: dict[str, float] | None) -> str:
        files = {"model": _reference(model, folder), "growth": _reference(growth, folder)}
        return _render(saturation=saturation, **files, **fields)

    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch).resolve()
        _write(draft, text(draft, None), prior)
        saturation = _propose_saturation(draft, notes)
    _write(into, text(into, saturation), prior)
    return Created(into / "study.toml", notes)


def _locate(file: str | Path) -> Path:
    if str(file).startswith(PUBLIC):
        return fetch(*split_public(str(file)))
    return Path(os.path.expanduser(file))


def _reference(file: str | Path, folder: Path) -> str:
    """Relative where the two lie close together, so that they can be moved together."""
    if str(file).startswith(PUBLIC):
        return str(file)
    path = Path(os.path.abspath(_locate(file)))
    path = path.parent.resolve() / path.name  # a link keeps its name, which tells the format
    relative = os.path.relpath(path, folder)
    return Path(path if Path(relative).parts.count("..") > 2 else relative).as_posix()


def _prior_text(table: pd.DataFrame, enzymes: Sequence[Enzyme]) -> str:
    genes = table.pop("gene").fillna(pd.Series({enzyme.id: enzyme.gene for enzyme in enzymes}))
    table["Tm_measured"] = table.Tm_measured.map({True: "yes", False: "no"})
    units = {name: _UNITS.get(name.removesuffix("_sd")) for name in table}
    table = table.rename(columns={name: f"{name} ({unit})" for name, unit in units.items() if unit})
    table.insert(0, "gene", genes.map(as_text))
    table.insert(0, "enzyme", table.index.map(as_text))
    return table.to_csv(index=False, float_format="%.6g", lineterminator="\n")


def _setting(network: Network, limits: Mapping[str, float]) -> dict[str, object]:
    setting = describe(network)
    main = [*setting.carbon_sources[:1], *filter(None, [setting.oxygen])]
    return {
        "medium": [(find_exchange(network, name), float(limit)) for name, limit in limits.items()],
        "lines": setting.lines(),
        "pool": network.pool if network.pool < math.inf else None,
        "maintenance": find_maintenance(network),
        "panel": {"growth": network.growth} | {e.name: e.id for e in main if e.limit},
    }


def _propose_saturation(draft: Path, notes: list[str]) -> dict[str, float] | None:
    study = load_study(draft)
    if study.datasets[0].network.pool == math.inf:
        return None
    needed = Trial(study, study.datasets[0]).saturation_needed()
    if not 1 / HEADROOM < needed < math.inf:  # the study's check says what else is in the way
        return None
    proposal = {"mean": float(f"{HEADROOM * needed:.3g}"), "sd": float(f"{SPREAD * needed:.2g}")}
    notes.append(
        f"With every enzyme at its best, the measured growth needs {needed:.3g} times the model's "
        f"protein pool. The study therefore fits a saturation factor, from {proposal['mean']} ± "
        f"{proposal['sd']}."
    )
    return proposal


def _render(**fields: object) -> str:
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined
    )
    # JSON's string escapes are TOML's too, but for the delete character.
    environment.filters["string"] = lambda s: json.dumps(s, ensure_ascii=False).replace(
        "\x7f", "\\u007f"
    )
    environment.filters["comment"] = lambda s: re.sub(r"[\x00-\x1f\x7f]", " ", s)
    return environment.from_string(TEMPLATE.read_text(encoding="utf-8")).render(fields)


def _seal(study: bytes, prior: bytes) -> bytes:
    digest = hashlib.sha256(study + prior).hexdigest()[:16]
    return f"# NewStudy replaces this file and prior.csv only if unedited ({digest}).\n".encode()


def _write(folder: Path, study: str, prior: str) -> None:
    paths = folder / "study.toml", folder / "prior.csv"
    texts = _seal(study.encode(), prior.encode()) + study.encode(), prior.encode()
    with writing(folder):
        old = [path.read_bytes() if path.exists() else None for path in paths]
    first, _, rest = (old[0] or b"").partition(b"\n")
    if first + b"\n" != _seal(rest, old[1] or b""):
        for path, before, text in zip(paths, old, texts, strict=True):
            if before not in (None, text):
                raise EtcflowError(
                    f"{path} exists, and the study there was edited or is not NewStudy's. "
                    "It is left as it is: move it away, or choose another folder"
                )
    for path, text in zip(paths, texts, strict=True):
        write_bytes(path, text)
