"""The numbers of a table of measurements in the model's units, wherever it states its own."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from catalog.study.measured_columns import NO_GROWTH, Measured, chosen_columns, split_cells
from catalog.study.protein_names import enzyme_index
from catalog.tables import Column, units
from catalog.tables.headers import fold, known_unit, split_header, words
from catalog.tables.numbers import is_number
from etcmodel.network.network import Enzyme
from solvers.errors import EtcflowError

ABUNDANCE = "abundance"
RATE = (
    "(?:(?:maximum|maximal|max|measured|observed) ?)?(?:specific ?)?"
    "(?:growth ?rates?|gr ?rate|growth|rates?|mu|u|gr)(?: ?mu)?(?: ?max)?"
)
DOUBLING = "(?:doubling|generation)(?: ?times?)?|td"
DILUTION = "dilution(?: rate)?"
FASTEST_PER_HOUR = 5.0  # No known organism grows faster.
_FACTORS = {
    "growth": units.PER_HOUR,
    ABUNDANCE: {"": 1.0} | units.GRAMS_PER_GRAM | units.MMOL_PER_GRAM,
}
# Words that put an assumed unit in doubt, and words that change what any number means.
_DEGREES = r"° ?f\b|fahrenheit|\bdeg\w* f\b"
_AMOUNT = r"\b(c-?)?(m|mu|u|n|k)?(g|mol) ?(/|per\b|\w+ ?-1)|copies|\bppm\b"
_PER_TIME = (
    r"(\bper|\bin|unit:?|/) ?(d|day|min|minute|sec|second|week)s?\b|\b(d|day|min|s) ?\^?-1"
    r"|\bdaily rate|\b(doubling|generation|division)s? ?(/|per\b|in one|h\b|hr)|\bod\w* ?(/|per\b)"
)
_NO_RATE = r"\b(od ?\d*|optical|absorbance|density|lag|yield|biomass|doubling|generation)\b"
_SCALED = (
    r"(?<![\d ]) ?[×x*] ?10(0+\b|\^|-\d)|^[×x]10|(multiplied|divided) by 10|(?<![\d ]) ?% of"
    r"|percent(age)? of|relative (to|growth|rate|fitness|flux|abund)|\blog ?(2|10|growth rate)\b"
    r"|square root|sqrt|√|normali[sz]ed to (the )?(wt|wild|max|control)"
)
_SETTING = r"\bn/d\b|\btable s-1|(?<![\d.])(?!1 ?/)[\d.]+ ?(min-1|[a-z]* ?(/|per\b) ?[a-z]*)"


def stated_unit(column: Column, quantity: str, known: Collection[str], shared: str = "") -> str:
    """The column's unit, from its header or from text such as "Growth rates are per day".

    `quantity` is a pattern for what it holds, `known` are the units that it may have, and `shared`
    is that of its fellow columns. Other text that may change the numbers' meaning is refused.
    """
    table, degrees = column.table, "°C" in known
    texts = [column.above, *table.remarks.values(), table.sheet]
    stated = [column.unit or split_header(column.above)[1]]
    for other in table.columns:
        cells = set(other.cells) - {""}
        if re.fullmatch(rf"({quantity})? ?units?|units? of ({quantity})", other.name):
            stated += [known_unit(cell) or cell for cell in cells]
        if len(cells) == 1 and not is_number(*cells):  # One label throughout is like a title.
            texts.append(f"{other.name} " * ("unit" in other.name) + min(cells))
    headings = [split_header(text) for text in texts]
    stated += [unit for name, unit in headings if re.fullmatch(rf"({quantity})s?( are)?", name)]
    # A unit that a condition cannot have is the measurement's.
    condition = degrees or quantity == DILUTION
    ours = [u for u in stated if (u in known if condition else u not in units.DEGREES)]
    said = {column.unit or shared, *ours}
    if len(said := said - {""}) > 1:
        both = " and in ".join(sorted(said))
        raise EtcflowError(f"{table.name}: {column.title!r} is said to be in {both}. Use one unit")
    doubt = _DEGREES if degrees else _PER_TIME if "1/d" in known else _AMOUNT
    for text in texts:
        signs = ([] if said else [doubt]) + ([] if degrees else [_SCALED])
        rate = re.search(r"(\b|growth)rates?\b|\bmu(max)?\b", words(f"{column.title} {text}"))
        if quantity == RATE and not said and not rate:
            signs.append(_NO_RATE)
        plain = re.sub(_SETTING, ";", fold(text[:2000]).replace("(", ""))  # not "200 rev/min"
        if any(re.search(sign, plain) for sign in signs):
            raise EtcflowError(
                f"{table.name} says {text[:80]!r}, which may bear on {column.title!r}. Give the "
                "plain values, with the quantity and unit in the header, as in 'growth rate (1/d)' "
                "or 'temperature (°F)', and take out any text that says otherwise"
            )
    return "".join(said)


def read_values(name: str, pattern: str, measured: Measured) -> pd.DataFrame:
    """A line for each cell: rates in 1/h, fluxes in mmol/gDW/h, abundances in g or mmol per gDW."""
    columns, deviation = chosen_columns(measured)
    shared = next(filter(None, (split_header(c.header)[1] for c in measured.means + columns)), "")
    frames = []
    times = name == "growth" and pattern != RATE and (pattern == DOUBLING or shared in units.HOURS)
    factors = units.HOURS if times else _FACTORS.get(name, units.FLUX_OR_GROWTH)
    quantity = pattern if name == "growth" else f"{pattern}|fluxes|flux|rate"
    for source in columns:
        dead = set(filter(NO_GROWTH.fullmatch, source.cells if name == "growth" else ()))
        cells = tuple("" if cell in dead else cell for cell in source.cells)
        column, spread, relations = split_cells(replace(source, cells=cells))
        spread = split_cells(deviation)[0] if deviation else spread
        unit = stated_unit(column, quantity, factors, shared)
        values, sd = column.converted(factors, unit), spread.converted(factors, unit)
        spread.refuse(sd < 0, "is a negative deviation")
        if times:
            column.refuse(values <= 0, "is no doubling time: write 'no growth' if there was none")
            values, sd = np.log(2) / values, np.log(2) * sd / values**2
            relations = [{"<": ">", ">": "<"}.get(relation, relation) for relation in relations]
        elif name == "growth" and not unit:
            column.refuse(values > FASTEST_PER_HOUR, "is too fast for 1/h: state the unit")
        values[[cell in dead for cell in source.cells]] = 0.0
        frame = pd.DataFrame({"value": values, "sd": sd, "relation": relations, "unit": unit})
        frame["columns"] = [(source, deviation) if deviation else (source,)] * len(frame)
        frames.append(frame.dropna(subset="value"))
    return pd.concat(frames).assign(quantity=name, observable=name, label=measured.label)


def log_abundances(
    values: pd.DataFrame, ids: Column, enzymes: Sequence[Enzyme], notes: list[str]
) -> pd.DataFrame:
    """As log10 of g/gDW. A zero means that the protein was not detected, which bounds nothing."""

    def refuse(wrong: pd.Series, reason: str) -> None:
        ids.refuse(np.isin(range(len(ids.cells)), wrong.index[wrong]), reason)

    refuse((values.value < 0) | (values.relation != "="), "needs an abundance of 0 or more")
    sole = {name: named[0] for name, named in enzyme_index(enzymes).items() if len(named) == 1}
    values = values.assign(observable=[sole.get(ids.cells[i].casefold()) for i in values.index])
    if strangers := len({ids.cells[i] for i in values.index[values.observable.isna()]}):
        notes.append(f"{strangers} proteins that name no one enzyme of the pool were left out.")
    if (values := values[values.observable.notna() & (values.value > 0)]).empty:
        raise EtcflowError(f"{ids.table.name} has no abundance of any enzyme in the model's pool")
    masses = values.observable.map({enzyme.id: enzyme.kilodaltons for enzyme in enzymes})
    grams = values.value * masses.where(values.unit.isin(units.MMOL_PER_GRAM), 1.0)
    refuse(~(grams > 0), "has no mass in the model, so give g/gDW")
    refuse(grams >= 1, "outweighs the cell: state the abundance's unit")
    values = values.assign(columns=[(*columns, ids) for columns in values["columns"]])
    return values.assign(value=np.log10(grams), sd=values.sd / values.value / np.log(10))
