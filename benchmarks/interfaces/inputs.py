"""Made-up input files of any size."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from catalog.sources import fetch
from catalog.study.sources import study_path
from etcmodel.network.network import NO_LIMIT, Network, entries

CURVE = {18: 0.35, 22: 0.6, 26: 0.85, 30: 1.0, 33: 0.9, 36: 0.55}  # °C: share of the best rate


def growth_table(
    peak: float, temperatures: int, replicates: int, rng: np.random.Generator
) -> pd.DataFrame:
    celsius = np.linspace(min(CURVE), max(CURVE), temperatures).round(3).repeat(replicates)
    shares = np.interp(celsius, list(CURVE), list(CURVE.values()))
    growth = peak * rng.normal(shares, 0.02)
    return pd.DataFrame({"temperature": celsius, "growth": growth.round(5)})


def varied(table: pd.DataFrame, strains: int, media: int) -> pd.DataFrame:
    """A growth table for each strain, or for each limit on oxygen, each a little slower."""
    if strains > 1:
        labels = [{"strain": f"strain{k}"} for k in range(strains)]
    elif media > 1:
        labels = [{"carbon source": "glucose", "oxygen limit": 10 - k / 10} for k in range(media)]
    else:
        return table
    return pd.concat(
        table.assign(growth=table["growth"] * (1 - k / 200), **own) for k, own in enumerate(labels)
    )


def write_demo_study(folder: Path, tables: list[pd.DataFrame]) -> None:
    """The demo's network, with a dataset for each table, and a little more oxygen in each."""
    demo = study_path("demo").parent
    lines = [f"model = '{demo / 'model.json'}'", f"prior.table = '{demo / 'prior.csv'}'"]
    folder.mkdir()
    for number, table in enumerate(tables):
        table.to_csv(folder / f"{number}.csv", index=False)
        lines += [f"[datasets.d{number}]", f"table = '{number}.csv'", "sd = 0.01"]
        lines += [f"medium.oxygen = {10 + number / 10}"]
    (folder / "study.toml").write_text("\n".join(lines))


def tiled(network: Network, tiles: int) -> str:
    """COBRA JSON of copies of a network that share its pool, and each supply a share of growth."""
    stoichiometry, demand = sp.csc_array(network.stoichiometry), sp.csc_array(network.demand)
    masses = np.array([enzyme.kilodaltons or 40.0 for enzyme in network.enzymes])
    names = np.array([*network.metabolites, *(f"prot_{enzyme.id}" for enzyme in network.enzymes)])
    matrix = sp.vstack([stoichiometry, sp.diags_array(-1 / masses) @ demand], format="csc")
    reactions: list[dict[str, Any]] = []

    def add(name: str, metabolites: dict[str, float], lower: float, upper: float) -> None:
        bounds = {"lower_bound": max(lower, -NO_LIMIT), "upper_bound": min(upper, NO_LIMIT)}
        reactions.append({"id": name, "metabolites": metabolites, **bounds})

    for tile in range(tiles):
        own = np.char.add(names, f"t{tile}")
        for column, reaction in enumerate(network.reactions):
            rows, values = entries(matrix, column)
            terms = dict(zip(own[rows], values, strict=True))
            terms |= {f"cells{tile}": 1.0} if reaction == network.growth else {}
            bounds = network.lower[column] / tiles, network.upper[column]
            add(f"t{tile}_{reaction}", terms, *bounds)
        for protein, mass in zip(own[len(network.metabolites) :], masses, strict=True):
            add(f"draw_{protein}", {"prot_pool": -mass, protein: 1.0}, 0, NO_LIMIT)
    add("prot_pool_exchange", {"prot_pool": 1.0}, 0, network.pool)
    add("growth", {f"cells{tile}": -1 / tiles for tile in range(tiles)}, 0, NO_LIMIT)
    reactions[-1]["objective_coefficient"] = 1
    used = dict.fromkeys(name for reaction in reactions for name in reaction["metabolites"])
    return json.dumps({"reactions": reactions, "metabolites": [{"id": name} for name in used]})


def kcat_labels(count: int, rng: np.random.Generator) -> pd.DataFrame:
    """For directions of iML1515's enzymatic reactions."""
    model = json.loads(fetch("turnover", "iML1515.json").read_text())
    directions = [
        (reaction["id"], direction)
        for reaction in model["reactions"]
        for direction in ("forward", "backward")[: 1 + (reaction["lower_bound"] < 0)]
        if reaction["gene_reaction_rule"]
    ]
    table = pd.DataFrame(directions, columns=["reaction", "direction"])
    table = table.sample(count, replace=count > len(table), random_state=rng)
    return table.assign(**{"kcat (1/s)": 10 ** rng.normal(1, 1, count)})
