"""Who is working in a folder, and what its finished outputs were made from."""

import fcntl
import json
import os
import socket
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from catalog.storage.files import checksum, remove_partial, write_text, writing
from catalog.storage.ownership import (
    FIGURES,
    LEDGER,
    REPORT,
    WRITTEN,
    mark,
    marked,
    require_own,
    unmark_missing,
)
from catalog.version import VERSION
from solvers.errors import EtcflowError

PATIENCE_SECONDS = 1.0  # a killed process's forks hold its locks for a moment more

_held: set[Path] = set()  # a fork inherits both this and the locks themselves
_begun: dict[Path, Sequence[Path]] = {}  # the outputs of the job that holds each lock


@dataclass(frozen=True)
class Entry:
    """One job's lock and receipt. The system frees the lock when its holder dies."""

    folder: Path
    name: str  # the kind of job, and after a hyphen whatever tells it from others of its kind

    @property
    def _lock(self) -> Path:
        return self.folder / LEDGER / f"{self.name.replace('-', '.')}.lock"

    @property
    def _receipt(self) -> Path:
        return self.folder / LEDGER / f"{self.name}.json"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other processes out. A job that saves nothing leaves no folder behind."""
        if self._lock in _held:
            yield
            return
        made = [folder for folder in self._lock.parents if not folder.exists()]
        with writing(self.folder):
            self._lock.parent.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(self._lock, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            self._acquire(descriptor)
            _held.add(self._lock)
            yield
        finally:
            unmark_missing(self.folder, _begun.pop(self._lock, ()))
            if self._lock in _held and self.folder in made:
                self._remove_if_empty(made)
            _held.discard(self._lock)
            os.close(descriptor)

    def _acquire(self, descriptor: int) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        with writing(self._lock):
            # A file with no name left was removed, with its empty folder, by its last holder.
            while not (_try_lock(descriptor) and os.fstat(descriptor).st_nlink):
                if time.monotonic() > deadline:
                    holder = os.pread(descriptor, 200, 0).decode(errors="replace").strip()
                    raise EtcflowError(
                        f"{self.folder} is in use by {holder or 'another process'}: "
                        "wait for it, stop it, or choose another --run-dir"
                    )
                time.sleep(0.05)
            os.pwrite(
                descriptor,
                f"process {os.getpid()} on {socket.gethostname()}".ljust(200).encode(),
                0,
            )

    def _remove_if_empty(self, made: Sequence[Path]) -> None:
        with suppress(OSError):  # only an empty one goes
            (self.folder / WRITTEN).rmdir()
        if [*self.folder.iterdir(), *self._lock.parent.iterdir()] == [
            self._lock.parent,
            self._lock,
        ]:
            self._lock.unlink()
            with suppress(OSError):  # another job has put something in a parent
                for folder in made:
                    folder.rmdir()

    def busy(self) -> bool:
        """Whether another process holds the lock."""
        if self._lock in _held or not self._lock.exists():
            return False
        with open(self._lock, "r+b") as file:
            return not _try_lock(file.fileno())

    def is_current(self, origin: Mapping[str, object], outputs: Sequence[Path]) -> bool:
        """Whether this version finished the job from this origin, and its files are intact."""
        if not all(path.exists() for path in (self._receipt, *self._with_figures(outputs))):
            return False
        return self._receipt.read_bytes() == self._describe(origin, outputs).encode()

    def edited(self, outputs: Sequence[Path]) -> list[Path]:
        """The outputs that differ from what the job wrote when it last finished."""
        with suppress(OSError, ValueError, KeyError, TypeError):  # It has never finished.
            written = json.loads(self._receipt.read_bytes())["outputs"]
            return [p for p in outputs if p.exists() and written[p.name] != checksum(p)]
        return []

    def require_own(self, outputs: Sequence[Path]) -> None:
        """Refuse outputs that exist although this kind of job did not write them."""
        # A lock with the job's very name was left by version 0.1.0, or is a run's own. Either
        # job had checked the folder before it began.
        if not (self.folder / LEDGER / f"{self.name}.lock").exists():
            require_own(self.folder, self._kind, outputs)

    def begin(self, outputs: Sequence[Path]) -> None:
        self.require_own(outputs)
        _begun[self._lock] = outputs
        mark(self.folder, self._kind, outputs)
        with writing(self._receipt):
            self._receipt.unlink(missing_ok=True)
            for path in (self._receipt, *outputs):
                remove_partial(path.parent, path.name)

    def finish(self, origin: Mapping[str, object], outputs: Sequence[Path]) -> None:
        write_text(self._receipt, self._describe(origin, outputs))

    @property
    def _kind(self) -> str:
        return self.name.partition("-")[0]

    def _with_figures(self, outputs: Sequence[Path]) -> list[Path]:
        reported = self.folder / REPORT in outputs
        return [*outputs, *(marked(self.folder, FIGURES) if reported else ())]

    def _describe(self, origin: Mapping[str, object], outputs: Sequence[Path]) -> str:
        files = self._with_figures(outputs)
        written = {os.path.relpath(path, self.folder): checksum(path) for path in files}
        receipt = {"version": VERSION, "origin": origin, "outputs": written}
        return json.dumps(receipt, indent=1, sort_keys=True)


def was_made_from(path: Path, source: str, token: str) -> bool:
    """Whether a receipt shows that this version wrote the file, as it is, from that source."""
    for file in (path.parent / LEDGER).glob("*.json"):
        with suppress(OSError, ValueError, KeyError, TypeError):  # It is not this file's receipt.
            receipt = json.loads(file.read_bytes())
            stated = receipt["version"], receipt["origin"]["sources"][source]
            if stated == (VERSION, token) and receipt["outputs"][path.name] == checksum(path):
                return True
    return False


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
