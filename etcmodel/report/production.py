"""The report on a product: its rate, yield and envelope against temperature."""

from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from etcmodel.analysis.claims import Claims, describe_extrapolation
from etcmodel.analysis.ensemble import spaced
from etcmodel.analysis.production import NEAR, Production
from etcmodel.network.naming import shortened
from etcmodel.report import style
from etcmodel.report.page import Answer, Block, Caution, Plot, Report, ReportSection, ReportTable
from etcmodel.report.words import (
    MOST_PANELS,
    cautions_of,
    culture_name,
    failed_solves,
    listing,
    percent,
    sentence,
    span,
    spans,
    telling_digits,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TITLES = {
    "rate": "Specific rate",
    "yield": "Yield",
    "mass_yield": "Yield",
    "capacity": "Rate without growth",
    "growth": "Growth rate",
}
LONGEST_TITLE = 44  # characters, over a panel


def production_cautions(production: Production) -> list[Caution]:
    curves = production.curves
    texts = [*describe_extrapolation(curves), *curves.attrs["cautions"]]
    return [*cautions_of(curves), *map(Caution, texts), *failed_solves(curves.attrs["failed"])]


def how_held(about: dict[Any, Any]) -> str:
    """What the rate and the yield assume of growth."""
    product, share = about["product"], about["growth_share"]
    if about["coupled"] and share == 1:
        return f"The fastest growth cannot do without {product}, so the cells grow freely."
    kind = "is" if about["coupled"] else "is not"
    return (
        f"Secretion of {product} {kind} coupled to growth. Growth is held at {percent(share)} of "
        "its fastest, and the cells make all they can: an upper limit for an engineered strain."
    )


def production_answers(production: Production) -> list[Answer]:
    """The best temperature for the rate and for the yield, or else their values."""
    curves, best = production.curves, production.best.set_index("quantity")
    about, claims, answers = curves.attrs, Claims.of(curves), []
    if not curves["growing"].any():
        return [Answer(f"How much {about['product']}?", "None", "Nothing grows at these °C.")]
    # A yield is given where most is made, since a dying culture has the highest.
    rates, growth = (curves[curves["quantity"] == name] for name in ("rate", "growth"))
    rates = rates.assign(growth=growth["median"].to_numpy())
    top = rates.sort_values(["median", "high", "growth"], na_position="first").iloc[-1]
    there = curves[curves["temperature"] == top["temperature"]].set_index("quantity")
    for name in ("rate", _yield_of(curves)):
        what = f"the {TITLES[name].lower()} of {about['product']}"
        if name in best.index:
            answers.append(_best_answer(what, best.loc[name], claims.doubt))
        elif name in there.index and pd.notna((row := there.loc[name])["median"]):
            value = _with_unit(row[["median", "low", "high"]], row["unit"])
            few = f"Only {top['growing']} of {claims.members} particles grow there. "
            detail = few * int(top["growing"] < claims.members) + claims.doubt
            question = f"What is {what} at {top['temperature']:g} °C?"
            answers.append(Answer(question, value, detail.strip()))
    return answers


def _best_answer(what: str, row: pd.Series, doubt: str) -> Answer:
    value = _with_unit(row[["value_median", "value_low", "value_high"]], row["unit"])
    own = span(row["median"], row["low"], row["high"], 1)
    detail = (
        f"There the median is within {percent(1 - NEAR)} of its best. "
        f"A particle's own best is {value}, at {own} °C. "
    )
    if row["at_edge"] > 0.5:
        detail += "In most that is no peak, but the end of the temperatures that count. "
    at = "Perhaps " * bool(doubt) + f"{_near(row)} °C"
    return Answer(f"Where is {what} highest?", at, f"{detail}{doubt}".strip())


def _near(row: pd.Series) -> str:
    return " to ".join(dict.fromkeys(f"{row[end]:g}" for end in ("near_from", "near_to")))


def _yield_of(curves: pd.DataFrame) -> str:
    """Yields are shown by mass, if the model has the formulas for that."""
    return "mass_yield" if "mass_yield" in set(curves["quantity"]) else "yield"


def _with_unit(ends: pd.Series, unit: str) -> str:
    median, low, high = ends
    return f"{span(median, low, high, telling_digits([median]))} {unit}"


def production_figure(curves: pd.DataFrame) -> "Figure":
    """Rate, yield, the rate without growth, and growth, from the `curves` of `produce`."""
    wanted = "rate", _yield_of(curves), "capacity", "growth"
    shown = [name for name in wanted if name in set(curves["quantity"])]
    figure, panels = style.panels(len(shown), 2, (4.6, 2.9), sharex=True)
    product = shortened(curves.attrs["product"], LONGEST_TITLE)
    for axes, name in zip(panels, shown, strict=True):
        rows = curves[curves["quantity"] == name]
        colour = style.GREY if name == "growth" else style.BLUE
        style.interval_band(axes, rows["temperature"], rows, "", colour)
        axes.set_ylim(bottom=min(0, axes.get_ylim()[0]) if (rows["median"] < 0).any() else 0)
        title = "cells" if name == "growth" else product
        style.label(axes, style.TEMPERATURE, f"{TITLES[name]}\n({rows['unit'].iloc[0]})", title)
    return figure


def envelope_figure(envelope: pd.DataFrame) -> "Figure":
    """The envelope at a few temperatures, from the `envelope` of `produce`."""
    peak = envelope.groupby("temperature")["growth_median"].max()
    growing = peak.index[peak >= 0.1 * peak.max()]
    shown = growing[spaced(len(growing), MOST_PANELS)]
    figure, panels = style.panels(len(shown), 3, (3.6, 2.8), sharex=True, sharey=True)
    for k, (axes, celsius) in enumerate(zip(panels, shown, strict=True)):
        rows = envelope[envelope["temperature"] == celsius]
        for side, colour in (("most", style.BLUE), ("least", style.VERMILION)):
            style.interval_band(axes, rows["growth_median"], rows, f"{side}_", colour, side)
        rate = f"Secretion ({style.FLUX_UNIT})" * (k % 3 == 0)
        style.label(axes, style.GROWTH, rate, f"{celsius:g} °C")
    style.legend(figure)
    return figure


def production_rows(curves: pd.DataFrame) -> pd.DataFrame:
    """The curves as people read them, with a column for each quantity."""
    groups = dict(list(curves.groupby("quantity", sort=False)))
    first = groups["growth"]
    columns: dict[str, Any] = {"°C": first["temperature"].to_numpy()}
    for name, rows in groups.items():
        digits = telling_digits(rows["median"])
        columns[f"{TITLES[name]} ({rows['unit'].iloc[0]})"] = spans(rows, "", digits)
    return pd.DataFrame(columns | {"Growing": first["growing"].to_numpy()})


def _best_rows(best: pd.DataFrame) -> pd.DataFrame:
    values = best[["value_median", "value_low", "value_high"]]
    return pd.DataFrame(
        {
            "Highest": best["quantity"].map(TITLES | {"growth": "Free growth"}),
            "At °C": spans(best, "", 1),
            "Value": [_with_unit(row, best["unit"][k]) for k, row in values.iterrows()],
            f"Within {percent(1 - NEAR)} at °C": [_near(row) for _, row in best.iterrows()],
            "At an edge": best["at_edge"].map(percent),
        }
    )


def production_report(production: Production, source: str) -> Report:
    curves, envelope, best = production.tables()
    about, claims = curves.attrs, Claims.of(curves)
    on = f" Yields are on {about['substrate']}." * bool(about["substrate"])
    counts = (
        f"Growing counts the particles that grow, of {claims.members}. The others make nothing."
    )
    against: list[Block] = [
        how_held(about) + on,
        Plot("production", partial(production_figure, curves), sentence(claims.summary)),
    ]
    if len(best):
        caption = (
            "Each particle's best temperature, among those at which it grows at a quarter of its "
            "fastest or more. At an edge is the share of particles whose best is the first or last "
            "of those."
        )
        against.append(ReportTable(_best_rows(best), caption, "best_temperatures.parquet"))
    limits = (
        "The most and the least that the cells can secrete at each growth rate: "
        f"{claims.summary}. Where the least is above zero, growth needs the product. The whole "
        "table is envelope.parquet."
    )
    every = ReportTable(production_rows(curves), counts, "production.parquet", 100)
    sections = [
        ReportSection("Rate and yield", against),
        ReportSection("Envelope", [Plot("envelope", partial(envelope_figure, envelope), limits)]),
        ReportSection("At each temperature", [every]),
    ]
    changes = f", with {listing(about['changes'])}" if about["changes"] else ""
    return Report(
        f"Production of {about['product']}",
        sections,
        f"{source}: {culture_name(about)}{changes}",
        [*production_cautions(production), *production_answers(production)],
    )
