"""The science of etcflow, usable from a notebook without Luigi."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from etcmodel.evaluation.evaluator import Evaluator
    from etcmodel.network.readers import read_model
    from etcmodel.study import Study

__all__ = ["Evaluator", "Study", "read_model"]
_MODULES = {"Evaluator": "evaluation.evaluator", "Study": "study", "read_model": "network.readers"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a worker loads only what it runs."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
