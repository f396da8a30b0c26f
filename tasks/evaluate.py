"""Scoring a file of particles."""

from tasks.base import EvaluationTask
from tasks.parameters import InputFile


class EvaluateParticles(EvaluationTask):
    """Predict a study's observations for each particle in a file, and score the predictions."""

    particles = InputFile(description="A table with a row a particle and a column a parameter")

    writes = ("predictions.parquet", "scores.parquet")

    def work(self) -> None:
        from catalog.runs.failures import clear_failures, save_failures
        from catalog.study.particle_tables import read_particles
        from etcmodel import Evaluator

        study = self.load_study()
        particles = read_particles(self.particles, study)
        with Evaluator(study, **self.solver_options(), **self.placement()) as evaluator:
            result = evaluator.evaluate(particles)
        values = particles.to_numpy()
        clear_failures(self.folder)  # those of other particles, evaluated here before
        save_failures(self.folder, result.outcomes.failures, values, study.prior.names, first_id=0)
        self.write(result.predictions, result.scores)

    def summary(self) -> str:
        from catalog.results.summary import describe_evaluation

        return describe_evaluation(self.folder)
