"""Cross-validation of a finished run."""

from urllib.parse import quote

import catalog
from catalog.runs.checkpoints import survey
from catalog.runs.manifest import TOY, Manifest
from tasks.base import SOLVER_OPTIONS
from tasks.enzymes import Question
from tasks.inference import Search
from tasks.parameters import Integer, refuse
from tasks.task import Task


class CrossValidate(Question):
    """Fit again without each dataset in turn, and predict the one that was left out."""

    word = "validation"
    writes = ("validation_scores.parquet", "validation_predictions.parquet", "report.html")
    exclusive = True

    generations = Integer(
        0, 10_000_000, default=None, description="Of each new fit (default: as the run had)"
    )

    @property
    def searches(self) -> dict[str, Search]:
        """By the dataset that each leaves out. The run's other settings are all kept."""
        manifest = Manifest.read(self.run_dir)
        settings = manifest.settings
        names = settings.datasets or manifest.study_datasets
        if settings.study == TOY or len(names) < 2:
            refuse(f"{self.run_dir} has one dataset or none: leaving one out needs two or more")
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
                datasets=[other for other in names if other != name],
                generations=generations,
                part_of=self.run_dir,
                run_dir=self.folder / f"without-{quote(name, safe='')}",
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
            predictions = leave_one_out(ensemble_of(run, evaluator), without)
        scores = validation_scores(predictions)
        self.write(scores, predictions)
        self.write_report(validation_report(predictions, scores, run.folder.name))

    def summary(self) -> str:
        from etcmodel.report.enzymes.validation import score_rows
        from etcmodel.report.enzymes.words import cautions_of

        scores, predictions = map(self.read, self.writes[:2])
        rows = score_rows(scores).to_string(index=False)
        return self.with_cautions(cautions_of(predictions), rows)
