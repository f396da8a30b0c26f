"""Compiling once, on a small module of the test's own, since the kernel takes long."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ENVIRONMENT = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
CAPTURED = {"capture_output": True, "text": True, "check": True}
ENTRY = """
from callee import constant
from solvers.compiled import compiled

@compiled("callee.py")
def answer():
    return constant()
"""
CALLEE = """
from solvers.compiled import subroutine

@subroutine
def constant():
    return {}
"""


@pytest.fixture
def run(tmp_path):
    """Returns the answer in a new process, and whether that said that it was compiling."""
    (tmp_path / "entry.py").write_text(ENTRY)

    def run(constant, **variables):
        (tmp_path / "callee.py").write_text(CALLEE.format(constant))
        environment = {k: v for k, v in ENVIRONMENT.items() if k != "NUMBA_CACHE_DIR"} | variables
        command = [sys.executable, "-B", "-c", "import entry; print(entry.answer())"]
        done = subprocess.run(command, cwd=tmp_path, env=environment, **CAPTURED)
        return int(done.stdout), "Compiling" in done.stderr

    return run


def test_it_compiles_once_and_again_when_a_subroutine_changes(run):
    assert [run(1), run(1), run(2)] == [(1, True), (1, False), (2, True)]


def test_it_works_where_the_package_or_the_home_folder_cannot_be_written(run, tmp_path):
    # A file in a folder's place stops even the superuser.
    (blocked := tmp_path / "__pycache__").touch()
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert [run(1, **home), run(1, **home)] == [(1, True), (1, False)]
    assert run(1, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == (1, True)


def test_only_a_command_that_solves_imports_numba(tmp_path):
    def imports_numba(*options):
        command = [sys.executable, "-X", "importtime", "-m", "luigi", "--module", "tasks", *options]
        done = subprocess.run(command, cwd=tmp_path, env=ENVIRONMENT, **CAPTURED)
        return any(line.endswith(" numba") for line in done.stderr.splitlines())

    search = ["Search", "--local-scheduler", "--run-dir", "run", "--datasets", "aerobic"]
    search += ["--population", "4", "--generations", "1", "--processes", "1"]
    commands = (["Search", "--help"], search, search)
    assert [imports_numba(*command) for command in commands] == [False, True, False]
