"""Back ends by name: "highs", "gurobi" or "pyomo:NAME". Optional ones are imported on first use."""

from importlib.util import find_spec

from solvers.backend import Backend, Tuning
from solvers.errors import EtcflowError, unknown
from solvers.highs import Highs
from solvers.program import LinearProgram

USUAL = ("highs", "gurobi", "pyomo:glpk", "pyomo:cbc")


def _split(name: str) -> tuple[str, str]:
    family, _, solver = name.partition(":")
    if name not in ("highs", "gurobi") and not (family == "pyomo" and solver):
        raise EtcflowError(unknown("solver", name, ["highs", "gurobi", "pyomo:NAME"]))
    package = {"highs": "highspy", "gurobi": "gurobipy", "pyomo": "pyomo"}[family]
    if find_spec(package) is None:
        raise EtcflowError(
            f"the solver {name!r} needs the package {package}, which is not installed: "
            f"run pip install {package}, or use --solver highs"
        )
    return family, solver


def make_backend(name: str, tuning: Tuning) -> Backend:
    family, solver = _split(name)
    if family == "gurobi":
        from solvers.gurobi import Gurobi

        return Gurobi(tuning)
    if family == "pyomo":
        from solvers.pyomo import Pyomo

        return Pyomo(tuning, solver)
    return Highs(tuning)


def require_backend(name: str, rows: int = 1, columns: int = 1, quadratic: bool = False) -> None:
    """Raise one clear error now if the solver is missing, or may not solve so large a program."""
    make_backend(name, Tuning()).require(rows, columns, quadratic)


def obstacle(name: str, rows: int = 1, columns: int = 1, quadratic: bool = False) -> str | None:
    """The message that `require_backend` would raise."""
    try:
        require_backend(name, rows, columns, quadratic)
    except EtcflowError as error:
        return str(error)
    return None


def second_opinion(name: str, program: LinearProgram) -> str | None:
    """Another back end that is installed and can take the program."""
    size = (*program.matrix.shape, program.curvature is not None)
    return next((other for other in USUAL if other != name and not obstacle(other, *size)), None)
