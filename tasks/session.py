"""A run's search with its workers, kept up from one block of generations to the next."""

from contextlib import ExitStack

from catalog.runs.manifest import RunSettings
from catalog.runs.recorder import RunRecorder
from etcmodel.checks import require_sound
from etcmodel.evaluation.outcomes import Target
from etcmodel.inference.choice import make_method
from etcmodel.inference.search import Search, drive
from etcmodel.inference.toy import Toy


class Session:
    """The caller holds the run's lock whenever it makes or advances one, and closes it."""

    def __init__(
        self,
        recorder: RunRecorder,
        settings: RunSettings,
        max_failures: float,
        processes: int = 1,
        cluster: str | None = None,
    ) -> None:
        self.recorder, self.folder = recorder, recorder.folder
        with ExitStack() as stack:
            target: Target = Toy()
            if study := recorder.study:
                if not recorder.resuming:
                    recorder.warn(*map(str, require_sound(study)))
                target = stack.enter_context(settings.evaluator(study, processes, cluster))
            method = make_method(settings.method, target, settings.seed, **settings.options)
            self.search = Search(target, method)
            self._generations = drive(self.search, max_failures, recorder)
            self.close = stack.pop_all().close

    def advance(self) -> None:
        next(self._generations)

    @property
    def generation(self) -> int:
        """The last one saved."""
        return self.search.generation

    @property
    def finished(self) -> bool:
        return self.search.finished
