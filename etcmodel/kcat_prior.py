"""A study that fits its kcats: the keys of [fit.kcats], and the prior that they give."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from etcmodel.network.kcats import kcats_per_s, with_kcats_per_s
from etcmodel.network.names import net_fluxes, resolve
from etcmodel.network.network import Network, entries
from etcmodel.parameters.kcats import LN_KCAT, SHARED, KcatBlock, StrainKcatBlock
from etcmodel.parameters.saturation import SATURATION
from etcmodel.parameters.settings import BlockSettings
from etcmodel.parameters.shifts import ShiftBlock
from etcmodel.parameters.thermal import ThermalBlock
from etcmodel.prior import Prior
from etcmodel.study import Study
from solvers.errors import EtcflowError, unknown
from solvers.program import Floats

FASTEST_PER_S = 1e6  # carbonic anhydrase's, at which diffusion is the limit
Fold = Annotated[float, Field(ge=1, le=100)]  # the factor that is one standard deviation


class TrustedKcat(BaseModel):
    model_config = BlockSettings.model_config

    per_s: Annotated[float, Field(gt=0, le=1e8)] | None = None
    fold: Fold = 1.0


class KcatSettings(BaseModel):
    """The keys of [fit.kcats]. A fold of 1 fixes a factor."""

    model_config = BlockSettings.model_config

    fold: Fold = 10.0
    shared_fold: Fold = 2.7
    strain_fold: Fold = 2.0
    strains: dict[str, Annotated[list[str], Field(min_length=1)]] = {}
    trusted: dict[str, TrustedKcat] = {}
    thermal: bool | None = None


def fitting_kcats(
    study: Study, settings: KcatSettings | None = None, ln_sd: Mapping[str, float] | None = None
) -> Study:
    """The study with its kcats among the parameters, about the values that its networks have.

    `ln_sd` is the deviation of ln kcat for the columns that a turnover table gave an interval.
    """
    settings = settings or KcatSettings()
    if len(study.prior.where(SATURATION)) and settings.shared_fold > 1:
        raise EtcflowError(
            "saturation and the factor shared by all kcats are one parameter to the data, so only "
            "one can be fitted. Remove saturation, or give it a number, which keeps the pool at a "
            "real mass of protein. Or set shared_fold = 1"
        )
    study, trusted = _with_trusted(study, settings.trusted)
    ids = tuple(enzyme.id for enzyme in study.enzymes)
    sd = _from_intervals(study, ln_sd or {}) | trusted
    sharing = np.array([id_ not in trusted for id_ in ids])
    for block in _strain_blocks(study, settings, sharing):
        study = study.with_block(block)
    prior = Prior(
        names=(*(f"{id_}_{LN_KCAT}" for id_ in ids), SHARED),
        mean=np.zeros(len(ids) + 1),
        sd=np.array(
            [*(sd.get(id_, np.log(settings.fold)) for id_ in ids), np.log(settings.shared_fold)]
        ),
        kinds=(LN_KCAT,) * len(ids) + ("ln factor on all kcats",),
        enzymes=(*ids, ""),
    )
    study = study.with_block(KcatBlock(prior, sharing, _largest_factors(study)))
    thermal = settings.thermal
    if thermal is None:
        thermal = study.observations["temperature"].nunique() > 1
    return study if thermal else _thermal_fixed(study)


def _thermal_fixed(study: Study) -> Study:
    sd = study.prior.sd.copy()
    for block, part in study.space.parts.items():
        if isinstance(block, ThermalBlock | ShiftBlock):
            sd[part] = 0.0
    note = "Tm, Topt and dCpt are not fitted: they stay at their prior means."
    return replace(study.with_prior(sd=sd), notes=(*study.notes, note))


def _strain_blocks(
    study: Study, settings: KcatSettings, sharing: NDArray[np.bool_]
) -> list[StrainKcatBlock]:
    blocks, owner = [], dict[str, str]()
    for strain, names in settings.strains.items():
        if (name := f"{LN_KCAT}_{strain}") == SHARED:
            raise EtcflowError(f"strains: {name} is another parameter's name, so rename the strain")
        for dataset in names:
            if owner.setdefault(study.dataset(dataset).name, strain) != strain:
                raise EtcflowError(f"strains: {dataset} is of both {owner[dataset]} and {strain}")
        kind = f"ln factor on all kcats in {strain}"
        prior = Prior((name,), np.zeros(1), np.log([settings.strain_fold]), (kind,))
        blocks.append(StrainKcatBlock(prior, sharing, datasets=frozenset(names)))
    return blocks


def _from_intervals(study: Study, ln_sd: Mapping[str, float]) -> dict[str, float]:
    """Each enzyme's deviation: the root mean square of those of its reactions."""
    squares: dict[str, dict[str, float]] = defaultdict(dict)
    for network in (dataset.network for dataset in study.datasets):
        demand = network.demand.tocsc()
        for reaction in filter(network.has, ln_sd):
            for e in entries(demand, network.column(reaction))[0]:
                squares[network.enzymes[e].id][reaction] = ln_sd[reaction] ** 2
    return {id_: float(np.sqrt(np.mean([*own.values()]))) for id_, own in squares.items()}


