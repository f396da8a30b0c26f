import pytest

from etcmodel.inference.choice import DEFAULT_METHOD, METHODS, make_method, method_options
from etcmodel.inference.toy import Toy
from solvers.errors import EtcflowError


def test_defaults_are_the_papers():
    assert method_options("smc-abc", children=None) == {"population": 100, "children": 128}
    assert list(method_options("crowding-de").values()) == [128, 64, 0.5, 0.99]
    assert (METHODS["smc-abc"].generations, METHODS["crowding-de"].generations) == (500, 1000)
    assert METHODS[DEFAULT_METHOD].posterior


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("newton", {}, "unknown method 'newton': choose from gauss-newton"),
        ("gauss-newton", {"children": 4}, "no option children .* takes population"),
        ("adaptive-de", {"crossover": 0.5}, "no option crossover"),
        ("crowding-de", {"population": 3}, "from 4 to 10,000, not 3"),
        ("smc-abc", {"children": 2.5}, "whole number"),
        ("smc-abc", {"population": 10**9}, "whole number"),
        ("crowding-de", {"crossover": 1.5}, "at most 1, not 1.5"),
        ("crowding-de", {"scale_factor": float("nan")}, "above 0"),
        ("crowding-de", {"seed": -1}, "seed must be"),
    ],
)
def test_bad_options_are_named(name, options, message):
    with pytest.raises(EtcflowError, match=message):
        make_method(name, Toy(), **{"seed": 0, **options})
