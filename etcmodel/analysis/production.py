"""A product's rate, yield and production envelope against temperature, and where each is best."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etcmodel.analysis.claims import FEWEST_FOR_SPREAD, MeasuredGrowth
from etcmodel.analysis.datasets import (
    FEWEST_FOR_CURVE,
    chosen_dataset,
    chosen_medium,
    fits_thermal,
    on_medium,
    require_celsius,
    shows_temperature,
)
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.envelope import HELD_SHARE, Envelope, Producer, envelope, require_share
from etcmodel.analysis.enzymes.scan import temperature_grid
from etcmodel.analysis.exchanges import LEAST_GROWTH_SHARE
from etcmodel.analysis.intervals import interval, prefixed
from etcmodel.analysis.scenario import EnzymeEdits, Scenario, changed_dataset, enzyme_edits
from etcmodel.network.products import molar_mass
from etcmodel.study import Dataset
from solvers.errors import EtcflowError
from solvers.program import Floats

SHARES = np.arange(11) / 10  # of the fastest growth, along the envelope
# A product is coupled if the fastest growth cannot do without this share of the envelope's top.
LEAST_COUPLED = 0.01
# The fastest growth is held with a slight slack, which alone buys up to this share of that top.
FROM_SLACK = 1e-5
NEAR = 0.95  # A temperature that gives this share of the best is as good.
MOST_TEMPERATURES = 200
HIGH_UPTAKE = 2.0  # A producer that takes up this many times what growth does is worth a warning.
UNITS = {
    "growth": "1/h",
    "rate": "mmol/gDW/h",
    "yield": "mol/mol",
    "mass_yield": "g/g",
    "capacity": "mmol/gDW/h",
}


@dataclass(frozen=True, eq=False, repr=False)
class Production:
    """The tables of `produce`. Their `attrs` have the settings, and what they may claim."""

    curves: pd.DataFrame  # a row for each temperature and quantity of UNITS
    envelope: pd.DataFrame  # a row for each temperature and share of the fastest growth
    best: pd.DataFrame  # a row for each quantity: the temperature at which it is highest

    def tables(self) -> list[pd.DataFrame]:
        return [getattr(self, field.name) for field in fields(self)]

    def __repr__(self) -> str:
        about = self.curves.attrs
        return f"<Production of {about['product']} in {about['dataset']}: curves, envelope, best>"


def produce(
    ensemble: Ensemble,
    product: str,
    celsius: Sequence[float] | float = (),
    dataset: str | None = None,
    on: str | None = None,
    growth_share: float | None = None,
    scenario: Scenario | None = None,
) -> Production:
    """What a batch culture can make of an exchange or a metabolite, at each temperature.

    `rate` is the most that it can secrete while it grows at `growth_share` of its fastest, and
    `yield` is that rate over the uptake of the main carbon source. `capacity` is the most without
    growth. The default share is 1 if the fastest growth cannot do without the product, else 0.5.
    """
    study, scenario = ensemble.study, scenario or Scenario()
    data = chosen_dataset(study, dataset, on)
    medium = chosen_medium(data, on)
    measured, here = MeasuredGrowth(data, medium), replace(data.in_medium(medium), kind="batch")
    asked = _temperatures(ensemble, data, medium, celsius)
    if growth_share is not None:
        require_share(growth_share)
    edits, changed = enzyme_edits(study, here, scenario), changed_dataset(study, here, scenario)
    producer = Producer.of(study, changed, product, ensemble.evaluator.settings)
    side = partial(_side, ensemble, producer, edits)

    coupled = _is_coupled(side, measured.fastest_celsius) and not producer.opened
    share = (1.0 if coupled else HELD_SHARE) if growth_share is None else float(growth_share)
    shares = np.union1d(SHARES, share)
    most, least = side(asked, shares, True), side(asked, shares, False)
    producer.require_made(most.rate, most.growth)
    at_fastest = most.rate[..., -1]
    at_fastest[np.abs(at_fastest) < FROM_SLACK * most.rate.max(axis=-1)] = 0.0
    least.rate[..., -1] = np.minimum(least.rate[..., -1], at_fastest)
    values = _quantities(producer, most, held := int(np.searchsorted(shares, share)))
    fastest = most.growth[..., -1]
    outside = measured.outside(asked) & ensemble.fitted
    where = pd.DataFrame({"dataset": data.name, "medium": medium, "temperature": asked})
    where = where.assign(extrapolated=outside, growing=(fastest > 0).sum(axis=0))
    thermal = shows_temperature(study, data, medium) and fits_thermal(study)
    tables = (
        _curves(where, values),
        _envelope(where, shares, most, least),
        _best(asked, {**values, "growth": fastest}, ~outside & thermal),
    )
    about = {
        "product": producer.product.common_name,
        "metabolite": producer.product.metabolite,
        "substrate": producer.substrate.common_name if producer.substrate else "",
        "dataset": data.name,
        "medium": medium,
        "growth_share": share,
        "coupled": coupled,
        "changes": scenario.lines(),
        "failed": int(np.isnan(most.rate - least.rate).sum()),
        "cautions": [
            *_cautions(ensemble, data, medium, producer, len(asked) > 1 and not thermal),
            *_high_uptake(producer, most, held, asked),
        ],
    }
    # The error that a fit learns is of what was measured, and says nothing of an envelope.
    claims = replace(ensemble.claims, learned=())
    for table in tables:
        table.attrs = about
    return Production(*(claims.applied_to(table) for table in tables))


def _temperatures(
    ensemble: Ensemble, data: Dataset, medium: str, celsius: Sequence[float] | float
) -> Floats:
    """By default, each degree that was fitted. Under the prior there is no such limit."""
    asked = np.array([require_celsius(t) for t in np.unique(celsius)])
    if len(asked) > MOST_TEMPERATURES:
        raise EtcflowError(f"{len(asked):,} temperatures: expected {MOST_TEMPERATURES} at most")
    if len(asked):
        return asked
    seen = np.unique([c.celsius for c in data.conditions if c.medium == medium])
    if not shows_temperature(ensemble.study, data, medium):
        return seen
    grid = temperature_grid(ensemble.study)
    inside = grid[~MeasuredGrowth(data, medium).outside(grid)]
    return inside if ensemble.fitted and len(inside) >= FEWEST_FOR_CURVE else grid


def _side(
    ensemble: Ensemble,
    producer: Producer,
    edits: EnzymeEdits,
    celsius: Floats,
    shares: Floats,
    most: bool,
) -> Envelope:
    """Every member's envelope, as arrays of (member, temperature, share)."""
    each = ensemble.map(partial(envelope, producer.sent, edits, celsius, shares, most))
    return Envelope(*np.array(each).swapaxes(0, 1))


