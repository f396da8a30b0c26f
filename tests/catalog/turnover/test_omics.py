import pytest

from catalog.turnover.omics import read_kappmax
from solvers.errors import EtcflowError


@pytest.mark.parametrize("name", ["30", "30 °C", "NaCl 400 mM", "D 0.1 /h", "slow"])
def test_a_conditions_name_may_end_in_a_unit(name, small, saved):
    proteomics = saved(f"gene,{name} (mmol/gDW)\nP5,1e-4\n", "p.csv")
    fluxes = saved(f"Fluxes\n\nreaction,{name}\nGLY,1\nRESP,1\nFERM,1.8\n", "f.csv")
    assert 10 ** read_kappmax(proteomics, fluxes, small, [])["label"].item() == pytest.approx(5)


def test_kappmax_is_the_highest_flux_per_polypeptide(small, saved):
    proteomics = (
        "gene,slow (mmol/gDW),fast (mmol/gDW)\nP1,1e-5,3e-5\nP2,1e-5,\nP3,1,1\nP4,1,1\nP5,0,1e-4\n"
    )
    fluxes = "reaction,slow,fast\nGLY_EXP_1,1,3\nGLY_EXP_2,2.6,0\nRESP,1,1\nFERM,1,1.8\n"
    labels = read_kappmax(saved(proteomics, "p.csv"), saved(fluxes, "f.csv"), small, [])
    found = dict(zip(labels["direction"], 10 ** labels["label"], strict=True))
    assert found == pytest.approx({"GLY": 50, "FERM": 5})  # RESP is a complex
    with pytest.raises(EtcflowError, match="states no unit"):
        read_kappmax(saved("gene,slow\nP1,1\n", "p.csv"), saved(fluxes, "f.csv"), small, [])
