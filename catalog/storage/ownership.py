"""Which files in a folder etcflow wrote, so that it never replaces or deletes any other.

Before a job first writes a file, it leaves a marker of the same name in `.etcflow/written/`.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from catalog.storage.files import write_text, writing
from solvers.errors import EtcflowError

LEDGER = ".etcflow"
WRITTEN = f"{LEDGER}/written"


def _marker(folder: Path, path: Path) -> Path:
    return folder / WRITTEN / f"{os.path.relpath(path, folder)}.by"


def foreign(folder: Path, kind: str, paths: Iterable[Path]) -> list[Path]:
    """Those of the files that exist, although no job of this kind wrote them."""
    return [path for path in paths if os.path.lexists(path) and not _wrote(folder, kind, path)]


def _wrote(folder: Path, kind: str, path: Path) -> bool:
    if (marker := _marker(folder, path)).exists():
        return marker.read_bytes() == kind.encode()
    # Version 0.1.0 left no markers, but the receipt of a finished job lists its files.
    for receipt in (folder / LEDGER).glob(f"{kind}-*.json"):
        with suppress(OSError, ValueError, KeyError, TypeError):
            if os.path.relpath(path, folder) in json.loads(receipt.read_bytes())["outputs"]:
                return True
    return False


def require_own(folder: Path, kind: str, paths: Iterable[Path], option: str = "--run-dir") -> None:
    """Refuse to go on if writing these files would replace someone else's."""
    if found := foreign(folder, kind, paths):
        others = f" (nor {', '.join(path.name for path in found[1:])})" * (len(found) > 1)
        raise EtcflowError(
            f"{found[0]} exists, and {kind} did not write it{others}: move it and repeat the "
            f"command, or give another {option}"
        )


def mark(folder: Path, kind: str, paths: Iterable[Path]) -> None:
    """Record that these files are this kind of job's, which is about to write them."""
    for path in paths:
        if not (marker := _marker(folder, path)).exists():
            write_text(marker, kind)


def unmark_missing(folder: Path, paths: Iterable[Path]) -> None:
    """Give up the names of files that were deleted, or never came to be written."""
    with writing(folder / WRITTEN):
        for path in paths:
            if not path.exists():
                _marker(folder, path).unlink(missing_ok=True)


def marked(folder: Path, subfolder: str) -> list[Path]:
    """The files in a subfolder that etcflow wrote, whether or not they are still there."""
    markers = (folder / WRITTEN / subfolder).glob("*.by")
    return sorted(folder / subfolder / marker.stem for marker in markers)