def _is_coupled(side: "partial[Envelope]", celsius: float) -> bool:
    """Whether most of the members that grow at this temperature must secrete the product."""
    top, needed = (side(np.array([celsius]), np.array([s]), not s) for s in (0.0, 1.0))
    must = needed.rate > LEAST_COUPLED * np.abs(top.rate)
    return bool(must.sum() > (needed.growth > 0).sum() / 2)


def _quantities(producer: Producer, most: Envelope, held: int) -> dict[str, Floats]:
    """Each as (member, temperature). A member that takes up nothing has no yield."""
    growth, rate, uptake = (values[..., held] for values in most)
    found = {"growth": growth, "rate": rate}
    if producer.substrate:
        found["yield"] = rate / np.where(uptake > 0, uptake, np.nan)
        ratio = molar_mass(producer.product.formula) / molar_mass(producer.substrate.formula)
        if np.isfinite(ratio):
            found["mass_yield"] = found["yield"] * ratio
    return found | {"capacity": most.rate[..., 0]}


def _curves(where: pd.DataFrame, values: dict[str, Floats]) -> pd.DataFrame:
    """`members` counts those that have a value. Near the upper limit, few may have a yield."""
    tables = (
        where.assign(
            quantity=name, unit=UNITS[name], **interval(found), members=np.isfinite(found).sum(0)
        )
        for name, found in values.items()
    )
    table = pd.concat(tables, ignore_index=True)
    table.loc[table["members"] < FEWEST_FOR_SPREAD, ["low", "high"]] = np.nan
    return table


def _envelope(where: pd.DataFrame, shares: Floats, most: Envelope, least: Envelope) -> pd.DataFrame:
    table = where.merge(pd.DataFrame({"growth_share": shares}), how="cross")
    for name, values in (("growth", most.growth), ("least", least.rate), ("most", most.rate)):
        table = table.assign(**prefixed(name, interval(values.reshape(len(values), -1))))
    return table.assign(members=len(most.rate))


