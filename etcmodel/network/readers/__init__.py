"""Read model files: a format gives a `RawModel`, and its dialect makes that a `Network`."""

import gzip
import zlib
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from etcmodel.network.network import Network
from etcmodel.network.readers.constraints import with_constraints
from etcmodel.network.readers.dialects import to_network
from etcmodel.network.readers.limits import MAX_BYTES
from etcmodel.network.readers.objects import from_object
from etcmodel.network.readers.raw import RawModel
from etcmodel.network.readers.rounding import balanced
from etcmodel.network.readers.rules import with_sound_rules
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
    path: str | PathLike[str] | Any, pool: str | None = None, growth: str | None = None
) -> Network:
    """Read an enzyme-constrained model.

    Parameters
    ----------
    path
        A MAT, SBML, YAML or JSON file, gzipped or not; or a COBRApy or ReFramed model.
    pool, growth
        The protein pool's metabolite and the growth reaction, where the model leaves them in doubt.

    Returns
    -------
    Network
        Its `notes` say what had to be assumed. What cannot be kept raises an `EtcflowError`.

    Examples
    --------
    >>> network = etcflow.read_model("model.json")
    >>> len(network.enzymes), round(network.max_growth(), 1)
    (32, 0.4)
    """
    is_file = isinstance(path, str | PathLike)
    try:
        return balanced(to_network(read_raw(Path(path) if is_file else path), pool, growth))
    except EtcflowError as error:
        place = path if is_file else f"the {type(path).__name__} given as the model"
        raise type(error)(f"{place}: {error}") from None


def read_raw(source: Path | Any) -> RawModel:
    """The own matrix of a file or of a model in memory, enzyme rows and all."""
    if isinstance(source, Path):
        return read_content(*content_of(source))
    return with_constraints(with_sound_rules(from_object(source)))


def read_content(content: bytes, suffix: str) -> RawModel:
    """As `read_raw`, for what a file with this suffix holds."""
    raw = import_module(f"{__name__}.{FORMATS[suffix]}").parse(content)
    return with_constraints(with_sound_rules(raw))


def content_of(path: Path) -> tuple[bytes, str]:
    """A model file's bytes, uncompressed, and the suffix that tells their format."""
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
    return content, suffix
