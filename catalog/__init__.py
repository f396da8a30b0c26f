"""What is on disk and where: studies, public data, users' tables and runs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from catalog.runs.run import open_run
    from catalog.study.loader import load_study
    from catalog.study.sources import study_inputs

__all__ = ["load_study", "open_run", "study_inputs"]
_MODULES = {"load_study": "study.loader", "open_run": "runs.run", "study_inputs": "study.sources"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` loads no numerical library."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
