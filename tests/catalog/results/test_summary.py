import json

from catalog.results.summary import describe_run
from tests.runs import search


def test_members_missing_from_a_finished_ensemble_are_counted(tmp_path):
    assert search(tmp_path, 600, method="gauss-newton", population=4, children=None)
    assert "left out" not in describe_run(tmp_path, 600)
    manifest = json.loads((tmp_path / "run.json").read_text())
    manifest["settings"]["options"]["population"] = 6
    (tmp_path / "run.json").write_text(json.dumps(manifest))
    assert "2 of 6 members were left out" in describe_run(tmp_path, 600)
