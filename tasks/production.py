"""What a product's rate and yield are at each temperature."""

from pathlib import Path

import catalog
from catalog.storage.ownership import MANIFEST
from tasks.base import RUNS_FOLDER, load_study
from tasks.enzymes import COLDEST, HOTTEST, MOST_MEMBERS, Changes, Question
from tasks.parameters import CommaList, Integer, Location, Number, StudyName, Text, refuse
from tasks.task import Task, digest


class Produce(Changes, Question):
    """A product's rate, yield and envelope against temperature, from a run or a study's prior."""

    word = "production"
    writes = ("production.parquet", "envelope.parquet", "best_temperatures.parquet", "report.html")

    run_dir = Location(
        default=None, description="The folder of a run, or with --study one for the results"
    )
    study = StudyName(default=None, description="A study whose prior is to answer, with no fit")
    product = Text(description="An exchange or a metabolite, by its id or name")
    growth_share = Number(
        0, 1, default=None, description="Of the fastest growth (default: 1 if coupled, else 0.5)"
    )
    temperatures = CommaList(
        Number(COLDEST, HOTTEST), default=(), description="In °C, as a,b (default: each degree)"
    )
    dataset = Text(default=None, description="Whose medium to use (default: the first batch one)")
    on = Text(default=None, description="One of the dataset's media (default: its main one)")
    samples = Integer(1, MOST_MEMBERS, default=128, description="Fitted particles, or prior draws")

    @property
    def folder(self) -> Path:
        if not self.run_dir and not self.study:
            refuse("Produce needs --run-dir, the folder of a run, or --study to use a prior")
        name = f"{self.word}-{digest(self.settings())}"
        return Path(self.run_dir or RUNS_FOLDER.resolve(), name)

    @property
    def uses_study(self) -> bool:  # type: ignore[override]
        """Whether it uses a run's study."""
        return not self.study

    def is_done(self) -> bool:
        if self.study and (self.folder.parent / MANIFEST).exists():
            refuse(
                f"{self.folder.parent} holds a run: leave out --study to use its fit, or give "
                "another --run-dir for the prior's answer"
            )
        return super().is_done()

    def sources(self) -> dict[str, str]:
        own = (
            {**catalog.study_inputs(self.study), **Task.sources(self)}
            if self.study
            else super().sources()
        )
        return {**own, "medium": digest(self.limits)}  # it may come from a file

    def notices(self) -> list[str]:
        return [] if self.study else super().notices()

    def work(self) -> None:
        from catalog.enzyme_answers import ensemble_of, prior_ensemble
        from etcmodel import Evaluator
        from etcmodel.analysis.production import produce
        from etcmodel.report.production import production_report

        if self.study:
            evaluator = Evaluator(load_study(self.study), **self.placement())
            ensemble = prior_ensemble(evaluator, self.samples)
            source = f"the prior of {evaluator.study.name}"
        else:
            run = self.open_run()
            evaluator = run.evaluator(**self.placement())
            ensemble, source = ensemble_of(run, evaluator, self.samples), run.folder.name
        asked = self.product, self.temperatures, self.dataset, self.on, self.growth_share
        with evaluator:
            production = produce(ensemble, *asked, self.scenario)
        self.write(*production.tables())
        self.write_report(production_report(production, source))

    def summary(self) -> str:
        from etcmodel.analysis.production import Production
        from etcmodel.report.production import how_held, production_answers, production_cautions

        found = Production(*map(self.read, self.writes[:3]))
        lines = [how_held(found.curves.attrs), *map(str, production_answers(found))]
        return self.with_cautions(production_cautions(found), "\n".join(lines))
