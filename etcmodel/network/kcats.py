"""The turnover numbers that a network's enzyme demands stand for."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from etcmodel.network.network import Network
from solvers.errors import EtcflowError


def kcats_per_s(network: Network) -> sp.csr_array:
    """(enzyme, reaction): the turnover of one chain. It is NaN where the mass is unknown."""
    kilodaltons = np.array([enzyme.kilodaltons or np.nan for enzyme in network.enzymes])
    kcats = network.demand.copy()
    kcats.eliminate_zeros()
    kcats.data = np.repeat(kilodaltons, np.diff(kcats.indptr)) / (3600 * kcats.data)
    return kcats


def with_kcats_per_s(network: Network, kcats: Mapping[str, float]) -> Network:
    """Set these columns' kcats. Subunits keep their ratios, with the scarcest at one copy."""
    present, scale = kcats_per_s(network).tocsc(), np.ones(len(network.reactions))
    for reaction, per_s in kcats.items():
        j = network.column(reaction)
        scale[j] = present[:, [j]].data.max() / per_s
        if np.isnan(scale[j]):
            raise EtcflowError(
                f"the model gives no mass for the enzyme of {reaction}, so a kcat says nothing of "
                "its cost. Give both in a [turnover] table"
            )
    return replace(network, demand=sp.csr_array(network.demand @ sp.diags_array(scale)))
