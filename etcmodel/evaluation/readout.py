"""What one dataset observes of a culture's states."""

from collections.abc import Sequence

import numpy as np

from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.state import State
from etcmodel.study import Abundance
from solvers.errors import EtcflowError
from solvers.program import Floats


class Readout:
    """The observations made in one condition. Rows count from the study's first observation."""

    def __init__(self, culture: Culture, rows: Sequence[int], observables: Sequence[str]) -> None:
        defined = culture.dataset.observables
        position = {enzyme.id: e for e, enzyme in enumerate(culture.network.enzymes)}
        self.rows = np.array(rows)
        self.meters: list[tuple[int, str]] = []
        abundances = []
        for row, name in zip(rows, observables, strict=True):
            if isinstance(observable := defined.get(name), Abundance):
                if not culture.network.pooled[position[observable.enzyme]]:
                    raise EtcflowError(
                        f"the abundance of {observable.enzyme} cannot be scored: the model holds "
                        "it outside the pool, where any use up to its cap is as good as another"
                    )
                abundances.append((row, position[observable.enzyme]))
            else:
                self.meters.append((row, culture.meter_of[name]))
        self.enzyme_rows, self.enzymes = np.array(abundances, int).reshape(-1, 2).T

    def predict(self, state: State, into: Floats) -> None:
        for row, meter in self.meters:
            into[row] = state[meter]
        if len(self.enzymes):
            into[self.enzyme_rows] = state.enzyme_use()[self.enzymes]

    def gradients(
        self, state: State, floors: Floats | None, maintenance: bool
    ) -> list[tuple[int, Floats]]:
        """Each row's gradient, but for those of enzymes whose use is not above their floor."""
        found = [(row, state.gradient(meter, maintenance)) for row, meter in self.meters]
        if len(self.enzymes):
            floor = 0.0 if floors is None else floors[self.enzyme_rows]
            used = state.enzyme_use()[self.enzymes] > floor
            rows = self.enzyme_rows[used].tolist()
            found += zip(rows, state.use_gradient(self.enzymes[used], maintenance), strict=True)
        return found


def readouts(culture: Culture, first_row: int) -> list[Readout]:
    """One for each of the dataset's conditions."""
    seen: dict[object, list[tuple[int, str]]] = {c: [] for c in culture.dataset.conditions}
    for row, observation in enumerate(culture.dataset.observations, first_row):
        seen[observation.condition].append((row, observation.observable))
    return [Readout(culture, [r for r, _ in at], [o for _, o in at]) for at in seen.values()]
