"""Importing any package but `tasks` leaves the state that a process shares as it was."""

import ast
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("etcflow", "catalog", "etcmodel", "solvers")

COMPARE = """
import importlib, logging, multiprocessing, os, signal, sys, threading, warnings
import matplotlib, numpy, pandas, reframed.solvers

def state():
    loggers = {"": logging.root, **logging.root.manager.loggerDict}
    settings = {
        name: (each.level, each.handlers[:], each.filters[:], each.propagate, each.disabled)
        for name, each in loggers.items() if isinstance(each, logging.Logger)
    }
    return {
        "environment": dict(os.environ),
        "logging": {k: v for k, v in settings.items() if v != (0, [], [], True, False)},
        "hooks": (sys.excepthook, threading.excepthook, warnings.showwarning),
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "matplotlib": dict(dict.items(matplotlib.rcParams)),  # with the backend, left unresolved
        "reframed": (reframed.solvers.default_solver, dict(reframed.solvers.solvers)),
        "warnings": warnings.filters[:],
        "numpy": (numpy.geterr(), numpy.get_printoptions()),
        "processes": multiprocessing.get_start_method(allow_none=True),
        "threads": threading.active_count(),
        "paths": (os.getcwd(), sys.path[:]),
        "luigi": "luigi" in sys.modules,
    }

libraries, modules = (names.split() for names in sys.argv[1:])
for name in libraries:
    try:
        importlib.import_module(name)
    except ImportError:  # an extra that is not installed
        pass
before = state()
for name in modules:
    try:
        importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name not in ("gurobipy", "pyomo", "cobra", "arviz"):
            raise
    after = state()
    for part in before:
        if before[part] != after[part]:
            print(name, "changes", part)
    before = after
"""


def changes(libraries, modules):
    command = sys.executable, "-c", COMPARE, " ".join(libraries), " ".join(modules)
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def test_the_packages_change_nothing():
    assert changes([], PACKAGES) == ""


def test_no_module_changes_more_than_its_libraries_do():
    modules, libraries = [], set()
    for package in PACKAGES:
        folder = Path(find_spec(package).origin).parent
        for path in sorted(folder.rglob("*.py")):
            name = ".".join(path.relative_to(folder.parent).with_suffix("").parts)
            modules.append(name.removesuffix(".__init__"))
            for node in ast.parse(path.read_text()).body:
                if isinstance(node, ast.Import):
                    libraries |= {alias.name for alias in node.names}
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    libraries |= {node.module, *(f"{node.module}.{a.name}" for a in node.names)}
    libraries = [name for name in libraries if name.split(".")[0] not in (*PACKAGES, "luigi")]
    assert len(modules) > 100 and changes(sorted(libraries), modules) == ""


def test_a_change_would_be_seen():
    assert "tasks changes luigi" in changes([], ["tasks"])
