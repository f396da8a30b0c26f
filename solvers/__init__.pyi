from .backend import Tuning as Tuning
from .errors import EtcflowError as EtcflowError
from .program import LinearProgram as LinearProgram
from .program import Solution as Solution
from .program import SolverFailure as SolverFailure
from .program import Verdict as Verdict
from .solver import Solver as Solver
