"""Back ends by name."""

from solvers.backend import Backend, Tuning
from solvers.errors import EtcflowError, unknown
from solvers.highs import Highs


def make_backend(name: str, tuning: Tuning) -> Backend:
    if name == "highs":
        return Highs(tuning)
    raise EtcflowError(unknown("solver", name, ["highs"]))
