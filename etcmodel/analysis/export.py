"""The user's own model with a fit's kcats, at one temperature and on one medium."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from etcmodel.analysis.claims import MeasuredGrowth
from etcmodel.analysis.cultures import batch_culture, growth_rates
from etcmodel.analysis.datasets import chosen_dataset, chosen_medium, require_celsius
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.evaluation.simulator import Simulator
from etcmodel.network.network import Network
from etcmodel.network.readers.cobra import Record
from etcmodel.network.writers import WrittenModel, write_model
from etcmodel.network.writers.custom_kcats import custom_kcats
from etcmodel.parameters.kcats import KcatBlock
from etcmodel.parameters.traits import Demands
from etcmodel.study import Condition, Dataset, Study
from solvers.errors import EtcflowError, some
from solvers.program import Floats

MELTED = 1e9  # g/gDW for a unit of flux. Solvers refuse entries much above this, in mg.
TOLERANCE = 1e-6  # 1/h, between the fit's growth rate and that of the model as it is read back
WIDEST_LN_FACTOR = 8.0


@dataclass(frozen=True, eq=False)
class FittedModel:
    """A model file that grows at the fit's rate, `growth`, in 1/h."""

    written: WrittenModel
    growth: float
    description: str  # whose kcats it has, and for which culture
    cautions: tuple[str, ...]

    def for_cobrapy(self) -> Record:
        """A COBRA JSON document."""
        document = self.written.for_cobrapy()
        return document | {"notes": document.get("notes", {}) | {"etcflow": self.description}}

    def to_cobra(self) -> Any:
        try:
            from cobra.io import model_from_dict
        except ImportError:
            raise EtcflowError("this needs COBRApy: pip install cobra") from None
        return model_from_dict(self.for_cobrapy())

    def custom_kcats(self) -> str:
        return custom_kcats(self.written.raw, self.written.network, "fitted by etcflow")


def fitted_model(
    ensemble: Ensemble,
    celsius: float | None = None,
    dataset: str | None = None,
    on: str | None = None,
) -> FittedModel:
    """With the kcats of the ensemble's median, which for a single member are its own.

    Each kcat's median hides the slow enzymes that every member has somewhere, so together they
    would grow too fast. One factor on all but the trusted restores the members' median growth.
    """
    study = ensemble.study
    data = chosen_dataset(study, dataset, on)
    medium = chosen_medium(data, on)
    measured = MeasuredGrowth(data, medium)
    celsius = require_celsius(measured.fastest_celsius if celsius is None else celsius)
    condition = Condition(celsius, 0.0, medium)
    culture = f"at {celsius:g} °C in dataset {data.name}" + f", on {medium}" * bool(medium)
    rates = np.array(ensemble.map(partial(_member_growth, data.name, condition)))
    if np.isnan(rates).any():
        raise EtcflowError(f"the solver failed on {np.isnan(rates).sum()} particles {culture}")
    if not (growth := float(np.median(rates))) > 0:
        raise EtcflowError(f"the fit does not grow {culture}, so there is no model to export")
    demands, varying = _median_demands(study, ensemble.particles, data, celsius)
    match = partial(_matching_factor, data.name, condition, demands, varying, growth)
    (ln_factor,) = ensemble.thinned(1).map(match)
    demands = demands._replace(log_burdens=demands.log_burdens - ln_factor * varying)

    if (source := data.network.source) is None:
        raise EtcflowError("this study was not loaded from a model, so there is none to write to")
    written = write_model(source, _network_with(study, data.in_medium(medium), demands))
    if abs((found := written.network.max_growth()) - growth) > TOLERANCE:
        raise EtcflowError(
            f"the exported model would grow at {found:.7g} /h where the fit grows at {growth:.7g} "
            f"{culture}: its file has no way to state all of the study's kcats and bounds"
        )
    whose = "one particle" if len(ensemble) == 1 else f"the median of {len(ensemble)} particles"
    scaled = f", all times {math.exp(ln_factor):.3g} to keep their median growth" * bool(ln_factor)
    description = f"The kcats of {whose}{scaled}, {culture}. It grows at {growth:.4g} /h."
    cautions = _cautions(written.network, bool(measured.outside(celsius)))
    return FittedModel(written, growth, description, cautions)


