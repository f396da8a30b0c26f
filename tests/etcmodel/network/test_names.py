import pytest

from etcmodel.network.names import net_fluxes, origin, resolve
from solvers.errors import EtcflowError
from tests.model_files import load
from tests.model_toys import DIALECTS, read, toy


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("r_0226No12", ("r_0226", 1, False)),
        ("r_0018_REVNo1", ("r_0018", -1, False)),
        ("arm_r_0018_REV", ("r_0018", -1, True)),
        ("1001_REV_EXP_2", ("1001", -1, False)),
        ("PGI_bw", ("PGI", -1, False)),
        ("ALCD19_reverse_num1", ("ALCD19", -1, False)),
        ("PGI_GPRSPLIT_2_TG_reverse", ("PGI", -1, False)),
        ("armr_PGI_forward", ("PGI", 1, True)),
        ("NO3t7", ("NO3t7", 1, False)),
        ("No1", ("No1", 1, False)),
    ],
)
def test_origin(column, expected):
    assert origin(column) == expected


@pytest.mark.parametrize("dialect", DIALECTS)
def test_base_names_are_the_same_in_every_dialect(tmp_path, dialect):
    nets = net_fluxes(read(toy(dialect), tmp_path))
    assert set(nets) == {"EX_glc", "EX_o2", "EX_etoh", "ATPM", "BIOMASS", "GLY", "RESP", "FERM"}
    assert not any(column.startswith("arm_") for column in nets["GLY"])


def test_resolve(data_dir):
    network = load(data_dir, "ecYeast7_v1.0_batch.mat")
    secretion = {"r_1714": 1, "r_1714_REV": -1}
    assert resolve(network, "r_1714") == resolve(network, " net(r_1714)") == secretion
    assert resolve(network, "D-glucose exchange") == secretion
    assert resolve(network, "net(r_1714_REV)") == {"r_1714": -1, "r_1714_REV": 1}
    assert resolve(network, "r_1714_REV") == {"r_1714_REV": 1}
    assert resolve(network, "column(r_1714)") == {"r_1714": 1}
    assert resolve(network, "r_0018_REV") == {f"r_0018_REVNo{k}": 1 for k in (1, 2, 3)}
    for wrong in "r_1714No9", "net(R_1714)", "r_0018_REVNo":
        with pytest.raises(EtcflowError, match=r"unknown reaction .* did you mean"):
            resolve(network, wrong)
