"""Fitting a study, opening a fit that was stored, and asking a study that has none."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import catalog
from catalog.enzyme_answers import prior_ensemble
from catalog.runs.base import BaseRun
from catalog.runs.manifest import RunSettings
from catalog.runs.memory import MemoryRun
from catalog.runs.recorder import RunRecorder
from catalog.storage.ledger import Entry
from catalog.study.sources import study_name
from etcflow.cautions import warn
from etcflow.questions import scenario_of
from etcflow.results import Fit
from etcflow.studies import Evaluator, Study, StudySource, load_study, names
from etcmodel.analysis import production
from etcmodel.analysis.fit import PARTICLES
from etcmodel.checks import require_sound
from etcmodel.inference.choice import DEFAULT_METHOD, method_options
from etcmodel.inference.search import MAX_FAILURES, Recorder, infer
from etcmodel.report.production import production_cautions
from solvers.errors import EtcflowError


def fit(
    study: StudySource,
    *,
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    generations: int | None = None,
    datasets: str | Sequence[str] = (),
    permute_prior: int | None = None,
    formulation: str = "lexicographic",
    solver: str = "highs",
    engine: str = "reduced",
    slack: float = 0.0,
    max_failures: float = MAX_FAILURES,
    processes: int = 1,
    cluster: str | None = None,
    run_dir: str | Path | None = None,
    progress: bool = True,
    **options: Any,
) -> Fit:
    """Check a study and fit it. The particles are those of `RunInference`, bit for bit.

    Parameters
    ----------
    study
        A study, or anything that `load_study` takes.
    method
        "gauss-newton", "mcmc", "crowding-de", "adaptive-de" or "smc-abc". Only the first two give
        a posterior.
    seed
        Fixes the whole fit.
    generations
        The most generations after the first population. By default, the method's.
    datasets
        Those to fit. By default, all.
    permute_prior
        A seed with which to give each enzyme another's prior, as a control.
    formulation, solver, engine, slack
        How the model is solved (docs/solvers.md).
    max_failures
        Stop if the solver fails on a larger share of recent particles.
    processes, cluster
        How many processes compute, or the address of a Dask scheduler. Neither changes a result.
        Workers take seconds to start, so they pay only for a genome-scale model.
    run_dir
        A folder in which to store the fit as a run, which `open_run` and the tasks can use. The
        same call then resumes it. `study` must be a name or a path. By default nothing is written.
    progress
        Whether to show a progress bar.
    **options
        The method's own, such as `population` (docs/methods.md).

    Returns
    -------
    Fit
        Whatever limits its answers is also raised as an `EtcflowWarning`.

    Examples
    --------
    >>> fit = etcflow.fit("demo", population=20, run_dir="checkpoints/demo", progress=False)
    >>> fit.posterior, fit.finished, len(fit.particles)
    (True, True, 20)
    """
    chosen, options = tuple(sorted(set(names(datasets)))), method_options(method, **options)
    how = chosen, method, options, seed, permute_prior, formulation, solver, engine, slack

    def search(study: Study, recorder: Recorder) -> None:
        title = study.name if progress else None
        with settings.evaluator(study, processes, cluster) as evaluator:
            infer(evaluator, method, seed, generations, max_failures, recorder, title, **options)

    run: BaseRun
    if run_dir is None:
        whole = load_study(study)
        settings = RunSettings(f"memory:{whole.name}", *how)
        fitted = settings.prepare(whole)
        run = MemoryRun(fitted, settings, warn(map(str, require_sound(fitted))))
        search(fitted, run)
    elif isinstance(study, str | Path):
        settings, folder = (
            RunSettings(study_name(study), *how),
            Path(run_dir).expanduser().resolve(),
        )
        with Entry(folder, "inference").claimed():
            recorder = RunRecorder(folder, settings, partial(print, file=sys.stderr))
            assert recorder.study  # Only the toy problem has none.
            if not recorder.resuming:
                recorder.warn(*map(str, require_sound(recorder.study)))
            search(recorder.study, recorder)
            catalog.open_run(folder).write_results()
        run = catalog.open_run(folder)
    else:
        raise EtcflowError(
            "a stored run refers to its study's files: with run_dir, give the name or the path of "
            "the study. new_study(..., into=FOLDER) writes one"
        )
    result = Fit(run, processes, cluster)
    warn(result.cautions)
    return result


def open_run(run_dir: str | Path, processes: int = 1, cluster: str | None = None) -> Fit:
    """Open a stored run as a fit. It may be finished, still going, or killed.

    Nothing is written to its folder. Its tables open without the study's files; new questions need
    those files as they were.

    Parameters
    ----------
    run_dir
        The folder of a run.
    processes, cluster
        Where its analyses compute, as for `fit`.

    Returns
    -------
    Fit
        The run as it stands now. Whatever limits its answers is also raised as an `EtcflowWarning`.

    Examples
    --------
    >>> etcflow.open_run("checkpoints/demo")
    <Fit demo: gauss-newton, seed 0, a posterior of 20 particles, median R² 0.9...>
    """
    result = Fit(catalog.open_run(run_dir), processes, cluster)
    warn(result.cautions)
    return result


def produce(
    study: StudySource,
    product: str,
    celsius: float | Sequence[float] = (),
    dataset: str | None = None,
    *,
    on: str | None = None,
    growth_share: float | None = None,
    samples: int = PARTICLES,
    **changes: Any,
) -> production.Production:
    """Find a product's rate, yield and envelope under a study's prior, with no fit.

    Parameters
    ----------
    study
        A study, or anything that `load_study` takes. Its measurements are not used.
    product, celsius, dataset, on, growth_share, **changes
        As for `Fit.produce`.
    samples
        The number of draws from the prior.

    Returns
    -------
    Production
        As from `Fit.produce`. An `EtcflowWarning` says that nothing was fitted.

    Examples
    --------
    >>> etcflow.produce("demo", "succinate", 30, samples=5)
    <Production of succinate in aerobic: curves, envelope, best>
    """
    asked = product, celsius, dataset, on, growth_share, scenario_of(**changes)
    found = production.produce(prior_ensemble(Evaluator(load_study(study)), samples), *asked)
    warn(caution.text for caution in production_cautions(found))
    return found
