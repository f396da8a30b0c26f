"""CPU time to read each public model file, beside COBRApy. Imports are not counted."""

import argparse
import contextlib
import io
import logging
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import cobra.io

from catalog.sources import fetch, registry
from etcmodel.network.readers import read_model

COBRAPY = {
    ".mat": cobra.io.load_matlab_model,
    ".xml": cobra.io.read_sbml_model,
    ".yml": cobra.io.load_yaml_model,
    ".json": cobra.io.load_json_model,
}


def seconds(read: Callable[[str], object], path: Path) -> float:
    start = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        read(str(path))
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="default: the public models")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    logging.disable()
    cobra.Configuration().solver = "glpk"
    print("| File | etcflow (s) | COBRApy (s) | Ratio |\n|---|---|---|---|")
    for path in options.files or [fetch("models", file) for file in registry("models")]:
        ours = min(seconds(read_model, path) for _ in range(options.repeats))
        try:
            peer = min(seconds(COBRAPY[path.suffix], path) for _ in range(options.repeats))
            compared = f"{peer:.2f} | {peer / ours:.1f}"
        except Exception:  # it fails in a different way on each
            compared = "fails | "
        print(f"| `{path.name}` | {ours:.2f} | {compared} |", flush=True)


if __name__ == "__main__":
    main()