def _largest_factors(study: Study) -> Floats:
    """ln of the factor that takes each enzyme's fastest reaction to the limit, and at least 0."""
    fastest = dict.fromkeys((enzyme.id for enzyme in study.enzymes), 0.0)
    for network in (dataset.network for dataset in study.datasets):
        kcats = np.nan_to_num(kcats_per_s(network).max(axis=1).toarray().ravel())
        for enzyme, per_s in zip(network.enzymes, kcats, strict=True):
            fastest[enzyme.id] = max(fastest[enzyme.id], per_s)
    with np.errstate(divide="ignore"):
        return np.maximum(np.log(FASTEST_PER_S / np.array([*fastest.values()])), 0.0)


def _with_trusted(
    study: Study, trusted: Mapping[str, TrustedKcat]
) -> tuple[Study, dict[str, float]]:
    """The study with the stated kcats, and the deviation of each enzyme that is trusted."""
    datasets, sd, found = [], dict[str, float](), set()
    for dataset in study.datasets:
        network, stated, stated_by = dataset.network, dict[str, float](), dict[str, str]()
        for name, kcat in trusted.items():
            enzymes, columns = _named(study, network, name)
            if enzymes:
                found.add(name)
            sd |= {id_: min(sd.get(id_, np.inf), np.log(kcat.fold)) for id_ in enzymes}
            for column in columns if kcat.per_s else ():
                if stated.setdefault(column, kcat.per_s or 0.0) != kcat.per_s:
                    raise EtcflowError(
                        f"trusted: {stated_by[column]} and {name} give {column} different kcats"
                    )
                stated_by[column] = name
        datasets.append(
            replace(dataset, network=with_kcats_per_s(network, stated)) if stated else dataset
        )
    for name in trusted.keys() - found:
        network = study.datasets[0].network
        names = [*study.naming.known(), *network.reactions]
        known = dict.fromkeys(n for n in names if n and n != name)
        raise EtcflowError(f"trusted: {unknown('enzyme or enzymatic reaction', name, known)}")
    return replace(study, datasets=tuple(datasets)), sd


def _named(study: Study, network: Network, name: str) -> tuple[list[str], list[str]]:
    """The enzymes and columns that an enzyme, a gene or one direction of a reaction stands for."""
    # A reaction often has its gene's symbol in another case, such as PGK and pgk.
    is_reaction = name in net_fluxes(network) and name not in study.naming.known()
    ids = [] if is_reaction else study.naming.matches(name)
    enzymes = [e for e, enzyme in enumerate(network.enzymes) if enzyme.id in ids]
    columns = np.unique(network.demand[enzymes].nonzero()[1])
    if not enzymes:
        with suppress(EtcflowError):  # another dataset's model may have it
            named = [network.column(r) for r, sign in resolve(network, name).items() if sign > 0]
            rows, places = network.demand[:, named].nonzero()
            enzymes, columns = np.unique(rows).tolist(), np.array(named)[np.unique(places)]
    return [network.enzymes[e].id for e in enzymes], [network.reactions[j] for j in columns]
