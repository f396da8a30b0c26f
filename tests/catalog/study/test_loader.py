import pytest

import catalog
from solvers.errors import EtcflowError
from tests.study_files import edit, small_study


@pytest.mark.parametrize(
    ("top", "dataset", "message"),
    [
        ("saturaton = 1", "", "saturaton: unknown key 'saturaton': did you mean 'saturation'"),
        ("", "heldout = [20]", r"datasets\.d\.heldout: .*did you mean 'held_out'"),
        ("maintenance = { base = 1, stp = 1 }", "", "unknown key 'stp': choose from reaction"),
        ('pool = "0.1"', "", "pool: should be a valid number, but is '0.1'"),
        ("pool = nan", "", "pool: should be a finite number"),
        ("medium = { glucose = -10 }", "", "medium.glucose: should be greater than or equal to 0"),
        ("medium = { glucose = nan }", "", "medium.glucose"),
        ("bounds = { NGAM = [nan, 1] }", "", "bounds.NGAM"),
        ("bounds = { NGAM = [2, 1] }", "", "lower bound of NGAM is above"),
        ("medium = { glucose = 1, EX_glc = 2 }", "", "are one exchange"),
        ("", "dilution = 0.1", 'need kind = "chemostat"'),
        ("pool = 0,1", "", r"not a TOML file.*line 3"),
    ],
)
def test_a_slip_in_the_study_file_is_named(tmp_path, top, dataset, message):
    with pytest.raises(EtcflowError, match=message):
        small_study(tmp_path, top, dataset)


def test_all_problems_come_at_once(tmp_path):
    edit(tmp_path, "prior.csv", "FBA1", "FBA9")
    top = 'medium = { glucos = 1 }\npanel = { x = "PDHH" }'
    with pytest.raises(EtcflowError) as error:
        small_study(tmp_path, top, 'knockouts = ["ZWF11"]', table="temperature,growth\n30,fast")
    lines = str(error.value).splitlines()
    wanted = ["row 7: unknown enzyme 'FBA9': did you mean 'FBA1'", "medium: unknown exchange"]
    wanted += ["datasets.d.knockouts: unknown", "d.csv, row 2", "panel.x: unknown reaction"]
    assert len(lines) == len(wanted)
    assert all(part in line for part, line in zip(wanted, lines, strict=True))


def test_kcats_from_a_turnover_table(tmp_path):
    (tmp_path / "k.csv").write_text("reaction,direction,kcat (1/s)\nGDH,forward,0.3\n")
    keys = 'turnover = { table = "k.csv", kind = "kcat", celsius = 32, counts = "subunits" }'
    own, slowed = (small_study(tmp_path, top) for top in ("", keys))
    before, after = (s.datasets[0].network.demand.sum(axis=0) for s in (own, slowed))
    column = own.datasets[0].network.column("GDH")
    assert after[column] / before[column] == pytest.approx(10, rel=0.05)
    assert slowed.inputs == catalog.study_inputs(tmp_path)
    assert "k.csv" in slowed.inputs
