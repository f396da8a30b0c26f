"""How well a fit predicts a dataset or a medium that it never saw."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etcmodel.analysis.discrepancy import Corrected, corrected_observations
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.intervals import interval, measured_interval, prefixed
from etcmodel.analysis.misfit import ABUNDANCE
from etcmodel.likelihood import Likelihood
from etcmodel.medium_groups import medium_groups, observation_groups
from etcmodel.study import Study
from solvers.errors import EtcflowError, unknown
from solvers.program import Floats

LEFT_OUT, FITTED, PRIOR = "left out", "fitted", "prior"
PRIOR_DRAWS = 128


def parts_to_leave_out(study: Study, by: str | None = None) -> tuple[str, list[str]]:
    """What is left out in turn, "medium" or "dataset", and the names. Media come first."""
    parts = {"medium": medium_groups(study), "dataset": [d.name for d in study.datasets]}
    by = by or ("medium" if len(parts["medium"]) > 1 else "dataset")
    if by not in parts:
        raise EtcflowError(unknown("thing to leave out", by, parts))
    if len(parts[by]) < 2:
        raise EtcflowError(f"the fit has one {by} or none: leaving one out needs two or more")
    return by, parts[by]


def leave_one_out(
    fitted: Ensemble, without: Mapping[str, Ensemble], by: str = "dataset"
) -> pd.DataFrame:
    """A row for each observation and `source`: the fit that left it out, the whole fit, the prior.

    `without` has, by dataset or by group of media, the ensemble that was fitted to the others, on
    the whole study's evaluator. `left_out` holds that name. `measured_low` to `measured_high` is
    the 90% interval with the measurement's noise, and with the model's error as that fit learned
    it. `covered` is 1 if it holds the observation. An abundance is a ceiling: its `error` is the
    log10 of the factor by which use passes it, and it is covered unless the whole interval does.
    """
    study = fitted.study
    others = {FITTED: _predict(fitted), PRIOR: _predict(fitted.from_prior(PRIOR_DRAWS))}
    tables = []
    seen = study.observations
    names = np.array(observation_groups(study) if by == "medium" else seen["dataset"])
    for name, ensemble in without.items():
        if not (own := names == name).any():
            raise EtcflowError(unknown(by, name, dict.fromkeys(names.tolist())))
        for source, (predicted, error) in {LEFT_OUT: _predict(ensemble, own), **others}.items():
            table = _compare(seen[own], predicted[:, own], Corrected(*(a[..., own] for a in error)))
            tables.append(table.assign(source=source, left_out=name))
    ensembles = [fitted, *without.values()]
    weakest = replace(
        fitted.claims,
        members=min(map(len, ensembles)),
        finished=all(ensemble.finished for ensemble in ensembles),
    )
    table = pd.concat(tables, ignore_index=True)
    table.attrs["by"] = by
    return weakest.applied_to(table)


def _predict(
    ensemble: Ensemble, left_out: NDArray[np.bool_] | None = None
) -> tuple[Floats, Corrected]:
    """The predictions of every observation: by the model alone, and with its learned error."""
    predicted, seen = (
        ensemble.evaluator.run(ensemble.particles).predicted,
        ensemble.study.observations,
    )
    if not (ensemble.posterior and ensemble.fitted):
        return predicted, Corrected(predicted[None], np.ones((1, *predicted.shape)))
    return predicted, corrected_observations(seen, predicted, ensemble.draws, left_out)


def _compare(seen: pd.DataFrame, predicted: Floats, error: Corrected) -> pd.DataFrame:
    likelihood = Likelihood(seen)
    model, noisy = interval(predicted), measured_interval(*error, likelihood)
    covered = likelihood.covered(noisy["low"], noisy["high"])
    return seen.drop(columns=["driver", "pooled", "learns_error"]).assign(
        **model,
        **prefixed("measured", noisy),
        error=likelihood.errors(model["median"]),
        covered=np.where(np.isnan(model["median"]), np.nan, covered),
        members=len(predicted),
        failed=np.isnan(predicted).sum(axis=0),
    )


def validation_scores(predictions: pd.DataFrame) -> pd.DataFrame:
    """A row for each dataset, observable and source, from the table of `leave_one_out`."""
    ceiling = predictions["ceiling"]
    table = predictions.assign(
        observable=predictions["observable"].mask(ceiling, ABUNDANCE),
        square=predictions["error"] ** 2,
        width=(predictions["measured_high"] - predictions["measured_low"]).mask(ceiling),
    )
    quantity = table.groupby(["dataset", "observable"], sort=False).ngroup()
    table = table.iloc[np.argsort(quantity, kind="stable")]
    scores = table.groupby(["dataset", "observable", "source"], sort=False).agg(
        points=("error", "count"),
        rms_error=("square", "mean"),
        bias=("error", "mean"),
        coverage=("covered", "mean"),
        width=("width", "mean"),
        failed=("failed", "sum"),
    )
    return scores.assign(rms_error=np.sqrt(scores["rms_error"])).reset_index()
