"""Leaving one dataset or medium out, with the new fits kept in memory."""

from dataclasses import replace

import pandas as pd

from catalog.enzyme_answers import ensemble_of
from catalog.runs.base import BaseRun
from catalog.runs.memory import MemoryRun
from etcmodel.analysis.validation import leave_one_out, parts_to_leave_out
from etcmodel.inference.search import MAX_FAILURES, infer


def cross_validated(
    run: BaseRun,
    by: str | None,
    generations: int | None,
    progress: bool,
    processes: int,
    cluster: str | None,
) -> pd.DataFrame:
    """The table of `leave_one_out`, from fits with the run's own settings, as in CrossValidate."""
    run.settings.require_whole()
    study = run.study()
    by, names = parts_to_leave_out(study, by)
    if generations is None and not run.ended:
        generations = run.generation
    with run.evaluator(processes, cluster, study) as whole:
        without = {}
        for name in names:
            settings = replace(run.settings, **run.settings.leaving_out(by, name, names))
            refit = MemoryRun(settings.narrow(study), settings)
            how = generations, MAX_FAILURES, refit, f"without {name}" if progress else None
            with refit.evaluator(processes, cluster) as evaluator:
                infer(evaluator, settings.method, settings.seed, *how, **settings.options)
            without[name] = ensemble_of(refit, whole)
        return leave_one_out(ensemble_of(run, whole), without, by)
