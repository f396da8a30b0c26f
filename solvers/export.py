"""A program as text in the LP format, which every solver reads."""

from collections.abc import Iterable

import numpy as np

from solvers.program import LinearProgram


def lp_text(program: LinearProgram) -> str:
    """Columns are x0, x1, ... and rows r0, r1, ..., in order, with every digit of every number.

    The format has no two-sided row that all solvers read, so one becomes r7 and r7_upper. A row
    with no bound is left out. Solvers' own writers round to 15 digits, which can hide a failure.
    """
    lines = ["Minimize", " cost:", *_terms(range(len(program.cost)), program.cost.tolist())]
    if program.curvature is not None:
        squares = enumerate(program.curvature.tolist())
        lines += ["  + [", *(f"  {value:+} x{j}^2" for j, value in squares if value), "  ] / 2"]
    lines.append("Subject To")
    matrix = program.matrix.tocsr()
    sides = zip(program.row_lower.tolist(), program.row_upper.tolist(), strict=True)
    for i, (lower, upper) in enumerate(sides):
        entries = slice(*matrix.indptr[i : i + 2])
        terms = _terms(matrix.indices[entries], matrix.data[entries].tolist()) or ["  0 x0"]
        if lower == upper:
            limits = [f"= {lower}"]
        else:
            limits = [f">= {lower}"] * (lower != -np.inf) + [f"<= {upper}"] * (upper != np.inf)
        for suffix, limit in zip(("", "_upper"), limits, strict=False):
            lines += [f" r{i}{suffix}:", *terms, f"  {limit}"]
    lines.append("Bounds")
    sides = zip(program.lower.tolist(), program.upper.tolist(), strict=True)
    lines += [f" {lower:+} <= x{j} <= {upper:+}" for j, (lower, upper) in enumerate(sides)]
    return "\n".join([*lines, "End", ""])


def _terms(columns: Iterable[int], values: list[float]) -> list[str]:
    """A line each, since some readers limit a line's length."""
    return [f"  {value:+} x{j}" for j, value in zip(columns, values, strict=True)]
