"""The benchmarks take too long to run here, but a renamed function should not strand them."""

import ast
from pathlib import Path
from pkgutil import resolve_name

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ("solvers", "etcmodel", "catalog", "tasks", "etcflow")


@pytest.mark.parametrize("path", sorted(ROOT.glob("benchmarks/**/*.py")), ids=lambda p: p.stem)
def test_all_that_a_benchmark_imports_exists(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] in PACKAGES:
            for imported in node.names:
                resolve_name(f"{node.module}.{imported.name}")
