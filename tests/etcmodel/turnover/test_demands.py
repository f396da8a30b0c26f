import numpy as np
import pytest

from catalog.turnover.link import study_table
from etcmodel.turnover.demands import with_turnover_numbers
from solvers.errors import EtcflowError
from tests.model_toys import find, read, toy

HEAD = "reaction,kcat,extrapolated,counts,subunits\n"  # an extrapolated value is one at Topt


@pytest.mark.parametrize("dialect", ["gecko1", "gecko3", "light", "ecmpy"])
def test_a_table_gives_the_model_that_was_built_with_its_kcats(dialect, tmp_path, saved):
    built = read(toy(dialect, [2, 62 / 23, 0.5, 1]), tmp_path)
    text = HEAD.replace("\n", ",kDa\n") + (  # of these models, only ECMpy's has no masses
        "GLY,62,yes,subunits,1,50\nRESP,8.5,yes,complexes,1,190\nX,1,yes,subunits,1,\n"
        "ATPM,1,yes,subunits,1,\n"
    )
    text += "GLY_num2,62,yes,subunits,1,80\n" * (dialect == "ecmpy")
    table = study_table(saved(text))
    network, account = with_turnover_numbers(read(toy(dialect), tmp_path), table, {}, 1.0)
    np.testing.assert_allclose(network.demand.toarray(), built.demand.toarray())
    assert account.rows["outcome"][:4].tolist() == ["used", "used", "unmatched", "no enzyme"]


def test_isozymes_complexes_and_outliers(tmp_path, saved):
    network = read(toy("gecko3"), tmp_path)
    rows = "GLY,1e9,yes,subunits,\nGLY_EXP_2,40,yes,complexes,4\n"
    changed, account = with_turnover_numbers(network, study_table(saved(HEAD + rows)), {}, 1.0)
    grams = changed.demand.sum(axis=0)[[network.column(f"GLY_EXP_{k}") for k in (1, 2)]]
    assert grams == pytest.approx([50 / 3600 / 1e5, 4 * 80 / 3600 / 40])
    assert account.ids("clipped") == ["GLY"]
    with pytest.raises(EtcflowError, match="column 'subunits'"):
        with_turnover_numbers(network, study_table(saved(HEAD + "GLY,1,yes,complexes,\n")), {}, 1.0)


@pytest.mark.parametrize("shared", [False, True])
def test_the_pools_saturation_does_not_loosen_a_cap(tmp_path, saved, shared):
    """A cap of 1 mg of P1 at a kapp,max of 20 /s allows 20 × 3600 × 0.001 / 50 mmol/h."""
    model = toy("gecko3")
    find(model, "usage_prot_P1")["lower_bound"] = -1
    if shared:
        find(model, "FERM_EXP_1")["metabolites"]["prot_P1"] = -0.1
    before = read(model, tmp_path)
    table = study_table(saved(HEAD + "GLY,20,yes,subunits,\n"))
    after, account = with_turnover_numbers(before, table, {}, 0.5)
    capped, free, other = map(after.column, ("GLY_EXP_1", "GLY_EXP_2", "FERM_EXP_1"))
    assert after.caps[0] / after.demand[0, capped] == pytest.approx(20 * 3600 * 0.001 / 50)
    assert after.demand[0, other] / after.caps[0] == pytest.approx(0.1 * shared)
    assert after.demand[0, capped] == pytest.approx((1 if shared else 0.5) * 50 / 3600 / 20)
    assert after.demand[1, free] == pytest.approx(0.5 * 80 / 3600 / 20)
    assert account.charged_in_full == ["P1"] * shared
