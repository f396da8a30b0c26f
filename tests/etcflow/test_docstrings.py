"""Every public name says what it takes and gives, and has an example that runs."""

import contextlib
import doctest
import inspect
import re
import shutil
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

import etcflow
from tests.processes import modules_after
from tests.study_files import DEMO

pytestmark = pytest.mark.filterwarnings("ignore::etcflow.EtcflowWarning")

METHODS = inspect.getmembers(etcflow.Fit, inspect.isfunction)
PUBLIC = {
    **{name: getattr(etcflow, name) for name in etcflow.__all__},
    **{f"Fit.{name}": method for name, method in METHODS if not name.startswith("_")},
}


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    """The names that the examples take for granted, in a folder with the demo's model."""
    with contextlib.chdir(tmp_path_factory.mktemp("examples")):
        shutil.copy(DEMO / "model.json", ".")
        fit = etcflow.fit("demo", population=20, run_dir="checkpoints/demo", processes=1)
        yield {"etcflow": etcflow, "pd": pd, "fit": fit, "study": fit.study}


@pytest.mark.parametrize("name", ["etcflow", *PUBLIC])
def test_the_example_runs(name, notebook):
    if name == "Fit.to_arviz":
        pytest.importorskip("arviz")
    text = inspect.getdoc(PUBLIC.get(name, etcflow))
    example = doctest.DocTestParser().get_doctest(text, notebook, name, None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("name", [k for k, v in PUBLIC.items() if inspect.isfunction(v)])
def test_parameters_and_result_are_described(name):
    parameters, _, result = inspect.getdoc(PUBLIC[name]).partition("Returns\n---")
    headings = re.findall(r"^\S.*", parameters.partition("Parameters\n---")[2], re.M)
    taken = set(inspect.signature(PUBLIC[name]).parameters) - {"self"}
    assert set(re.findall(r"\w+", " ".join(headings))) == taken and result


def test_importing_loads_no_slow_library_and_using_loads_no_luigi():
    assert not {"numpy", "pandas"} & modules_after("import etcflow")
    used = modules_after("from etcflow import *")
    assert "pandas" in used and not {"luigi", "tasks", "matplotlib", "cobra", "arviz"} & used


@pytest.mark.parametrize("package", ["etcflow", "tasks", "catalog", "etcmodel", "solvers"])
def test_type_checkers_may_read_each_package(package):
    assert Path(find_spec(package).origin).with_name("py.typed").exists()