def _best(celsius: Floats, values: dict[str, Floats], allowed: NDArray[np.bool_]) -> pd.DataFrame:
    """Each member's best temperature for each quantity, and the quantity's value there.

    A dying culture spends all on maintenance, which gives a high yield that nobody can use. So
    only the temperatures count at which growth is at least a quarter of its highest.
    `near_from` to `near_to` is where the median is within 5% of its best. `at_edge` is the share
    of members whose best is the first or last temperature that counts. A quantity whose median is
    zero throughout has no row, since a few members would speak for all.
    """
    growth, rows = values["growth"], []
    usual = interval(growth)["median"]
    for name in values if allowed.sum() >= FEWEST_FOR_CURVE else ():
        pairs = zip(values[name], growth, strict=True)
        peaks = np.array([_peak(celsius, *pair, allowed, 1 - 1e-6) for pair in pairs])
        first, last, value, at_edge = peaks[np.isfinite(peaks[:, 2])].T
        near = _peak(celsius, interval(values[name])["median"], usual, allowed, NEAR)
        if not len(value) or np.isnan(near[0]):
            continue
        row: dict[str, object] = {
            "quantity": name,
            "unit": UNITS[name],
            **interval((first + last) / 2),
        }
        row |= prefixed("value", interval(value)) | {"near_from": near[0], "near_to": near[1]}
        rows.append(row | {"at_edge": at_edge.mean(), "members": len(value)})
    ends = ["low", "median", "high"]
    columns = [*ends, *(f"value_{end}" for end in ends), "near_from", "near_to", "at_edge"]
    table = pd.DataFrame(rows, columns=["quantity", "unit", *columns, "members"])
    return table.astype(dict.fromkeys(columns, float))


def _peak(
    celsius: Floats, values: Floats, growth: Floats, allowed: NDArray[np.bool_], near: float
) -> tuple[float, float, float, float]:
    """The ends of the stretch around the top that is `near` it, the top, and if that is an edge."""
    counts = allowed & (growth >= LEAST_GROWTH_SHARE * growth.max()) & (growth > 0)
    celsius, values = celsius[counts], values[counts]
    if not len(values) or not values.max() > 0:  # as after a failed solve
        return np.nan, np.nan, np.nan, np.nan
    top = int(values.argmax())
    (lower,) = np.nonzero(values < near * values[top])
    first, last = lower[lower < top].max(initial=-1), lower[lower > top].min(initial=len(values))
    return celsius[first + 1], celsius[last - 1], values[top], float(top in (0, len(values) - 1))


def _cautions(
    ensemble: Ensemble, data: Dataset, medium: str, producer: Producer, no_curve: bool
) -> list[str]:
    """What this product's answer rests on, besides the claims of the ensemble."""
    product, texts = producer.product, []
    fluxes = (data.observables.get(seen.observable) for seen in data.observations)
    if ensemble.fitted and not any(
        isinstance(f, dict) and f.keys() & product.uptake for f in fluxes
    ):
        texts.append(
            f"No rate of {product.common_name} was fitted in {data.name}. Its figures follow from "
            "the model's network and kcats, and the intervals do not allow for errors in those."
        )
    if producer.opened:
        texts.append(
            f"The study's cells do not secrete {product.common_name} freely. Here "
            f"{product.metabolite} leaves by {product.id}, without a limit."
        )
    if data.kind == "chemostat":
        texts.append(
            f"This is a batch culture in the medium of {data.name}. WhatIf gives the chemostat's."
        )
    if no_curve:
        texts.append(
            f"The study fits no effect of temperature in {data.name}{on_medium(medium)}, so no "
            "best temperature is given, and the intervals are too narrow away from the data."
        )
    return texts


def _high_uptake(producer: Producer, most: Envelope, held: int, celsius: Floats) -> list[str]:
    """With the substrate in excess, spare protein can buy an uptake that no cell has."""
    rate, uptake = (interval(values)["median"] for values in (most.rate, most.uptake))
    top = int(np.nan_to_num(rate[:, held]).argmax())
    making, growing = uptake[top, held], uptake[top, -1]
    if not producer.substrate or not making > HIGH_UPTAKE * growing > 0:
        return []
    return [
        f"The rate at {celsius[top]:g} °C takes {making:.3g} mmol/gDW/h of "
        f"{producer.substrate.common_name}, where free growth takes {growing:.3g}. Cells may not "
        f"take up so much: set a limit, as with --medium {producer.substrate.id}={growing:.3g}."
    ]
