"""What a dataset does at the prior mean, and what is amiss with that."""

from collections.abc import Iterator

import numpy as np

from etcmodel.checks.findings import Finding, place_of
from etcmodel.checks.trial import AT_LIMIT, Trial
from etcmodel.checks.values import CLEAR
from etcmodel.evaluation.state import State
from etcmodel.network.exchanges import exchanges
from etcmodel.status import Status
from etcmodel.study import Condition
from etcmodel.thermal import ZERO_CELSIUS
from solvers.errors import some
from solvers.problem import GROWTH, MAINTENANCE, PROTEIN, SUBSTRATE, Objective
from solvers.program import Floats

TIE = 1e-8  # states this near the optimum, relatively, are as good as it
MOST_CARBON = 500.0  # mmol C/gDW/h: 83 of glucose, four times what yeast takes when it ferments


class PriorMean:
    """A dataset simulated at the prior mean."""

    def __init__(self, trial: Trial) -> None:
        culture, conditions = trial.culture, trial.dataset.conditions
        demands = culture.demands(trial.study.prior.mean, conditions)
        self.trial, burdens, self.pool = trial, demands.log_burdens, demands.pool
        self.burdens: dict[Condition, Floats] = dict(zip(conditions, burdens, strict=True))
        self.ends = dict(zip(conditions, culture.simulate(conditions, *demands), strict=True))
        for end in self.ends.values():
            if end.failure:
                raise end.failure
        self.states: dict[Condition, State] = {c: e.state for c, e in self.ends.items() if e.state}

    def _bounds(self, condition: Condition, growth: float = 0.0) -> dict[str, tuple[float, float]]:
        """The bounds of `Trial.bounds`, with the maintenance that the prior mean has."""
        trial, bounds = self.trial, self.trial.bounds(condition, growth)
        upkeep = trial.culture.demands(trial.study.prior.mean, [condition]).maintenance
        return bounds if upkeep is None else {**bounds, MAINTENANCE: (upkeep[0], upkeep[0])}

    def protein_binds(self) -> bool:
        return any(
            state[PROTEIN] >= self.pool * AT_LIMIT or self.trial.full_enzymes(state)
            for state in self.states.values()
        )

    def unused_pool(self) -> Finding:
        condition, state = max(self.states.items(), key=lambda pair: pair[1][PROTEIN])
        limits = self.trial.limits(condition, state)
        return Finding(
            False,
            place_of(self.trial.dataset.name),
            f"the protein pool never binds at the prior mean ({state[PROTEIN] / self.pool:.0%} "
            "of it is used), so small changes in the thermal parameters change no prediction"
            + (f". Growth is held by {limits}" if limits else ""),
        )

    def excess_uptake(self) -> Iterator[Finding]:
        """Warns of an implausible uptake: a model may save protein by wasting a free substrate."""
        if not self.states:
            return
        network = self.trial.network
        flux = max(self.states.values(), key=lambda state: state[GROWTH]).fluxes()
        for exchange in exchanges(network).values():
            uptake = network.rate(exchange.uptake, flux)
            if exchange.organic and uptake * (exchange.carbons or 1) > MOST_CARBON:
                yield Finding(
                    False,
                    place_of(self.trial.dataset.name),
                    f"at the prior mean the model takes up {uptake:.0f} mmol/gDW/h of "
                    f"{exchange.name} ({exchange.id}), more than cells do. Growth can be fitted, "
                    "but the fluxes and limiting enzymes are not physiological. Limit it in medium",
                )

    def misplaced(self) -> bool:
        """Whether the prior puts the median enzyme's Topt far from every measured temperature."""
        prior = self.trial.study.prior
        topt, sd = (np.median(values[prior.where("Topt")]) for values in (prior.mean, prior.sd))
        return all(abs(c.celsius + ZERO_CELSIUS - topt) > sd for c in self.ends)

    def lost_growth(self) -> Iterator[Finding]:
        grew = [o for c, o in self.trial.rates().items() if o.value > CLEAR * o.sd]
        dead = sorted(
            (o for o in grew if o.condition not in self.states), key=lambda o: o.condition
        )
        if not dead:
            return
        seen = max(dead, key=lambda o: o.value)
        what = "no growth"
        if self.ends[seen.condition].status is Status.INFEASIBLE:
            what = "no way to meet its forced fluxes"
        elif self.trial.culture.chemostat:
            what = "washout"
        degrees = some(list(dict.fromkeys(f"{o.condition.celsius:g}" for o in dead)))
        yield Finding(
            False,
            place_of(self.trial.dataset.name, seen.origin),
            f"at the prior mean the model has {what} at {degrees} °C, where growth was measured. "
            f"At {seen.condition.celsius:g} °C {self._obstacle(seen.condition, seen.value)}",
        )

    def _obstacle(self, condition: Condition, rate: float) -> str:
        trial, burdens = self.trial, self.burdens[condition]
        problem = trial.problem(condition, self.pool, burdens)
        state = problem.least_protein(self._bounds(condition, rate))
        if state is not None:
            use = state.enzyme_use() * trial.network.pooled
            order = np.argsort(-use)[:3]
            main = order[use[order] >= 0.1 * use.max()]
            return (
                f"it would need {state[PROTEIN] / self.pool:.3g} times the pool, "
                f"{use[main].sum() / use.sum():.0%} of it for {trial.names(main)}"
            )
        # No pool would do, so caps are in the way: those that the burdens would overfill.
        state = trial.problem(condition, self.pool).least_protein(self._bounds(condition))
        if state is None:
            return "the medium cannot pay for maintenance"
        with np.errstate(divide="ignore", invalid="ignore"):
            fill = np.log(state.enzyme_use() / trial.network.caps) + burdens[trial.culture.enzymes]
        over = [e for e in np.argsort(-fill) if fill[e] > 0]
        return f"the caps are too low for {trial.names(over) or 'the enzymes that it needs'}"

    def undetermined(self) -> Iterator[Finding]:
        """Finds observables that differ among equally good states, and so depend on the solver."""
        trial, culture = self.trial, self.trial.culture
        ends = dict.fromkeys(extreme(self.states) for extreme in (min, max) if self.states)
        for name, row_name in culture.row_name_of.items():
            noise = min(
                (o.sd for o in trial.dataset.observations if o.observable == name), default=0
            )
            if row_name in (GROWTH, SUBSTRATE) or not noise > 0:
                continue
            for condition in ends:
                low, high = self._range(condition, row_name, 100 * noise)
                if high - low > 0.1 * noise:
                    yield Finding(
                        high - low > noise,
                        f"{place_of(trial.dataset.name)}.observables.{name}",
                        f"it is undetermined: at {condition.celsius:g} °C, equally good states "
                        f"give anything from {low:.3g} to {high:.3g}. Observe a sum that takes in "
                        "the other route, or close that route",
                    )
                    break

    def _range(self, condition: Condition, row_name: str, widest: float) -> tuple[float, float]:
        state = self.states[condition]
        bounds = self._bounds(condition, state[GROWTH] * (1 - TIE))
        if self.trial.culture.chemostat:
            bounds[GROWTH] = (condition.dilution, condition.dilution)
            bounds[SUBSTRATE] = (-np.inf, state[SUBSTRATE] + TIE * abs(state[SUBSTRATE]))
        bounds[row_name] = (state[row_name] - widest, state[row_name] + widest)
        problem = self.trial.problem(condition, state[PROTEIN] * (1 + TIE), self.burdens[condition])
        found = [
            problem.optimise([Objective(row_name, up)], bounds) or state for up in (False, True)
        ]
        return found[0][row_name], found[1][row_name]
