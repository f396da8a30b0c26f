"""Which files in a folder etcflow wrote, so that it never replaces or deletes any other.

Before a job first writes a file, it leaves a marker of the same name in `.etcflow/written/`.
A run is often copied without that hidden folder, so there a file's contents can stand in for it.
"""

import json
import math
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from catalog.storage.files import is_written_like_our_tables, write_text, writing
from solvers.errors import EtcflowError

LEDGER = ".etcflow"
WRITTEN = f"{LEDGER}/written"
MANIFEST, REPORT, FIGURES = "run.json", "report.html", "figures"


def _marker(folder: Path, path: Path) -> Path:
    return folder / WRITTEN / f"{os.path.relpath(path, folder)}.by"


def _wrote(folder: Path, kind: str, path: Path) -> bool:
    if (marker := _marker(folder, path)).exists():
        return marker.read_bytes() == kind.encode()
    # Version 0.1.0 left no markers, but the receipt of a finished job lists its files.
    for receipt in (folder / LEDGER).glob(f"{kind}-*.json"):
        with suppress(OSError, ValueError, KeyError, TypeError):
            if os.path.relpath(path, folder) in json.loads(receipt.read_bytes())["outputs"]:
                return True
    in_a_run = any((place / MANIFEST).exists() for place in (folder, folder.parent))
    if not in_a_run or path.is_symlink():
        return False
    # A file that came after the folder's first marker would have one if it were ours.
    since = [marker.stat().st_mtime for marker in (folder / WRITTEN).glob("*.by")]
    return path.stat().st_mtime <= min(since, default=math.inf) and _has_our_contents(folder, path)


def _has_our_contents(folder: Path, path: Path) -> bool:
    """A report names each figure's file in its caption, which vouches for both."""
    if path.suffix == ".parquet":
        return is_written_like_our_tables(path)
    page = ""
    with suppress(OSError):
        page = (folder / REPORT).read_text("utf-8", errors="replace")
    figures = re.findall(r"<code>(figures/[\w-]+\.svg)</code></figcaption>", page)
    return bool(figures) and os.path.relpath(path, folder) in (REPORT, *figures)


def require_own(folder: Path, kind: str, paths: Iterable[Path], option: str = "--run-dir") -> None:
    """Refuse to go on if writing these files would replace someone else's."""
    if found := [p for p in paths if os.path.lexists(p) and not _wrote(folder, kind, p)]:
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
