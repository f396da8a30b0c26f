"""What the measurements say about each condition, before any model is solved."""

import numpy as np
import pandas as pd

from etcmodel.likelihood import Likelihood
from etcmodel.thermal import ZERO_CELSIUS
from solvers.errors import EtcflowError

OUTLIER = 3.0  # standard deviations beyond which noise is no explanation


class Layout:
    """Arrays with an entry for each observation.

    A driver is what a culture optimises: growth in a batch, and uptake in a chemostat.
    """

    def __init__(self, observations: pd.DataFrame) -> None:
        self.likelihood = likelihood = Likelihood(observations)
        self.observed, self.sd, self.ceiling = (
            likelihood.observed,
            likelihood.sd,
            likelihood.ceiling,
        )
        if len(wrong := observations[~((self.sd > 0) & np.isfinite(self.sd + self.observed))]):
            row = wrong.iloc[0]
            raise EtcflowError(
                f"gauss-newton needs a value and a positive standard deviation for every "
                f"measurement, but {row['observable']} in {row['dataset']} at "
                f"{row['temperature']:g} °C is {row['observed']:g} ± {row['sd']:g}"
            )
        self.driver = observations["driver"].to_numpy(bool)
        self.chemostat = observations["dilution"].to_numpy() > 0
        self.flux = ~self.ceiling & ~self.driver
        conditions = ["dataset", "temperature", "dilution", "medium"]
        groups = observations.groupby(conditions).ngroup().to_numpy()
        self.first = np.unique(groups, return_index=True)[1][groups]  # row of the same condition
        self.with_fluxes = np.isin(groups, groups[self.flux])  # its condition has such a flux
        alive = (likelihood.side <= 0) & (np.abs(self.observed) > OUTLIER * self.sd)
        celsius = observations["temperature"].to_numpy(float)
        self.hottest_kelvin = ZERO_CELSIUS + celsius[alive].max(
            initial=celsius.min()
        )  # with growth
        # How clearly a chemostat's fluxes differ from the zeros of a washout, as a mean square.
        squares = pd.Series((self.observed / self.sd) ** 2).mask(self.ceiling)
        signal = squares.groupby(groups).transform("mean").to_numpy()
        self.washed_out = self.chemostat & (signal < 2)
        self.running = self.chemostat & (signal > 4)
        uptakes = observations["observed"].where(self.running & self.driver)
        by_dataset, dilution = observations["dataset"], observations["dilution"]
        self.most_uptake = uptakes.groupby(by_dataset).transform("max").fillna(0).to_numpy()
        # A chemostat at about the best yield seen says only that the pool suffices, unless it makes
        # a product that others do not.
        least = (uptakes / dilution).groupby(by_dataset).transform("min") * dilution
        rates = observations["observed"].abs().where(self.running & self.flux)
        lowest = rates.groupby(likelihood.quantity).transform("min")
        overflows = np.isin(groups, groups[(lowest < self.sd) & (rates > OUTLIER * self.sd)])
        self.at_best_yield = (uptakes < least + OUTLIER * self.sd).to_numpy() & ~overflows
