"""Growth of model files as they are, and after COBRApy or ReFramed has loaded and saved them."""

import argparse
import contextlib
import io
import logging
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import cobra.io
import reframed

from benchmarks.reading import COBRAPY
from catalog.sources import fetch, registry
from etcmodel.network.readers import read_model
from solvers.errors import EtcflowError

SAVERS = {
    "json": cobra.io.save_json_model,
    "yml": cobra.io.save_yaml_model,
    "xml": cobra.io.write_sbml_model,
    "mat": cobra.io.save_matlab_model,
}


def quietly(action: Callable[..., Any], *arguments: Any) -> Any:
    """The action's result, or None if the other tool fails, which each does in its own ways."""
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        try:
            return action(*arguments) or True
        except Exception:
            return None


def saved_again(path: Path, folder: Path, forms: list[str]) -> Iterator[tuple[str, Path | None]]:
    """Each tool's copy of a model. Those that `folder` already has are not written again."""

    def copy(name: str, load: Callable[[], Any], save: Callable[[Any, str], None]) -> Path | None:
        target = folder / f"{path.name}.{name}"
        if not target.exists() and not (load() and quietly(save, load(), str(target))):
            target.unlink(missing_ok=True)
        return target if target.exists() else None

    load = cache(partial(quietly, COBRAPY[path.suffix], str(path)))
    for form in forms:
        yield f"COBRApy {form}", copy(f"cobrapy.{form}", load, SAVERS[form])
    # ReFramed reads SBML alone, so it gets the other formats from COBRApy.
    sbml = path if path.suffix == ".xml" else copy("cobrapy.xml", load, SAVERS["xml"])
    load = cache(partial(quietly, reframed.load_cbmodel, str(sbml)))
    yield "ReFramed xml", copy("reframed.xml", load, reframed.save_cbmodel)


def outcome(path: Path | None) -> str:
    if path is None:
        return "the tool fails"
    try:
        return f"{read_model(path).max_growth():.6f}"
    except EtcflowError as error:
        return f"refused: {str(error).removeprefix(f'{path}: ')}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="default: the public models")
    parser.add_argument("--forms", nargs="+", choices=SAVERS, default=list(SAVERS))
    parser.add_argument("--keep", type=Path, help="a folder for the copies")
    options = parser.parse_args()
    logging.disable()
    cobra.Configuration().solver = "glpk"
    print("| File | Saved by | Growth (1/h) |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for path in options.files or [fetch("models", file) for file in registry("models")]:
            print(f"| `{path.name}` | as it is | {outcome(path)} |", flush=True)
            for tool, copy in saved_again(path, options.keep or Path(scratch), options.forms):
                print(f"| | {tool} | {outcome(copy)} |", flush=True)


if __name__ == "__main__":
    main()
