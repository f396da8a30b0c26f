"""Arrays that are slow to compute and safe to lose."""

import hashlib
import logging
import os
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from etcmodel.study import Arrays

logger = logging.getLogger(__name__)


def cache_folder() -> Path:
    return Path(os.environ.get("ETCFLOW_CACHE") or user_cache_path("etcflow")).absolute()


@dataclass(frozen=True)
class DiskCache:
    """A `Study.cache`. The key must cover everything that the arrays depend on."""

    folder: Path = field(default_factory=cache_folder)

    def __call__(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        path = self.folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.npz"
        try:
            return _read(path)
        except Exception as error:  # absent or damaged, in any of zipfile's and NumPy's many ways
            logger.debug("computing %s: %r", path, error)
        arrays = compute()
        try:
            self._write(path, arrays)
        except OSError as error:
            logger.warning("cannot write to the cache %s: %s", self.folder, error.strerror)
        return arrays

    def _write(self, path: Path, arrays: Arrays) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            draft = Path(scratch, path.name)
            np.savez_compressed(draft, _count=len(arrays), allow_pickle=False, **arrays)
            draft.replace(path)


def _read(path: Path) -> Arrays:
    with np.load(path, allow_pickle=False) as stored:  # zipfile checks each member's CRC
        arrays = dict(stored)
    if arrays.pop("_count") != len(arrays):  # no CRC covers the list of members
        raise zipfile.BadZipFile("an array is missing")
    return arrays
