import gc
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
if (SHARED / "data").is_dir():
    os.environ.setdefault("ETCFLOW_DATA", str(SHARED / "data"))
# The tests' hundreds of small models would stay in the user's own cache for good.
os.environ.setdefault("ETCFLOW_CACHE", str(ROOT / ".pytest_cache" / "etcflow"))
# With every library loaded, the default threshold spends a twentieth of the time in collections.
gc.set_threshold(50_000)


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """Compile the kernel before pytest-xdist starts its workers, which would each do so."""
    if session.config.getoption("numprocesses", None):
        import catalog
        from etcmodel import Evaluator

        Evaluator(catalog.load_study("demo"))


@pytest.fixture(scope="session")
def shared_dir():
    if not SHARED.is_dir():
        pytest.skip("the reference answers are not in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def data_dir():
    if "ETCFLOW_DATA" not in os.environ:
        pytest.skip("the public data is absent: set ETCFLOW_DATA to its folder")
    return Path(os.environ["ETCFLOW_DATA"])


@pytest.fixture(scope="session")
def demo():
    import catalog

    return catalog.load_study("demo")


@pytest.fixture(scope="session")
def yeast(data_dir):
    import catalog

    return catalog.load_study("yeast")
