"""Cross-validation of a finished run."""

from functools import cached_property
from urllib.parse import quote

import catalog
from catalog.runs.checkpoints import survey
from catalog.runs.manifest import TOY, Manifest
from tasks.base import SOLVER_OPTIONS
from tasks.enzymes import Question
from tasks.inference import Search
from tasks.parameters import Choice, Integer, refuse
from tasks.task import Task, digest


class CrossValidate(Question):
    """Fit again without each dataset or medium in turn, and predict the one that was left out."""

    word = "validation"
    writes = ("validation_scores.parquet", "validation_predictions.parquet", "report.html")
    exclusive = True

    by = Choice(
        ("dataset", "medium"),
        default=None,
        description="What to leave out (default: media if there are several, else datasets)",
    )
    generations = Integer(
        0, 10_000_000, default=None, description="Of each new fit (default: as the run had)"
    )

    @cached_property
    def parts(self) -> tuple[str, list[str]]:
        """What is left out, and the names. Only a run with media needs its study to tell."""
        run = self.open_run()
        run.settings.require_whole()
        if self.by == "medium" or any(run.observations.get("medium", ())):
            from etcmodel.analysis.validation import parts_to_leave_out

            return parts_to_leave_out(run.study(), self.by)
        names = run.settings.datasets or run.manifest.study_datasets
        if run.settings.study == TOY or len(names) < 2:
            refuse(f"{self.run_dir} has one dataset or none: leaving one out needs two or more")
        return "dataset", list(names)

    @property
    def searches(self) -> dict[str, Search]:
        """By the name that each leaves out. The run's other settings are all kept."""
        settings, (by, names) = Manifest.read(self.run_dir).settings, self.parts
        generations, done = self.generations, survey(self.run_dir)
        done.require_whole(self.run_dir)
        # Where the method ended by itself, it is left to do so again.
        if generations is None and not done.ended:
            generations = done.generation
        kept = ("study", "method", "seed", "permute_prior", *SOLVER_OPTIONS)
        return {
            name: Search(
                **{option: getattr(settings, option) for option in kept},
                **settings.options,
                **settings.leaving_out(by, name, names),
                generations=generations,
                part_of=self.run_dir,
                run_dir=self.folder / f"without-{_folder_name(name)}",
                processes=self.processes,
                cluster=self.cluster,
            )
            for name in names
        }

    def requires(self) -> list[Task]:
        return list(self.searches.values())

    def work(self) -> None:
        from catalog.enzyme_answers import ensemble_of
        from etcmodel.analysis.validation import leave_one_out, validation_scores
        from etcmodel.report.enzymes.validation import validation_report

        run = self.open_run()
        with run.evaluator(**self.placement()) as evaluator:
            without = {
                name: ensemble_of(catalog.open_run(search.folder), evaluator)
                for name, search in self.searches.items()
            }
            predictions = leave_one_out(ensemble_of(run, evaluator), without, self.parts[0])
        scores = validation_scores(predictions)
        self.write(scores, predictions)
        self.write_report(validation_report(predictions, scores, run.folder.name))

    def summary(self) -> str:
        from etcmodel.report.enzymes.validation import score_rows
        from etcmodel.report.words import cautions_of

        scores, predictions = map(self.read, self.writes[:2])
        rows = score_rows(scores).to_string(index=False)
        return self.with_cautions(cautions_of(predictions), rows)


def _folder_name(name: str) -> str:
    """A medium's name is free text, such as a whole citation, and may be too long for a folder."""
    quoted = quote(name, safe="")
    return quoted if len(quoted) <= 100 else f"{quoted[:90]}-{digest(name)}"
