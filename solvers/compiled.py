"""Decorators for the functions that Numba compiles, once an installation.

Numba takes half a second to import, so import a module that uses these only where it is called.
"""

import hashlib
import inspect
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event
from numba.extending import register_jitable

from solvers.program import Floats

logger = logging.getLogger(__name__)
Function = TypeVar("Function", bound=Callable[..., Any])

# No flag here assumes that values are finite, since bounds are often infinite and NaN has to fail
# the checks. Nor may sums be reordered: most are too short to gain from vector instructions.
OPTIONS: dict[str, Any] = {"fastmath": {"contract", "nsz"}, "error_model": "numpy"}
_entry_points: set[object] = set()


def subroutine(function: Function) -> Function:
    """For a function that only compiled code calls. It cannot allocate arrays, and in return it
    counts no references to them."""
    return cast(Function, register_jitable(_nrt=False, **OPTIONS)(function))


@register_jitable(_nrt=False, fastmath={"contract", "nsz", "reassoc"})
def dot(one: Floats, other: Floats) -> float:
    """A long sum of products, in the order that suits the processor's vector instructions."""
    total = 0.0
    for i in range(len(one)):
        total += one[i] * other[i]
    return total


def compiled(*sources: str) -> Callable[[Function], Function]:
    """For a function that Python calls. `sources` are patterns for the files beside its own that
    hold subroutines or constants which it uses."""

    def decorate(function: Function) -> Function:
        # Numba notices changes only in the function's own file. It names the cache after the
        # function, so a checksum in that name covers the other files.
        folder = Path(inspect.getfile(function)).parent
        files = [Path(__file__), *(f for pattern in sources for f in sorted(folder.glob(pattern)))]
        checksum = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
        function.__qualname__ += "_" + checksum[:12]
        try:
            dispatcher = njit(cache=True, **OPTIONS)(function)
        except RuntimeError:  # Neither the package's folder nor the user's cache is writable.
            dispatcher = njit(**OPTIONS)(function)
        _entry_points.add(dispatcher)
        return cast(Function, dispatcher)

    return decorate


@cache
def _announce() -> None:
    logger.warning("Compiling the solver. This happens once, and takes up to half a minute.")


class _CompileNotice(event.Listener):
    """Numba sends this event only if its cache does not have the function."""

    def on_start(self, compiling: event.Event) -> None:
        if compiling.data["dispatcher"] in _entry_points:
            _announce()

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
