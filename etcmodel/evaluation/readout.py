"""What one dataset observes of its culture's states."""

import numpy as np

from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.state import States
from etcmodel.study import Abundance
from solvers.errors import EtcflowError
from solvers.program import Floats, Indices

Gradients = tuple[Indices, Indices, Floats]  # each one's row of observations, condition and values


class Readout:
    """Where each of a dataset's observations is found in the states of its conditions.

    `rows` count from the study's first observation. `fluxes` and `abundances` each have three
    lines: the rows, their conditions, and their columns in the readings or the enzyme use.
    """

    def __init__(self, culture: Culture, first_row: int) -> None:
        dataset, names = culture.dataset, list(culture.named_fluxes)
        place = {condition: k for k, condition in enumerate(dataset.conditions)}
        position = {enzyme.id: e for e, enzyme in enumerate(culture.network.enzymes)}
        self.rows = slice(first_row, first_row + len(dataset.observations))
        self.conditions = np.array([place[seen.condition] for seen in dataset.observations], int)
        # The row for each condition's protein: that of what it optimises, if that was measured.
        self.protein_rows = first_row + np.unique(self.conditions, return_index=True)[1]
        for row, seen in enumerate(dataset.observations, first_row):
            if dataset.drives(seen.observable):
                self.protein_rows[place[seen.condition]] = row
        fluxes, abundances = [], []
        for row, seen in enumerate(dataset.observations, first_row):
            k, observable = place[seen.condition], dataset.observables.get(seen.observable)
            if not isinstance(observable, Abundance):
                fluxes.append((row, k, names.index(culture.row_name_of[seen.observable])))
            elif culture.network.pooled[position[observable.enzyme]]:
                abundances.append((row, k, position[observable.enzyme]))
            else:
                raise EtcflowError(
                    f"the abundance of {observable.enzyme} cannot be scored: the model holds "
                    "it outside the pool, where any use up to its cap is as good as another"
                )
        self.fluxes, self.abundances = (
            tuple(np.array(found, int).reshape(-1, 3).T.copy()) for found in (fluxes, abundances)
        )

    def rows_of(self, condition: int) -> Indices:
        return self.rows.start + np.flatnonzero(self.conditions == condition)

    def predict(self, states: States, into: Floats) -> None:
        """`into` is (particle, observation), and `states` has the particles' conditions."""
        first = np.arange(len(into))[:, None] * (len(states.found) // len(into))
        rows, conditions, columns = self.fluxes
        into[:, rows] = states.readings[first + conditions, columns]
        rows, conditions, enzymes = self.abundances
        if len(rows):
            into[:, rows] = states.enzyme_use[first + conditions, enzymes]

    def gradients(self, states: States, first: int, floors: Floats | None) -> list[Gradients]:
        """Those of the particle whose conditions start at `first` in the states.

        A condition with no state has none, and nor has an enzyme whose use is not above its floor.
        """
        kept = states.found[first + self.fluxes[1]]
        rows, conditions, columns = (line[kept] for line in self.fluxes)
        found = [(rows, conditions, states.gradients(first + conditions, columns))]
        rows, conditions, enzymes = self.abundances
        if len(rows):
            used, at = states.enzyme_use, first + conditions
            kept = states.found[at] & (used[at, enzymes] > (0 if floors is None else floors[rows]))
            rows, conditions, enzymes = (line[kept] for line in self.abundances)
            found.append((rows, conditions, states.use_gradients(first + conditions, enzymes)))
        return found
