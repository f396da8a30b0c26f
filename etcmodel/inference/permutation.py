"""Permuted priors: a test of how much a fit owes to each enzyme's own prior."""

from dataclasses import replace

import numpy as np

from etcmodel.study import Study
from etcmodel.thermal import THERMAL


def permute_prior(study: Study, seed: int) -> Study:
    """Give each enzyme another's prior means and deviations of Tm, Topt and dCpt, all together."""
    prior, ring = study.prior, np.random.default_rng(seed).permutation(len(study.enzymes))
    donors = np.empty_like(ring)
    donors[ring] = np.roll(ring, 1)  # one cycle through all, so that none keeps its own
    source = np.arange(len(prior.names))
    for kind in THERMAL:
        source[prior.where(kind)] = prior.where(kind)[donors]
    note = f"The priors are permuted among the enzymes (seed {seed}): no enzyme has its own."
    permuted = study.with_prior(prior.mean[source], prior.sd[source])
    return replace(permuted, measured_tm=frozenset(), notes=(*study.notes, note))
