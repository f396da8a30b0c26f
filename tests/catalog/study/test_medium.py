import math

import pytest

from catalog.study.medium import parse_medium
from solvers.errors import EtcflowError


def test_a_last_nutrient_without_a_limit_is_no_footnote(tmp_path):
    (tmp_path / "medium.csv").write_text("nutrient,limit\nglucose,10\noxygen,\n")
    with pytest.raises(EtcflowError, match="'oxygen' has no limit"):
        parse_medium(str(tmp_path / "medium.csv"))


def test_media(tmp_path):
    expected = {"1,2-propanediol": 10.5, "oxygen": 0, "1808": 2, "EX_nh4": math.inf}
    assert parse_medium("1,2-propanediol=10.5, oxygen = 0,1808=2,EX_nh4") == expected
    assert parse_medium("glucose=10,2-oxoglutarate=5,1,2-propanediol") == {
        "glucose": 10,
        "2-oxoglutarate": 5,
        "1,2-propanediol": math.inf,
    }
    (tmp_path / "medium.csv").write_text("Nutrient;Uptake (mmol/gDW/h)\nglucose;10,5\n")
    assert parse_medium(str(tmp_path / "medium.csv")) == {"glucose": 10.5}
    for text in ("glucose=10,5", "glucose=10,5,oxygen=0", "glucose=lots"):
        with pytest.raises(EtcflowError, match="expected NAME=LIMIT"):
            parse_medium(text)
