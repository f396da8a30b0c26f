"""Read model files: a format gives a `RawModel`, and its dialect makes that a `Network`."""

import gzip
import zlib
from importlib import import_module
from os import PathLike
from pathlib import Path

from etcmodel.network.network import Network
from etcmodel.network.readers.dialects import to_network
from etcmodel.network.readers.raw import MAX_BYTES, RawModel
from solvers.errors import EtcflowError

# Imported on use: their libraries are slow to load.
FORMATS = {
    ".mat": "mat",
    ".xml": "sbml",
    ".sbml": "sbml",
    ".yml": "cobra_yaml",
    ".yaml": "cobra_yaml",
    ".json": "cobra_json",
}


def read_model(
    path: str | PathLike[str], pool: str | None = None, growth: str | None = None
) -> Network:
    """Read an enzyme-constrained model from a MAT, SBML, YAML or JSON file, gzipped or not.

    `pool` names the protein pool's metabolite and `growth` the growth reaction, for a file that
    leaves either in doubt.
    """
    try:
        return to_network(read_raw(Path(path)), pool, growth)
    except EtcflowError as error:
        raise type(error)(f"{path}: {error}") from None


def read_raw(path: Path) -> RawModel:
    """The file's own matrix, enzyme rows and all."""
    name = path.name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix not in FORMATS:
        raise EtcflowError(
            f"expected a model file ending in {', '.join(FORMATS)} (with .gz if compressed)"
        )
    try:
        with gzip.open(path) if name.endswith(".gz") else path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise EtcflowError(f"cannot read the model file: {reason}") from None
    if len(content) > MAX_BYTES:
        raise EtcflowError(f"a model file may hold at most {MAX_BYTES >> 20} MB, uncompressed")
    if content.startswith(b"version https://git-lfs"):
        raise EtcflowError("this is a Git LFS pointer, not the model: run `git lfs pull`")
    return import_module(f"{__name__}.{FORMATS[suffix]}").parse(content)
