"""Saving a search's generations in a run's folder, and bringing a search back to what is there."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from catalog.runs import failures
from catalog.runs.checkpoints import survey
from catalog.runs.fitted_study import fitted_study
from catalog.runs.folder import check_folder
from catalog.runs.inputs import read_lineage, write_inputs
from catalog.runs.manifest import INPUTS, TOY, Manifest, RunSettings, library_versions
from catalog.runs.study_record import StudyRecord
from catalog.runs.writer import Writer
from catalog.storage.files import remove_partial
from catalog.storage.ownership import MANIFEST
from catalog.study.loader import load_study
from catalog.version import VERSION
from etcmodel.evaluation.executors import Abandoned
from etcmodel.inference.search import Generation, Recorder, Search, TooManyFailures
from etcmodel.study import Study
from solvers.errors import EtcflowError


class RunRecorder(Recorder):
    """The run in `folder`, which is new or has these settings. The caller holds the run's lock.

    Search on `study`, which is None for the toy problem. Nothing is written before `begin`.
    A new run that is `part_of` another takes the study as that one has it.
    """

    def __init__(
        self,
        folder: Path,
        settings: RunSettings,
        notify: Callable[[str], None],
        part_of: Path | None = None,
    ) -> None:
        self.folder, self._notify = folder, notify
        self.resuming = check_folder(folder, settings)
        self.study: Study | None = None
        self._notices: tuple[str, ...] = ()
        if self.resuming:
            manifest = Manifest.read(folder).with_study(settings.study)
            if settings.study == TOY:
                manifest = replace(manifest, read_by=VERSION, likelihood=None)
            else:
                fitted = fitted_study(folder, manifest)
                self.study, manifest, self._notices = fitted.study, fitted.manifest, fitted.notices
        elif part_of:
            whole = fitted_study(part_of, Manifest.read(part_of))
            self.study = settings.narrow(whole.study)
            manifest = replace(whole.manifest, settings=settings, warnings=whole.notices)
            manifest = replace(manifest, versions=library_versions(), earlier_versions=[])
        else:
            self.study, manifest = _new_run(settings)
        self._manifest = manifest

    def warn(self, *warnings: str) -> None:
        """Tell the user, and keep the words with the run. Call it before `begin`."""
        self._notices += warnings
        self._manifest = replace(self._manifest, warnings=(*self._manifest.warnings, *warnings))

    def begin(self, search: Search) -> None:
        self._writer = Writer(self.folder, self._notify)
        for notice in self._notices:
            self._notify(notice)
        remove_partial(self.folder, MANIFEST)
        remove_partial(self.folder / INPUTS)
        if not self.resuming:  # it shows whose the other files are
            self._manifest.write(self.folder)
        # The inputs keep their values and are read in any format. So a run that is killed here
        # has lost nothing, and it moves to the newest format in the one step after.
        write_inputs(self.folder, self.study or search.target)
        if self.resuming:
            self._manifest.write(self.folder)
        self._versions_noted = not self.resuming
        self._restore(search)

    @property
    def furthest(self) -> int:
        """The last generation that the run ever saved, damaged or not."""
        return self._writer.furthest

    def is_current(self) -> bool:
        """False if another process has changed the checkpoints since this one last did."""
        found = survey(self.folder)
        return found.chain == self._writer.chain and not found.damaged

    @contextmanager
    def attempting(self, search: Search) -> Iterator[None]:
        number = search.generation + 1
        try:
            yield
        except Abandoned as error:
            names = search.target.prior.names
            path = failures.save_suspects(self.folder, number, error.item, names)
            raise EtcflowError(
                f"stopped in generation {number}: {error}. Those particles are in {path}, and the "
                "earlier generations are saved"
            ) from error
        except TooManyFailures as error:
            self._save_failures(search, error.generation)
            raise EtcflowError(
                f"{error}. The programs are in {self.folder / failures.FOLDER}, and the earlier "
                "generations are saved. To go on regardless, repeat with a higher --max-failures"
            ) from error

    def save(self, search: Search, generation: Generation) -> None:
        if not self._versions_noted:
            self._manifest, notice = self._manifest.continued(generation.number)
            if notice:
                self._notify(notice)
                self._manifest.write(self.folder)
            self._versions_noted = True
        self._save_failures(search, generation)
        self._writer.save(generation)
        if self._writer.chain[-1].last != generation.number:  # a gap has closed
            self._restore(search)

    def _save_failures(self, search: Search, generation: Generation) -> None:
        if found := generation.outcomes.failures:
            names, first = search.target.prior.names, int(generation.ids[0])
            failures.save_failures(self.folder, found, generation.particles, names, first)

    def _restore(self, search: Search) -> None:
        if self._writer.chain:
            lineage = read_lineage(self.folder)
            live = lineage.take(lineage.head.state["live"])
            search.restore(lineage.history, lineage.head.state, live.particles, live.r2)


def _new_run(settings: RunSettings) -> tuple[Study | None, Manifest]:
    if settings.study == TOY:
        return None, Manifest(settings, {}, (TOY,), library_versions())
    record, whole = StudyRecord.of(settings.study), load_study(settings.study)
    study = settings.prepare(whole)
    return study, Manifest(
        settings,
        whole.inputs,
        tuple(dataset.name for dataset in whole.datasets),
        library_versions(),
        study_file=record,
        blocks=study.space.record(),
        likelihood=study.likelihood.record(),
    )
