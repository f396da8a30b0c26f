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

from catalog.files import checksum, remove_partial, write_text, writing
from solvers.errors import EtcflowError

LEDGER = ".etcflow"
PATIENCE_SECONDS = 1.0  # a killed process's forks hold its locks for a moment more

_held: set[Path] = set()  # a fork inherits both this and the locks themselves


@dataclass(frozen=True)
class Entry:
    """One job's lock and receipt. The system frees the lock when its holder dies."""

    folder: Path
    name: str

    @property
    def _lock(self) -> Path:
        return self.folder / LEDGER / f"{self.name}.lock"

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
        """Whether the job finished from this origin, and its outputs are as it left them."""
        if not all(path.exists() for path in (self._receipt, *outputs)):
            return False
        return self._receipt.read_bytes() == self._describe(origin, outputs).encode()

    def begin(self, outputs: Sequence[Path]) -> None:
        with writing(self._receipt):
            self._receipt.unlink(missing_ok=True)
            for path in (self._receipt, *outputs):
                remove_partial(path.parent, path.name)

    def finish(self, origin: Mapping[str, object], outputs: Sequence[Path]) -> None:
        write_text(self._receipt, self._describe(origin, outputs))

    def _describe(self, origin: Mapping[str, object], outputs: Sequence[Path]) -> str:
        written = {os.path.relpath(path, self.folder): checksum(path) for path in outputs}
        return json.dumps({"origin": origin, "outputs": written}, indent=1, sort_keys=True)


def foreign(folder: Path, kind: str, outputs: Sequence[Path]) -> list[Path]:
    """The outputs that exist although no job named `kind-…` has ever worked in the folder."""
    found = [path for path in outputs if path.exists()]
    return [] if found and any((folder / LEDGER).glob(f"{kind}-*.lock")) else found


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
