import numpy as np
import pytest
import scipy.sparse as sp

from etcmodel.network.byproducts import byproduct_limits, overflow_products
from etcmodel.network.network import Network


def cells(uptake, acetate):
    """A gram takes 10 mmol of glucose and makes so much `acetate`. Ethanol is optional."""
    rows = [[-1.0, 0, 0, -1, -10], [0, -1, 0, 0, acetate], [0, 0, -1, 2, 0]]
    return Network(
        reactions=("EX_glc", "EX_ac", "EX_etoh", "FERM", "growth"),
        metabolites=("glc", "ac", "etoh"),
        stoichiometry=sp.csc_array(rows),
        lower=np.array([-uptake, 0, 0, 0, 0]),
        upper=np.array([0, np.inf, np.inf, np.inf, np.inf]),
        growth="growth",
        enzymes=(),
        demand=sp.csr_array((0, 5)),
        pool=np.inf,
        pooled=np.zeros(0, bool),
        caps=np.zeros(0),
        formulas={"glc": "C6H12O6", "ac": "C2H3O2", "etoh": "C2H6O"},
    )


@pytest.mark.parametrize("uptake", [10.0, 0.3, 0.03])
def test_what_growth_must_secrete_stays_open_however_slow_it_is(uptake):
    limits = byproduct_limits([cells(uptake, acetate=1)])
    assert (limits["EX_ac"], limits["EX_etoh"]) == (np.inf, 0)


@pytest.mark.parametrize("uptake", [10.0, 0.3, 0.03])
def test_overflow_is_judged_by_the_gram_of_cells(uptake):
    assert [e.id for e in overflow_products(cells(uptake, acetate=3))] == ["EX_ac"]
    assert not overflow_products(cells(uptake, acetate=1))
