import json

import pytest

from etcmodel.network.readers import read_model
from solvers.errors import EtcflowError
from tests.model_toys import saved, toy


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"lower_bound": -10', '"lower_bound": "ten"', "'EX_glc' has 'ten' for 'lower_bound'"),
        ('"lower_bound": -10, ', "", "'EX_glc' has no value for 'lower_bound'"),
        ('{"glc": -1}', '{"glk": -1}', "'EX_glc': unknown metabolite 'glk': did you mean 'glc'"),
        ('{"glc": -1}', '{"glc": -1, "glc": 1}', "'glc' appears 2 times"),
        ('"id": "EX_o2", ', "", "entry 2 of 'reactions' has no id"),
    ],
)
def test_a_json_defect_is_named(tmp_path, old, new, message):
    text = json.dumps(toy("gecko1")).replace(old, new, 1)
    with pytest.raises(EtcflowError, match=message):
        read_model(saved(tmp_path, "m.json", text))
