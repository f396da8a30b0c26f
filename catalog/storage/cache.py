"""Arrays that are slow to compute and safe to lose."""

import hashlib
import logging
import os
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from catalog.storage.files import replacing
from etcmodel.cache import Arrays
from solvers.errors import EtcflowError

logger = logging.getLogger(__name__)


def cache_folder() -> Path:
    if named := os.environ.get("ETCFLOW_CACHE"):
        return Path(named).absolute()
    # For a user with no home folder, platformdirs raises or, in older versions, leaves the "~".
    with suppress(RuntimeError):
        if (usual := user_cache_path("etcflow")).is_absolute():
            return usual
    return Path(_temporary_folder().name)


@cache
def _temporary_folder() -> tempfile.TemporaryDirectory:
    """A folder that is deleted when the process ends."""
    return tempfile.TemporaryDirectory(prefix="etcflow-")


@cache
def code_checksum() -> str:
    """Of all the code that can compute an entry, so that none outlives the code that made it."""
    digest = hashlib.sha256()
    for package in ("catalog", "etcmodel", "solvers"):
        for file in sorted(Path(str(files(package))).rglob("*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()


@dataclass(frozen=True)
class DiskCache:
    """A `Study.cache`. A key must cover all the inputs of its arrays; the code is covered here."""

    folder: Path = field(default_factory=cache_folder)

    def __call__(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        name = hashlib.sha256((code_checksum() + key).encode()).hexdigest()[:32]
        path = self.folder / f"{name}.npz"
        try:
            return _read(path)
        except Exception as error:  # absent or damaged, in any of zipfile's and NumPy's many ways
            logger.debug("computing %s: %r", path, error)
        arrays = compute()
        try:
            with replacing(path) as file:
                np.savez_compressed(file, _count=len(arrays), allow_pickle=False, **arrays)
        except EtcflowError as error:
            logger.warning("Going on without the cache: %s", error.__cause__)
        return arrays


def _read(path: Path) -> Arrays:
    with np.load(path, allow_pickle=False) as stored:  # zipfile checks each member's CRC
        arrays = dict(stored)
    if arrays.pop("_count") != len(arrays):  # no CRC covers the list of members
        raise zipfile.BadZipFile("an array is missing")
    return arrays
