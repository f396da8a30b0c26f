import pytest

from catalog.tables.headers import split_header


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Growth rate (h⁻¹)", ("growth rate", "1/h")),
        ("rate_sd_per_h", ("rate sd", "1/h")),
        ("µ [1/day]", ("mu", "1/d")),
        ("µmax, min-1", ("mumax", "1/min")),
        ("T/K", ("t", "K")),
        ("Temperature in ºC", ("temperature", "°C")),
        ("q (mmol gDW⁻¹ h⁻¹)", ("q", "mmol/gDW/h")),
        ("dCpt (kJ/(mol K))", ("dcpt", "kJ/mol/K")),
        ("rate (1/week)", ("rate", "1/week")),
        ("rate (mean) (1/h)", ("rate mean", "1/h")),
    ],
)
def test_headers(header, expected):
    assert split_header(header) == expected
