"""Checks of the prior and the measurements that need no solver."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from etcmodel.checks.experiment import protein_warning
from etcmodel.checks.findings import Finding, place_of
from etcmodel.study import Dataset, Study
from solvers.errors import some

CLEAR = 3.0  # standard deviations: beyond this, noise is no explanation
FASTEST_KNOWN = 6.0  # 1/h, a doubling in seven minutes


def check_prior(study: Study) -> Iterator[Finding]:
    prior = study.prior
    tm, topt, dcpt = (prior.mean[prior.where(kind)] for kind in ("Tm", "Topt", "dCpt"))
    tm_sd, topt_sd = (prior.sd[prior.where(kind)] for kind in ("Tm", "Topt"))
    hopeless = topt - tm > 2 * np.hypot(tm_sd, topt_sd)

    def listing(marked: NDArray[np.bool_], error: bool, message: str) -> Iterator[Finding]:
        if marked.any():
            names = some([study.enzymes[e].id for e in np.flatnonzero(marked)])
            yield Finding(error, "prior", message.format(names))

    yield from listing(hopeless, True, "Topt is far above Tm for {}; an enzyme needs Tm > Topt")
    yield from listing(
        (topt >= tm) & ~hopeless,
        False,
        "Topt is not below Tm for {}; draws keep Tm > Topt, which moves both from their means",
    )
    yield from listing(
        dcpt >= 0, False, "dCpt is not negative for {}, so Topt is no peak; is a minus sign lost?"
    )
    if warning := protein_warning(study, study.prior.mean):
        yield Finding(False, "saturation", warning)


def check_data(study: Study) -> Iterator[Finding]:
    for dataset in study.datasets:
        seen = dataset.observations
        for o in seen:
            place = place_of(dataset.name, o.origin)
            if not (np.isfinite(o.value) and 0 < o.sd < np.inf):
                yield Finding(True, place, f"{o.observable} needs a value and a deviation above 0")
        yield from _check_rates(dataset)


def _check_rates(dataset: Dataset) -> Iterator[Finding]:
    rates = [o for o in dataset.observations if o.observable == "growth"]
    for o in [o for o in rates if o.value < -CLEAR * o.sd][:1]:
        message = f"growth is {o.value:g} 1/h, but the model has no death: it predicts 0 at least"
        yield Finding(False, place_of(dataset.name, o.origin), message)
    noise, top = np.median([o.sd for o in rates] or [0]), max([o.value for o in rates] or [0])
    if noise > top > 0:
        message = (
            f"the deviation of growth, typically {noise:.3g} 1/h, exceeds every rate, so the "
            "fit would learn little. Is it in per cent, or that of the temperature?"
        )
        yield Finding(False, place_of(dataset.name), message)
    for o in [o for o in rates if o.value > FASTEST_KNOWN][:1]:
        yield Finding(
            True,
            place_of(dataset.name, o.origin),
            f"growth is {o.value:g} 1/h, faster than any known organism. If the table is in "
            "another unit, state it in the header, as in 'growth rate (1/d)'",
        )
