"""A posterior in the layout that ArviZ reads."""

from typing import Any

import numpy as np
import pandas as pd

from etcmodel.analysis.claims import Claims
from etcmodel.analysis.discrepancy import corrected_observations
from etcmodel.evaluation.result import prediction_arrays
from etcmodel.particles import particle_array
from etcmodel.study import Study
from solvers.errors import EtcflowError
from solvers.program import Floats

DRAWS = ("chain", "draw")


def to_arviz(
    study: Study, particles: pd.DataFrame, predictions: pd.DataFrame, claims: Claims
) -> Any:
    """The particles and their `predictions` as ArviZ's inference data.

    Each particle gets one draw of the model's error, on which its likelihood is conditional. The
    prior's draws and the noise have a fixed seed.
    """
    if not (claims.posterior and claims.finished):
        raise EtcflowError(
            "ArviZ would read these particles as a posterior, which they are not: that takes a "
            "finished fit by gauss-newton or mcmc. `sample` gives them as a table"
        )
    try:
        import arviz
        import xarray
    except ModuleNotFoundError as error:
        raise EtcflowError(f"{error}: install it with pip install arviz") from None
    prior, likelihood, rng = study.prior, study.likelihood, np.random.default_rng(0)
    predicted, status = prediction_arrays(predictions, len(particles))
    values, scales = corrected_observations(study.observations, predicted)
    replicated = likelihood.measured(values, scales * rng.standard_normal(values.shape))
    seen = study.observations[["dataset", "temperature", "dilution", "observable"]]
    labels = {name: ("measurement", column.to_numpy()) for name, column in seen.items()}

    def parameters(values: Floats) -> "xarray.Dataset":
        variables = {}
        for kind in dict.fromkeys(prior.kinds):
            at = prior.where(kind)
            enzymes = [prior.enzymes[k] for k in at]
            if all(enzymes) and len(set(enzymes)) == len(at):
                coords = {"enzyme": enzymes}
                variables[kind] = xarray.DataArray(values[None, :, at], coords, (*DRAWS, "enzyme"))
            else:
                variables |= {
                    prior.names[k]: xarray.DataArray(values[None, :, k], dims=DRAWS) for k in at
                }
        return xarray.merge([v.rename(k) for k, v in variables.items()], join="outer")

    def measurements(values: Floats) -> "xarray.Dataset":
        return xarray.Dataset(
            {"measured": ((*DRAWS, "measurement")[-values.ndim :], values)}, labels
        )

    groups: dict[str, Any] = {
        "posterior": parameters(particle_array(particles, study.space)),
        "prior": parameters(prior.draw(rng, len(particles))),
        "posterior_predictive": measurements(replicated),
        "log_likelihood": measurements(likelihood.log_densities(values, status, scales)),
        "observed_data": measurements(likelihood.observed),
    }
    for name, group in groups.items():
        numbered = {dim: np.arange(size) for dim, size in group.sizes.items() if dim not in group}
        groups[name] = group.assign_coords(numbered).assign_attrs(inference_library="etcflow")
    if arviz.__version__.startswith("0."):
        return arviz.InferenceData(**groups)
    return xarray.DataTree.from_dict(groups)
