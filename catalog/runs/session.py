"""A search that saves every generation in a run's folder, and goes on from what is there."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import catalog
from catalog.files import remove_partial
from catalog.runs import failures
from catalog.runs.checkpoints import MANIFEST, survey
from catalog.runs.fitted_study import as_fitted
from catalog.runs.folder import check_folder
from catalog.runs.inputs import write_inputs
from catalog.runs.manifest import INPUTS, TOY, Manifest, RunSettings, library_versions
from catalog.runs.run import Run
from catalog.runs.writer import Writer
from etcmodel.evaluation.executors import Abandoned
from etcmodel.evaluation.outcomes import Target
from etcmodel.inference.choice import make_method
from etcmodel.inference.search import FailureWatch, Row, Search, TooManyFailures
from etcmodel.inference.toy import Toy
from etcmodel.study import Study
from solvers.errors import EtcflowError


class Session:
    """The caller holds the run's lock whenever it makes or advances one, and closes it."""

    def __init__(
        self,
        folder: Path,
        settings: RunSettings,
        notify: Callable[[str], None],
        max_failures: float,
        processes: int = 1,
        cluster: str | None = None,
    ) -> None:
        self.folder, self._max_failures = folder, max_failures
        self.row: Row | None = None  # of the newest generation
        resuming = check_folder(folder, settings)
        manifest = Manifest(settings, settings.inputs(), (TOY,), library_versions())
        with ExitStack() as stack:
            target: Target = Toy()
            if settings.study != TOY:
                study, manifest = _load_study(manifest, check=not resuming)
                study = as_fitted(folder, study) if resuming else study
                target = stack.enter_context(settings.evaluator(study, processes, cluster))
            method = make_method(settings.method, target, settings.seed, **settings.options)
            self._search, self._watch = Search(target, method), FailureWatch(max_failures)
            self._writer = Writer(folder, notify)
            self.furthest = self._writer.furthest
            warnings = manifest.warnings
            if resuming:
                manifest, notice = Manifest.read(folder).resumed(settings, self.generation + 1)
                warnings = (notice,) if notice else ()
            for warning in warnings:
                notify(warning)
            remove_partial(folder, MANIFEST)
            remove_partial(folder / INPUTS)
            manifest.write(folder)
            write_inputs(folder, target)
            self._restore()
            self.close = stack.pop_all().close

    @property
    def generation(self) -> int:
        """The last one saved."""
        return self._writer.chain[-1].last if self._writer.chain else -1

    @property
    def finished(self) -> bool:
        return self._search.finished

    @property
    def evaluations_left(self) -> int | None:
        """The method's guess, or None if it runs for as many generations as it is given."""
        method = self._search.method
        return method.evaluations_left(self.generation, (self.row or {}).get("particles", 0))

    def advance(self) -> None:
        names = self._search.target.prior.names
        try:
            generation = self._search.advance()
        except Abandoned as error:
            path = failures.save_suspects(self.folder, self.generation + 1, error.item, names)
            raise EtcflowError(
                f"stopped in generation {self.generation + 1}: {error}. Those particles are in "
                f"{path}, and the earlier generations are saved"
            ) from error
        if found := generation.outcomes.failures:
            failures.save_failures(
                self.folder, found, generation.particles, names, int(generation.ids[0])
            )
        try:
            self._watch.check(generation)
        except TooManyFailures as error:
            raise EtcflowError(
                f"{error}. The programs are in {self.folder / failures.FOLDER}, and the earlier "
                "generations are saved. To go on regardless, repeat with a higher --max-failures"
            ) from error
        self._writer.save(generation)
        self.row = generation.row
        if self.generation != generation.number:  # a gap has closed
            self._restore()

    def is_current(self) -> bool:
        """False if another process has changed the checkpoints since this one last did."""
        found = survey(self.folder)
        return found.chain == self._writer.chain and not found.damaged

    def _restore(self) -> None:
        if not self._writer.chain:
            return
        lineage = Run(self.folder).chain_lineage()
        live = lineage.take(lineage.head.state["live"])
        self.row = lineage.history[-1]
        self._search.restore(self.row, lineage.head.state, live.particles, live.r2)
        self._watch = FailureWatch(self._max_failures, lineage.history)


def _load_study(manifest: Manifest, check: bool) -> tuple[Study, Manifest]:
    """The study as the run fits it, and the manifest with its datasets and its warnings."""
    from etcmodel.checks import require_sound

    whole = catalog.load_study(manifest.settings.study)
    study = manifest.settings.prepare(whole)
    warnings = tuple(map(str, require_sound(study))) if check else ()
    datasets = tuple(dataset.name for dataset in whole.datasets)
    return study, replace(manifest, study_datasets=datasets, warnings=warnings)
