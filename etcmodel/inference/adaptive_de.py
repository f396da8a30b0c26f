"""CrowdingDE that learns its own F and CR, after SHADE (Tanabe and Fukunaga 2013)."""

from dataclasses import replace

import numpy as np

from etcmodel.inference.crowding_de import CrowdingDE, move_within, runs
from etcmodel.inference.method import Archive, Ids, State
from etcmodel.inference.options import CHILDREN, POPULATION
from solvers.program import Floats

MEMORY = 8  # generations of successful settings that are remembered
ELITE = 0.1  # the share of the population that children are drawn towards


class AdaptiveDE(CrowdingDE):
    """Each child draws its F and its run length near settings that have lately succeeded.

    The run length, 1 / (1 − CR) on average in CrowdingDE, adapts on a log scale: with thousands of
    parameters, every useful CR lies within 0.01 of 1.
    """

    name = "adaptive-de"
    declared = (replace(POPULATION, least=4), CHILDREN)

    def start(self) -> State:
        return {
            **super().start(),
            "scales": np.full(MEMORY, 0.5),
            "log_lengths": np.full(MEMORY, np.log(len(self.prior.names) / 2)),
        }

    def settings(self, state: State, first_id: int) -> tuple[Floats, Floats]:
        """F and ln(run length) for each child of the generation whose ids start here."""
        rng, count = self.stream(first_id), self.options["children"]
        slots = rng.integers(MEMORY, size=count)
        scales = np.abs(state["scales"][slots] + 0.1 * rng.standard_cauchy(count))
        log_lengths = rng.normal(state["log_lengths"][slots], 0.7)
        return np.minimum(scales, 1.0), np.clip(log_lengths, 0, np.log(len(self.prior.names)))

    def breed(
        self, parents: Ids, state: State, archive: Archive, rng: np.random.Generator
    ) -> Floats:
        primary, plus, minus = map(archive.particles, parents)
        ranked = state["live"][np.argsort(-archive.r2(state["live"]), kind="stable")]
        elite = archive.particles(
            rng.choice(ranked[: max(2, int(ELITE * self.size))], len(primary))
        )
        scales, log_lengths = self.settings(state, archive.next_id)
        # Only half are drawn to the elite, which may all lie in one niche and starve the others.
        drawn = rng.random((len(primary), 1)) < 0.5
        steps = scales[:, None] * (drawn * (elite - primary) + plus - minus)
        crossed = runs(rng, np.rint(np.exp(log_lengths)), primary.shape[1])
        return move_within(self.prior, primary, steps * crossed)

    def adapt(self, state: State, ids: Ids, gains: Floats) -> State:
        if not gains.any():
            return state
        scales, log_lengths = self.settings(state, int(ids[0]))
        scale = np.average(scales, weights=gains * scales)  # the Lehmer mean, which resists decay
        return {
            "scales": np.append(state["scales"][1:], scale),
            "log_lengths": np.append(
                state["log_lengths"][1:], np.average(log_lengths, weights=gains)
            ),
        }
