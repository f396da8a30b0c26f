"""Every run and figure of Pettersen and Almaas 2023."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from catalog.runs.checkpoints import run_token
from catalog.runs.manifest import TOY
from tasks.analyses import ClusterParticles, FluxOptions, FluxVariability, OrdinateParticles
from tasks.base import SOLVER_OPTIONS, EvaluationTask
from tasks.inference import Search
from tasks.parameters import Integer, Number, StudyName
from tasks.task import Task, digest, say


class PaperTask(EvaluationTask):
    study = StudyName(default="yeast", description="A built-in study, or the path of a study.toml")
    scale = Number(least=0, most=1, default=1.0, description="Share of the paper's generations")
    population = Integer(default=None, description="Particles kept (default: the paper's)")
    children = Integer(
        default=None, description="New particles a generation (default: the paper's)"
    )
    toy_generations = Integer(
        least=0, default=None, description="Generations on the toy problem (default: all 200)"
    )

    def folder_name(self) -> str:
        """The same at every scale, so that a larger one continues the runs."""
        kept = ("study", "datasets", *SOLVER_OPTIONS, "population", "children")
        return f"paper-{digest([self.settings()[name] for name in kept])}"

    def part(self, kind: type[Task], **options: Any) -> Task:
        return self.clone(kind, **{"run_dir": self.folder, **options})  # type: ignore[no-any-return]

    def run_folders(self, names: Iterable[str]) -> list[Path]:
        return [self.folder / "runs" / name for name in names]


class PlanPaper(PaperTask):
    """The time and disk that ReproducePaper needs, without running it."""

    writes = ("plan.parquet",)

    def work(self) -> None:
        from catalog.results.paper import describe_plan
        from etcmodel.analysis.paper import plan

        sizes = {n: v for n in ("population", "children") if (v := getattr(self, n)) is not None}
        self.write(plan(self.load_study(), self.scale, sizes, **self.solver_options()))
        say(describe_plan(self.folder, self.placement()["processes"]))

    def summary(self) -> str:
        from catalog.results.paper import list_plan

        return list_plan(self.folder)


class PaperRuns(PaperTask):
    """The paper's searches: 8 on the toy problem and 24 on the study."""

    def requires(self) -> list[Task]:
        return [self.part(PlanPaper)]

    def then(self) -> list[Task]:
        from catalog.results.paper import read_plan
        from etcmodel.analysis.paper import EXPERIMENTS, TOYS

        plan = read_plan(self.folder)
        searches: list[Task] = []
        for experiment in (*TOYS, *EXPERIMENTS):
            for folder, seed in zip(
                self.run_folders(experiment.runs), experiment.runs.values(), strict=True
            ):
                run = {"method": experiment.method, "seed": seed, "run_dir": folder}
                if experiment in TOYS:
                    searches.append(Search(study=TOY, generations=self.toy_generations, **run))
                else:
                    run |= plan.loc[folder.name, ["datasets", "generations"]].to_dict()
                    run |= {**experiment.options, "permute_prior": experiment.permute_prior}
                    searches.append(self.part(Search, **run))
        return searches


class BenchmarkEngines(PaperTask):
    """The paper's Table 1. It waits for the runs, so as to be timed on a quiet machine."""

    writes = ("benchmark.parquet",)

    def requires(self) -> list[Task]:
        return [self.part(PaperRuns)]

    def work(self) -> None:
        from etcmodel.analysis.paper import benchmark

        self.write(benchmark(self.load_study()))


class ReproducePaper(FluxOptions, PaperTask):
    """Every run and figure of Pettersen and Almaas 2023. Repeat the command to resume."""

    writes = ("report.html",)
    exclusive = True

    def requires(self) -> list[Task]:
        return [self.part(BenchmarkEngines)]

    def then(self) -> list[Task]:
        from etcmodel.analysis.paper import ORDINATIONS, VARIABILITY

        def joint(kind: type[Task], key: str) -> Task:
            runs = self.run_folders(ORDINATIONS[key])
            return self.part(kind, runs=runs, run_dir=self.folder / key)

        sampled = self.run_folders(run for runs in VARIABILITY.values() for run in runs)
        return [
            *(joint(OrdinateParticles, key) for key in ORDINATIONS),
            joint(ClusterParticles, "evolution"),
            *(self.part(FluxVariability, run_dir=folder) for folder in sampled),
        ]

    def sources(self) -> dict[str, str]:
        runs = (search.folder for search in self.part(PaperRuns).then())
        return super().sources() | {folder.name: run_token(folder) for folder in runs}

    def work(self) -> None:
        from catalog.results.paper import read_results
        from etcmodel.report.paper import paper_report
        from tasks.command_lines import commands_for

        resized = self.population is not None or self.children is not None
        results = read_results(self.folder, self.fva_file, commands_for)
        self.write_report(paper_report(results, self.scale, resized))
