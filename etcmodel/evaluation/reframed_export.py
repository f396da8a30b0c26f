"""A particle's model, for users' own work in ReFramed."""

from dataclasses import replace

import numpy as np
import pandas as pd
from reframed import CBModel

from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.reframed_model import MG, full_model
from etcmodel.evaluation.settings import Settings
from etcmodel.particles import particle_array, particle_table
from etcmodel.study import Condition, Study
from etcmodel.thermal import ZERO_CELSIUS
from solvers.errors import EtcflowError
from solvers.reframed import use_highs

MELTED = 1e12  # mg/gDW for a unit of flux; solvers refuse entries much above this
HOTTEST = 200.0  # °C


def to_reframed(
    study: Study, particle: pd.Series | pd.DataFrame, celsius: float, dataset: str | None = None
) -> CBModel:
    """The network of `dataset` (by default the first), with the particle's kcats at `celsius`.

    Maintenance is fixed at its value there, and the objective is growth. A reaction whose enzyme
    has melted away is closed. ReFramed's solver becomes checked HiGHS unless one was chosen.
    """
    table = particle_table(particle)
    if len(table) != 1:
        raise EtcflowError(f"expected one particle, such as particles.iloc[0], not {len(table)}")
    if not -ZERO_CELSIUS < celsius <= HOTTEST:
        raise EtcflowError(f"expected a temperature in °C up to {HOTTEST:g}, not {celsius}")
    (values,) = particle_array(table, study.space)
    chosen = study.datasets[0] if dataset is None else study.dataset(dataset)
    culture = Culture(study, chosen, Settings(engine="reframed"))
    network, demands = chosen.network, culture.demands(values, [Condition(celsius)])
    if chosen.maintenance and demands.maintenance is not None:
        (flux,) = demands.maintenance
        network = network.with_bounds({chosen.maintenance.reaction: (flux, flux)})

    log_burden = demands.log_burdens[0, culture.enzymes]
    burden = np.exp(np.clip(log_burden, -100, 100))
    limiting = network.pooled | np.isfinite(network.caps)
    melted = MG * (network.demand.T @ (burden * limiting)) > MELTED
    network = replace(
        network,
        lower=np.where(melted, np.maximum(network.lower, 0), network.lower),
        upper=np.where(melted, np.minimum(network.upper, 0), network.upper),
        demand=network.demand.multiply(~melted).tocsr(),
    )
    use_highs(unless_chosen=True)
    burden = np.where(limiting, burden, 1.0)
    return full_model(network, burden, demands.pool, study.name).model
