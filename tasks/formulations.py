"""Comparing chemostat formulations, solvers and engines."""

from tasks.base import ENGINES, FORMULATIONS, Computing, EvaluationTask, StudyTask
from tasks.parameters import Choice, CommaList, InputFile, Integer
from tasks.task import say

SAMPLES = 8


class CompareFormulations(Computing, StudyTask):
    """Count failures and changed verdicts under each formulation, solver and engine."""

    particles = InputFile(default=None, description="A table of particles to compare on")
    samples = Integer(
        least=1,
        most=10_000,
        default=None,
        description=f"Particles to draw from the prior (default: {SAMPLES}), or from --particles",
    )
    seed = Integer(least=0, default=0, description="Seed for drawing the particles")
    formulations = CommaList(
        Choice(FORMULATIONS), default=FORMULATIONS, description="Formulations, as a,b"
    )
    solvers = CommaList(default=(), description="Solvers, as a,b (default: those installed)")
    engines = CommaList(Choice(ENGINES), default=ENGINES, description="Engines, as a,b")
    slack = EvaluationTask.slack

    writes = ("comparison.parquet", "compared-particles.parquet", "report.html")

    def work(self) -> None:
        from catalog.study.particle_tables import read_particles
        from etcmodel import Evaluator
        from etcmodel.analysis import formulations as analysis
        from etcmodel.report.formulations import formulations_report

        study = analysis.compared_part(self.load_study())
        given = read_particles(self.particles, study) if self.particles else None
        count = self.samples or (SAMPLES if given is None else len(given))
        chosen = analysis.choose(study, given, count, self.seed)
        wanted = (self.formulations, self.solvers, self.engines, self.slack)
        others, not_run = analysis.combinations(study, *wanted)
        with Evaluator(study, **self.placement()) as evaluator:
            particles = analysis.with_edges(evaluator, chosen)
            say(f"Comparing {len(others) + 1} combinations on {len(particles)} particles")
            table = analysis.compare(evaluator, particles, others)
        table.attrs["not_run"] = not_run
        self.write(table, study.frame(particles))
        self.write_report(formulations_report(table, study))

    def summary(self) -> str:
        from etcmodel.report.formulations import advice

        table = self.read("comparison.parquet")
        skipped = [f"Not run: {reason}" for reason in table.attrs["not_run"]]
        return self.pointing_to_report(advice(table), *skipped)
