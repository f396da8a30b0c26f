import pytest

from etcmodel.turnover.rules import isozymes
from solvers.errors import EtcflowError


def test_rules_become_isozymes():
    assert isozymes("(b OR a) and c or d") == (("b", "c"), ("a", "c"), ("d",))
    assert isozymes("a or s0001") == (("a",), ()) and isozymes(" ") == ()
    for rule in ("(a or b", "a) or b", " and ".join(f"(a{i} or b{i})" for i in range(40))):
        with pytest.raises(EtcflowError, match="gene rule"):
            isozymes(rule)
