"""Factors for `Column.converted`. The key "" is for a column that states no unit."""

import math

HOURS = {"h": 1.0, "s": 1 / 3600, "min": 1 / 60, "d": 24.0}
PER_HOUR = {
    "": 1.0,
    "1/h": 1.0,
    "1/s": 3600.0,
    "1/min": 60.0,
    "1/d": 1 / 24,
    "doublings/h": math.log(2),
    "doublings/d": math.log(2) / 24,
}
PER_SECOND = {"": 1.0, "1/s": 1.0, "1/min": 1 / 60, "1/h": 1 / 3600}
DEGREES = {"": 1.0, "°C": 1.0, "K": 1.0, "°F": 5 / 9}  # of a difference
HEAT_CAPACITY = {"": 1.0, "J/mol/K": 1.0, "kJ/mol/K": 1000.0}
KILOJOULES_PER_MOLE = {"kj/mol": 1.0, "kcal/mol": 4.184, "j/mol": 1e-3}
MOLAR = {"M": 1.0, "mM": 1e-3, "µM": 1e-6, "nM": 1e-9}
FLUX = {"": 1.0, "mmol/gDW/h": 1.0}
FLUX_OR_GROWTH = FLUX | {"1/h": 1.0}
GRAMS_PER_GRAM = {"g/gDW": 1.0, "mg/gDW": 1e-3}
MMOL_PER_GRAM = {
    "mmol/gDW": 1.0,
    "mumol/gdw": 1e-3,
    "umol/gdw": 1e-3,
    "nmol/gdw": 1e-6,
    "copies/pg": 1e15 / 6.02214076e23,
}
