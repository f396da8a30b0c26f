import pytest

from etcmodel.checks import check_study
from tests.study_files import small_study

TABLE = "temperature,growth,glucose uptake,ethanol\n30,0.3,9,12\n35,{}\n"


@pytest.mark.parametrize("uptake", ["predicted", "imposed"])
@pytest.mark.parametrize(
    "row, message",
    [
        ("0.3,1.2,", "uptake of 1.2 mmol/gDW/h of glucose cannot give growth of 0.3"),
        ("0.2,5,40", "brings 30 mmol of carbon, but growth and products hold"),
    ],
)
def test_an_impossible_yield_is_one_message_with_its_row(tmp_path, uptake, row, message):
    keys = f'cultures = true\nuptake = "{uptake}"'
    (finding,) = check_study(small_study(tmp_path, "", keys, TABLE.format(row)))
    assert finding.error and "row 3" in finding.place and message in finding.message


def test_a_yield_that_noise_explains_is_allowed(tmp_path):
    study = small_study(tmp_path, "", "cultures = true", TABLE.format("0.3,3,"))
    assert not any(finding.error for finding in check_study(study))
