"""Permuted priors: a test of how much a fit owes to each enzyme's own prior."""

from dataclasses import replace

import numpy as np

from etcmodel.study import Study


def permute_prior(study: Study, seed: int) -> Study:
    """Give each enzyme another's prior means and deviations of Tm, Topt and dCpt, all together."""
    prior = study.prior
    ring = np.random.default_rng(seed).permutation(prior.enzymes)
    donors = np.empty_like(ring)
    donors[ring] = np.roll(ring, 1)  # one cycle through all, so that none keeps its own
    mean, sd = prior.mean.copy(), prior.sd.copy()
    for values in (mean, sd):
        prior.thermal(values)[:] = prior.thermal(values)[donors]
    note = f"The priors are permuted among the enzymes (seed {seed}): no enzyme has its own."
    return replace(
        study,
        prior=replace(prior, mean=mean, sd=sd),
        measured_tm=frozenset(),
        notes=(*study.notes, note),
    )
