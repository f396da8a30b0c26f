import numpy as np
import pandas as pd
import pytest

from catalog.turnover import ecoli as published
from catalog.turnover.inputs import read_metabolism
from etcmodel.turnover.examples import FLUX, Examples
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


def synthetic(size=60):
    """The label follows the flux, `echo` follows it with gaps, and `noise` follows nothing."""
    rng = np.random.default_rng(0)
    flux = rng.normal(size=size)
    table = pd.DataFrame({FLUX: flux, "echo": flux + rng.normal(0, 0.3, size)})
    table = table.assign(noise=rng.normal(size=size), site_exposed=1.0 * (flux > 0))
    table.loc[::4, ["echo", "site_exposed"]] = np.nan
    about = {"direction": np.arange(size), "enzyme": np.arange(size) // 3}
    rows = table.assign(label=flux + rng.normal(0, 0.2, size), **about)
    return Examples.of("kappmax", rows, table.columns)
