"""Which checkpoints a run has. A file's name holds its generations and its checksum.

So whether a run is whole, and how far it has got, is known without parsing anything. The name is
FIRST-LAST.CHECKSUM.parquet, with the first digits of the file's own SHA-256. `.final` before the
checksum means that the method had nothing more to do.
"""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from catalog.storage.files import file_checksum, reading
from catalog.storage.ownership import MANIFEST
from solvers.errors import EtcflowError

FOLDER = "checkpoints"
CHECKSUM_DIGITS = 16
CHECKPOINT = re.compile(r"(\d+)-(\d+)(\.final)?\.([0-9a-f]+)\.parquet")


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    first: int
    last: int
    final: bool  # the method has nothing more to do
    checksum: str
    size: int

    @classmethod
    def naming(cls, run: Path, first: int, last: int, final: bool, data: bytes) -> "Checkpoint":
        checksum = hashlib.sha256(data).hexdigest()[:CHECKSUM_DIGITS]
        name = f"{first:06}-{last:06}{'.final' * final}.{checksum}.parquet"
        return cls(run / FOLDER / name, first, last, final, checksum, len(data))


@dataclass(frozen=True)
class Survey:
    chain: list[Checkpoint]  # sound, and unbroken from generation 0
    later: list[Checkpoint]  # sound, but beyond a gap
    covered: list[Checkpoint]  # left behind by a merge that was cut short
    damaged: list[Checkpoint]

    @property
    def generation(self) -> int:
        return self.chain[-1].last if self.chain else -1

    @property
    def ended(self) -> bool:
        """Whether the method itself stopped the run."""
        return bool(self.chain) and self.chain[-1].final

    @property
    def token(self) -> str:
        """A checksum of everything in the chain."""
        return hashlib.sha256("".join(file.checksum for file in self.chain).encode()).hexdigest()

    def reaches(self, generation: int) -> bool:
        return self.generation >= generation or self.ended

    def require_whole(self, run: Path) -> None:
        remedy = "repeat the run's command, which computes it again"
        if self.damaged:
            raise EtcflowError(f"the checkpoint {self.damaged[0].path} is damaged: {remedy}")
        if self.later or not self.chain:
            raise EtcflowError(
                f"{run} has no checkpoint for generation {self.generation + 1}: {remedy}"
            )


def survey(run: Path) -> Survey:
    while True:
        with reading(run), suppress(FileNotFoundError):  # a live run merged files as we looked
            return _survey(run)


def _survey(run: Path) -> Survey:
    found = Survey([], [], [], [])
    sound: list[Checkpoint] = []
    for path in (run / FOLDER).glob("*.parquet"):
        if (name := CHECKPOINT.fullmatch(path.name)) and path.is_file():
            size = path.stat().st_size
            first, last, final, checksum = name.groups()
            file = Checkpoint(path, int(first), int(last), bool(final), checksum, size)
            actual = file_checksum(path)[:CHECKSUM_DIGITS]
            (sound if actual == checksum else found.damaged).append(file)
    reached = -1
    for file in sorted(sound, key=lambda file: (file.first, -file.last)):
        if file.first <= reached:
            found.covered.append(file)
            continue
        linked = file.first == reached + 1 and not found.later
        (found.chain if linked else found.later).append(file)
        reached = file.last
    return found


def manifest_path(run: Path) -> Path:
    if not (run / MANIFEST).is_file():
        raise EtcflowError(f"{run} is not the folder of a run: it has no {MANIFEST}")
    return run / MANIFEST


def run_token(run: Path) -> str:
    """A checksum of everything that the run has evaluated."""
    manifest_path(run)
    found = survey(run)
    found.require_whole(run)
    return found.token
