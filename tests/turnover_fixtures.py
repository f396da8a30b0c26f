import pytest

from catalog.turnover import ecoli as published
from catalog.turnover.inputs import read_metabolism
from tests.model_toys import toy, write


@pytest.fixture(scope="session")
def ecoli(data_dir):
    return published.metabolism()


@pytest.fixture
def small(tmp_path):
    """GLY has the isozymes gP1 and gP2, RESP the complex gP3 + gP4, and FERM the enzyme gP5."""
    return read_metabolism(write(toy("gecko3"), tmp_path))


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save
