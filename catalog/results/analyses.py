"""Stored runs as the analyses and reports take them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from pathlib import Path

import numpy as np
import pandas as pd

from catalog.runs.base import BaseRun
from catalog.runs.manifest import TOY
from catalog.runs.run import Run, open_run
from catalog.storage.files import read_parquet
from etcmodel.analysis.claims import Claims, describe_chains, describe_misfits, describe_search
from etcmodel.analysis.clustering import MAX_LEAVES, cluster
from etcmodel.analysis.fit import PARTICLES
from etcmodel.analysis.misfit import misfit_of
from etcmodel.analysis.pca import ordinate
from etcmodel.analysis.selection import Selection, select
from etcmodel.evaluation.result import prediction_arrays
from etcmodel.inference.choice import METHODS
from etcmodel.likelihood import Likelihood
from solvers.errors import EtcflowError
from solvers.program import Floats


def selection(run: BaseRun) -> Selection:
    """The particles that a run's analyses describe."""
    method = METHODS[run.settings.method]
    threshold = None if method.posterior else method.threshold
    chosen = select(run.evaluated["r2"], run.population, threshold)
    if not len(chosen.ids):
        raise EtcflowError(f"{run.name} has no particle with a score: the solver failed on all")
    return chosen


def require_count(count: int) -> None:
    if not isinstance(count, Integral) or count < 1:
        raise EtcflowError(f"samples must be a whole number, 1 or more, not {count!r}")


def sampled(run: BaseRun, count: int) -> pd.DataFrame:
    """Some of the selected particles, indexed by id."""
    require_count(count)
    ids = selection(run).sample(count)
    return pd.DataFrame(run.take(ids), index=ids, columns=list(run.prior.names))


def observations_of(run: BaseRun) -> pd.DataFrame:
    """The run's observations, with the columns `relation` and `medium` that 0.1.0 lacked."""
    stored = run.observations
    return stored.assign(relation=stored.get("relation", "="), medium=stored.get("medium", ""))


def run_notices(run: BaseRun) -> list[str]:
    """The run's notices, but for the warnings of the study's checks, which have their own place."""
    return [text for text in run.notices if not text.startswith("warning: ")]


def assess(run: BaseRun) -> tuple[Claims, pd.DataFrame]:
    """What a run may claim, and the misfit of its fitted particles. This needs no model."""
    settings, history = run.settings, run.history
    posterior = METHODS[settings.method].posterior
    notices, left_out = [*describe_chains(history, run.ended), *run_notices(run)], 0
    if posterior and len(run.scores):  # The result tables are much quicker than the checkpoints.
        members = len(run.scores)
        predicted, status = prediction_arrays(run.predictions, members)
        left_out = settings.options["population"] - members if run.ended else 0
    else:
        chosen = selection(run)
        taken = run.lineage.take(chosen.sample(PARTICLES))
        members, predicted, status = len(chosen.ids), taken.predicted, taken.status
        if chosen.below_threshold:
            notices.append(
                f"The fitted particles are {chosen.description}. A larger --generations continues "
                "the run."
            )
    if settings.permute_prior is not None:
        notices.append("The priors were shuffled among the enzymes, as a control.")
    counts = int(history["evaluations"].iloc[-1]), int(history["failed"].sum())
    notices += describe_search(settings.options["population"], left_out, *counts)
    misfit = misfit_of(observations_of(run), predicted, status)
    misfit = misfit.head(0) if settings.study == TOY else misfit
    learned = Likelihood(observations_of(run)).learned_in if posterior else ()
    texts = describe_misfits(misfit), tuple(notices), learned
    return Claims(members, posterior, run.ended, *texts), misfit


def labelled(folders: Sequence[Path]) -> dict[str, Path]:
    """The folders by their names, or by as much of their paths as tells them apart."""
    if len({folder.name for folder in folders}) == len(folders):
        return {folder.name: folder for folder in folders}
    root = os.path.commonpath([folder.parent for folder in folders])
    return {str(folder.relative_to(root)): folder for folder in folders}


def open_runs(folders: Sequence[Path]) -> dict[str, Run]:
    return {label: open_run(folder) for label, folder in labelled(folders).items()}


def stacked(folders: Sequence[Path], file: str) -> pd.DataFrame:
    """One table of each run, with a first column that names the run."""
    return stack({label: read_parquet(path / file) for label, path in labelled(folders).items()})


def stack(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Tables by their runs' labels as one, whose first column is `run`."""
    return pd.concat(tables, names=["run"]).reset_index("run").reset_index(drop=True)


def pca_table(runs: Mapping[str, BaseRun]) -> pd.DataFrame:
    """Every particle evaluated in one ordination, and the selected ones in another."""
    chosen = {label: selection(run).ids for label, run in runs.items()}
    tables = {}
    for label, run in runs.items():
        table = run.evaluated[["generation", "r2"]].reset_index(names="particle")
        table["stage"] = np.where(table["generation"] == 0, "initial", "intermediate")
        table.loc[chosen[label], "stage"] = "selected"
        tables[label] = table
    pca = stack(tables)
    for prefix, ids in (("", {}), ("selected_", chosen)):

        def chunks(ids: Mapping = ids) -> Iterator[Floats]:
            for label, run in runs.items():
                yield from (chunk.particles for chunk in run.chunks(ids.get(label)))

        found = ordinate(chunks)
        rows = pca["stage"] == "selected" if ids else slice(None)
        pca.loc[rows, [f"{prefix}pc1", f"{prefix}pc2"]] = found.coordinates
        pca[[f"{prefix}pc1_share", f"{prefix}pc2_share"]] = found.explained
    return pca


def cluster_table(runs: Mapping[str, BaseRun]) -> pd.DataFrame:
    """The selected particles or, if there are too many, an equal sample from each run."""
    chosen = {label: selection(run) for label, run in runs.items()}
    too_many = sum(len(one.ids) for one in chosen.values()) > MAX_LEAVES
    share = max(1, MAX_LEAVES // len(runs)) if too_many else MAX_LEAVES
    taken = {label: runs[label].lineage.take(one.sample(share)) for label, one in chosen.items()}
    leaves = stack({k: pd.DataFrame({"particle": c.ids, "r2": c.r2}) for k, c in taken.items()})
    return leaves.join(cluster(np.concatenate([chunk.particles for chunk in taken.values()])))


def have_same_parameters(folders: Sequence[Path]) -> bool:
    return len({open_run(folder).prior.names for folder in folders}) == 1
