"""What to try when an answer fails its checks.

Every attempt has a new back end of its own, so it depends on the program alone and changes no
option of the back end in use.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from solvers.backend import Backend, Tuning
from solvers.backends import make_backend, second_opinion
from solvers.errors import EtcflowError
from solvers.program import Basis, LinearProgram, Solution, Verdict
from solvers.proofs import fault
from solvers.scaling import Rescaled

STEPS = ("cold", "rescale", "algorithm", "backend")
GIVE = 1e-9  # above the rounding that hides a ray, and far below the checks' tolerance
Answer = TypeVar("Answer")


def answer(solve: Callable[[], Answer]) -> Answer | Solution:
    """A back end's answer. A library that raises has reached no verdict."""
    try:
        return solve()
    except EtcflowError:
        raise
    except Exception:
        return Solution(Verdict.UNKNOWN, np.empty(0))


@dataclass(frozen=True)
class Attempt:
    backend: str
    tuning: Tuning
    rescale: bool = False
    give: float = 0.0  # the share by which each row's bounds are widened

    def run(self, program: LinearProgram) -> tuple[Solution, Backend]:
        backend = make_backend(self.backend, self.tuning)
        if self.give:
            lower, upper = program.row_lower, program.row_upper
            lower, upper = lower - self.give * abs(lower), upper + self.give * abs(upper)
            program = replace(program, row_lower=lower, row_upper=upper)
        scaled = Rescaled(program) if self.rescale else None

        def solve() -> Solution:
            backend.load(scaled.program if scaled else program)
            return scaled.restore(backend.solve()) if scaled else backend.solve()

        return answer(solve), backend

    def solve(self, program: LinearProgram) -> Solution:
        return self.run(program)[0]


def ladder(program: LinearProgram, backend: str, tuning: Tuning) -> Iterator[tuple[str, Attempt]]:
    cold, rescale, algorithm, another = STEPS
    yield cold, Attempt(backend, tuning)
    yield rescale, Attempt(backend, replace(tuning, scaling=False, presolve=False), rescale=True)
    simplex = replace(tuning, algorithm="primal" if tuning.algorithm == "dual" else "dual")
    yield algorithm, Attempt(backend, simplex)
    # A program on the very edge of feasibility has neither a point within the usual tolerance nor
    # a ray that stands out from rounding. This tolerance is still well inside that of the checks.
    other = replace(simplex, tolerance=max(tuning.tolerance, 1e-8), scaling=True)
    yield algorithm, Attempt(backend, replace(other, presolve=not tuning.presolve))
    yield algorithm, Attempt(backend, replace(other, algorithm="barrier", presolve=True))
    # Nearer still, solvers call it infeasible at any tolerance. The answer is checked as it stands.
    yield algorithm, Attempt(backend, other, give=GIVE)
    if name := second_opinion(backend, program):
        yield another, Attempt(name, Tuning(seconds=tuning.seconds))


def recover(
    program: LinearProgram, backend: str, tuning: Tuning, counts: Counter[str]
) -> tuple[Solution | None, Basis | None]:
    """The first answer that passes the checks, and its basis. `counts` gains each step taken."""
    taken = None
    for step, attempt in ladder(program, backend, tuning):
        counts[f"recovery_{step}"] += step != taken
        taken = step
        solution, solved_by = attempt.run(program)
        if solution.verdict is Verdict.UNKNOWN and step == STEPS[0]:
            # Most such programs are infeasible, and the one that would prove it is easier.
            solution = Solution(Verdict.INFEASIBLE, np.empty(0))
        if not fault(program, solution, replace(attempt, give=0.0).solve):
            return solution, solved_by.basis() if solution.verdict is Verdict.OPTIMAL else None
    return None, None
