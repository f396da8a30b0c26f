"""Wall time, CPU time and peak memory of every task and Python entry point, as Markdown tables.

python -m benchmarks.interfaces
python -m benchmarks.interfaces tasks --studies yeast --rows Rescue --size population=128
python -m benchmarks.interfaces tasks --studies yeast --rows Analyse --run checkpoints/my-run
python -m benchmarks.interfaces growth --rows CompareRuns --factor 30
"""

import argparse
import math
import os
import re
import secrets
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.interfaces.case import Case
from benchmarks.interfaces.process import Cost
from benchmarks.interfaces.rows import GROWING, ON_EACH_STUDY, ONCE, Row
from catalog.sources import data_folder

TABLES = [*(title.lower() for title in ON_EACH_STUDY), "once", "growth"]
UNITS = "wall s / CPU s / MB"
FAILED = Cost(math.nan, math.nan, math.nan)


def cost(row: Row, case: Case) -> Cost:
    """One command's failure leaves the other rows to be timed."""
    try:
        command = case.filled(row.command)
        if row.repeated:
            case.measure(command)
        return case.measure(command, row.empty_cache)
    except RuntimeError as error:
        print(error, file=sys.stderr)
        return FAILED


def cell(spent: Cost) -> str:
    if spent is FAILED:
        return "failed"
    return f"{spent.seconds:.1f} / {spent.cpu_seconds:.1f} / {spent.megabytes:,.0f}"


def show(header: list[str], lines: Iterable[list[str]]) -> None:
    for number, cells in enumerate(lines):
        if not number:
            print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
        print(f"| {' | '.join(cells)} |", flush=True)


def across(row: Row, case: Case, studies: list[str]) -> list[str]:
    return [row.label] + [
        cell(cost(row, replace(case, base=study))) if study in (row.only or study).split() else ""
        for study in studies
    ]


def growth(row: Row, case: Case, factor: int) -> list[str]:
    size = getattr(case, row.axis)
    usual, large = cost(row, case), cost(row, replace(case, **{row.axis: factor * size}))
    ratios = f"{large.cpu_seconds / usual.cpu_seconds:.1f}, {large.megabytes / usual.megabytes:.1f}"
    return [row.label, f"{row.axis}: {size:,}", cell(usual), cell(large), ratios]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("tables", nargs="*", help=f"of {', '.join(TABLES)} (default: all)")
    parser.add_argument("--rows", default="", help="a pattern for their labels")
    parser.add_argument("--studies", default="demo,yeast,human", help="or ecoli, or tiled")
    parser.add_argument("--size", action="append", default=[], help="as population=128")
    parser.add_argument("--factor", type=int, default=10, help="by which the inputs grow")
    parser.add_argument("--run", type=Path, help="analyse copies of this run")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: new")
    parser.add_argument("--keep", type=Path, help="a folder to keep and reuse the inputs in")
    options = parser.parse_args()
    if unknown := set(options.tables) - set(TABLES):
        parser.error(f"there is no table {unknown.pop()}")
    sizes: dict[str, Any] = {k: int(v) for k, v in (size.split("=") for size in options.size)}
    studies = options.studies.split(",")

    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(options.keep or temporary).resolve()
        scratch.mkdir(parents=True, exist_ok=True)
        os.environ.update(ETCFLOW_CACHE=str(scratch / "cache"), ETCFLOW_DATA=str(data_folder()))
        usual = Case(scratch, options.seed, given_run=options.run and options.run.resolve())
        print(f"Seed {options.seed}", file=sys.stderr)

        def chosen(table: str, rows: list[Row]) -> list[tuple[Row, Case]]:
            return [
                (row, replace(usual, **{**row.sizes, **sizes}))
                for row in rows
                if table in (options.tables or TABLES) and re.search(options.rows, row.label)
            ]

        for title, rows in ON_EACH_STUDY.items():
            lines = (across(*pair, studies) for pair in chosen(title.lower(), rows))
            show([f"{title} ({UNITS})", *studies], lines)
        lines = ([row.label, cell(cost(row, case))] for row, case in chosen("once", ONCE))
        show(["Command", UNITS], lines)
        header = ["Command", "What grows", f"Usual ({UNITS})", f"{options.factor} times"]
        lines = (growth(*pair, options.factor) for pair in chosen("growth", GROWING))
        show([*header, "Growth of CPU, memory"], lines)


if __name__ == "__main__":
    main()