def _cautions(network: Network, extrapolated: bool) -> tuple[str, ...]:
    texts = ["The temperature lies outside those that were fitted."] * extrapolated
    costed = np.flatnonzero((network.lower < 0) & (network.demand.sum(axis=0) > 0))
    if len(costed):
        texts.append(
            f"In the model's own format, {some(network.reactions[j] for j in costed)} can run "
            "backwards, and other tools may let them make protein then. The copy for COBRApy has "
            "a reaction for each direction."
        )
    return tuple(texts)


def _member_growth(
    dataset: str, condition: Condition, simulator: Simulator, particle: Floats
) -> float:
    return float(growth_rates(batch_culture(simulator, dataset).grow(particle, [condition]))[0])


def _median_demands(
    study: Study, particles: Floats, dataset: Dataset, celsius: float
) -> tuple[Demands, Floats]:
    """Also 1 for each enzyme that may be scaled: the members differ on it, and it is not trusted.

    They differ on a pinned kcat too, wherever its enzyme's thermal parameters are fitted.
    """
    each = [study.space.traits(p, [celsius], dataset.name).demands(dataset) for p in particles]
    burdens = np.array([demands.log_burdens for demands in each])
    upkeep = [demands.maintenance for demands in each if demands.maintenance is not None]
    pool = float(np.median([demands.pool for demands in each]))
    median = Demands(np.median(burdens, axis=0), pool, np.median(upkeep, 0) if upkeep else None)
    varying = (burdens != burdens[0]).any(axis=0)
    for block in study.space.blocks:
        if isinstance(block, KcatBlock):
            varying &= block.sharing
    return median, varying.astype(float)


def _matching_factor(
    dataset: str,
    condition: Condition,
    demands: Demands,
    varying: Floats,
    growth: float,
    simulator: Simulator,
    _: Floats,
) -> float:
    """ln of the factor on the `varying` kcats that gives this growth rate, and is nearest to 1."""
    from scipy.optimize import brentq

    culture = batch_culture(simulator, dataset)

    def excess(ln_factor: float) -> float:
        faster = demands._replace(log_burdens=demands.log_burdens - ln_factor * varying)
        return float(growth_rates(culture.simulate([condition], *faster))[0]) - growth

    if abs(first := excess(0.0)) <= TOLERANCE / 100:
        return 0.0
    # Aiming a trace short finds the near end of the plateau that a limit on uptake makes.
    aim, far = math.copysign(TOLERANCE / 1000, first), math.copysign(WIDEST_LN_FACTOR, -first)
    if not (excess(far) - aim) * first < 0:
        raise EtcflowError("no kcats near the median give the median growth: export one member")
    return float(brentq(lambda ln_factor: excess(ln_factor) - aim, 0.0, far, xtol=1e-12))


def _network_with(study: Study, dataset: Dataset, demands: Demands) -> Network:
    """The dataset's network with these demands built in. What has melted away is closed."""
    network = dataset.network
    if dataset.maintenance and demands.maintenance is not None:
        (flux,) = demands.maintenance
        network = network.with_bounds({dataset.maintenance.reaction: (flux, flux)})
    burdens = dict(zip((e.id for e in study.enzymes), demands.log_burdens[0], strict=True))
    factors = np.exp(np.clip([burdens[enzyme.id] for enzyme in network.enzymes], -100, 100))
    demand = sp.csr_array(sp.diags_array(factors) @ network.demand)
    melted = demand.T @ (network.pooled | np.isfinite(network.caps)) > MELTED
    demand.data = np.minimum(demand.data, MELTED)
    lower, upper = (np.where(melted, 0.0, side) for side in (network.lower, network.upper))
    return replace(network, demand=demand, pool=demands.pool, lower=lower, upper=upper)
