"""Keeping what the solver failed on, so that the failure can be reproduced."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from catalog.storage.files import write_table, write_text, writing
from etcmodel.evaluation.evaluator import ParticleBatch
from etcmodel.evaluation.outcomes import Failure
from solvers.export import lp_text
from solvers.program import Floats

FOLDER = "failures"


def clear_failures(run: Path) -> None:
    """Delete what `save_failures` wrote, and nothing that has been put beside it."""
    with writing(run / FOLDER):
        for reasons in (run / FOLDER).glob("particle-*/reasons.txt"):
            programs = re.findall(r"\(([\w.+-]+\.lp)\)$", reasons.read_text("utf-8"), re.M)
            for name in (*programs, "particle.parquet", reasons.name):
                reasons.with_name(name).unlink(missing_ok=True)
            with suppress(OSError):  # only an empty one goes
                reasons.parent.rmdir()


def save_suspects(run: Path, generation: int, chunk: ParticleBatch, names: Sequence[str]) -> Path:
    """The particles that were being evaluated each time that a worker was lost."""
    path = run / FOLDER / f"generation-{generation}.parquet"
    write_table(path, pd.DataFrame(chunk.particles, columns=list(names)))
    return path


def save_failures(
    run: Path, failures: Sequence[Failure], particles: Floats, names: Sequence[str], first_id: int
) -> None:
    """For each failed particle: its parameters, its reasons, and each program that failed."""
    for row in sorted({failure.particle for failure in failures}):
        folder = run / FOLDER / f"particle-{first_id + row}"
        write_table(
            folder / "particle.parquet", pd.DataFrame(particles[[row]], columns=list(names))
        )
        reasons = []
        for number, failure in enumerate((f for f in failures if f.particle == row), 1):
            reasons.append(f"{failure.dataset} at {failure.celsius:g} °C: {failure.reason}")
            if failure.program is not None:
                dataset = re.sub(r"\W", "_", failure.dataset)[:50]
                name = f"{number}-{dataset}-{failure.celsius:g}C.lp"
                write_text(folder / name, lp_text(failure.program))
                reasons[-1] += f" ({name})"
        write_text(folder / "reasons.txt", "\n".join(reasons) + "\n")
