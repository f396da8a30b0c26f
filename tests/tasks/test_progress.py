import pytest

from tests.runs import search


def test_a_log_ends_on_the_last_generation(tmp_path, capsys):
    assert search(tmp_path, 3)
    assert "3/3, best R²" in capsys.readouterr().err.splitlines()[-1]


def test_no_bar_precedes_an_error_in_the_first_generation(tmp_path, capsys):
    pytest.importorskip("distributed")
    assert not search(tmp_path, 1, study="demo", cluster="nonsense://")
    assert capsys.readouterr().err.startswith("error: ")
