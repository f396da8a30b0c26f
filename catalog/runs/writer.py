"""Adding generations to a run's checkpoints. The caller holds the run's lock."""

from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from catalog.runs.checkpoints import FOLDER, Checkpoint, Survey, survey
from catalog.runs.segments import Segment
from catalog.storage.files import remove_partial, write_bytes, writing
from etcmodel.inference.search import Generation

SET_ASIDE = "set-aside"
MERGE_GENERATIONS = 25
MERGE_BYTES = 16_000_000


class Writer:
    """Saves each generation at once, in a file of its own, and merges those files now and then.

    Checkpoints beyond a damaged one are kept. If the recomputed generations end on the checksum
    that the next file starts from, they count again; if not, they are set aside too.
    """

    def __init__(self, run: Path, notify: Callable[[str], None]) -> None:
        self._run, self._notify = run, notify
        found = survey(run)
        files = [*found.chain, *found.later, *found.damaged]
        self.furthest = max((file.last for file in files), default=-1)  # the run ever got
        with writing(run / FOLDER):
            remove_partial(run / FOLDER)
            for file in found.covered:
                file.path.unlink()
        for file in found.damaged:
            self._set_aside(file)
            notify(f"{file.path} is damaged. It is now in {SET_ASIDE}/, and will be recomputed.")
        self.chain, self._later = found.chain, found.later
        if self._later and not found.damaged:
            gap = f"{found.generation + 1} to {self._later[0].first - 1}"
            notify(f"The checkpoints of generations {gap} are missing, and will be recomputed.")
        self._link = _header_link(self.chain)
        self._merge()

    def save(self, generation: Generation) -> None:
        segment = Segment.of(generation, self._link)
        rejoins = bool(self._later) and self._later[0].first == generation.number + 1
        if rejoins and Segment.read(self._later[0].path, ()).header.before != segment.header.after:
            # Before the gap closes, so that no kill can leave two different runs joined up.
            for file in reversed(self._later):
                self._set_aside(file)
            self._later = []
            self._notify(
                f"Generation {generation.number} came out differently this time, so the later "
                f"checkpoints no longer follow from it. They are now in {SET_ASIDE}/."
            )
        self.chain.append(self._write(segment, generation.finished))
        self._link = segment.header.after
        self._merge()
        if rejoins and self._later:
            while self._later and self._later[0].first == self.chain[-1].last + 1:
                self.chain.append(self._later.pop(0))
            self._link = _header_link(self.chain)
            self._merge()

    def _write(self, segment: Segment, final: bool) -> Checkpoint:
        data, history = segment.encode(), segment.header.history
        first, last = history[0]["generation"], history[-1]["generation"]
        file = Checkpoint.naming(self._run, first, last, final, data)
        write_bytes(file.path, data)
        return file

    def _merge(self) -> None:
        files = unmerged(self.chain)
        if len(files) < MERGE_GENERATIONS and sum(file.size for file in files) < MERGE_BYTES:
            return
        joined = Segment.joining([Segment.read(file.path) for file in files])
        self.chain[-len(files) :] = [self._write(joined, files[-1].final)]
        with writing(self._run / FOLDER):
            for file in files:
                file.path.unlink()

    def _set_aside(self, file: Checkpoint) -> None:
        folder = self._run / FOLDER / SET_ASIDE
        with writing(folder):
            folder.mkdir(exist_ok=True)
            file.path.replace(folder / file.path.name)


def unmerged(chain: list[Checkpoint]) -> list[Checkpoint]:
    """The small files at the end of a chain, which a later merge will replace."""
    newest = takewhile(lambda f: f.first == f.last and f.size < MERGE_BYTES, reversed(chain))
    return list(newest)[::-1]


def snapshot(run: Path) -> tuple[Survey, list[Path | bytes]]:
    """A run's checkpoints, and its chain with the files that a live run may merge away read in."""
    while True:
        found = survey(run)
        with suppress(FileNotFoundError):
            newest = {file: file.path.read_bytes() for file in unmerged(found.chain)}
            return found, [newest.get(file, file.path) for file in found.chain]


def _header_link(chain: list[Checkpoint]) -> str:
    return Segment.read(chain[-1].path, ()).header.after if chain else ""
