"""The bimodal toy problem of Pettersen and Almaas 2023 (equations 1 and 2, Figure 3)."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from etcmodel.evaluation.outcomes import Answer, Evaluate, Item, Outcomes, Wants
from etcmodel.prior import Prior
from etcmodel.status import Status
from solvers.program import Floats

OPTIMA = np.array([[1.0, 1.0], [-1.0, -1.0]])
GENERATIONS = 200
OPTIONS: dict[str, dict[str, Any]] = {  # the paper's, for its two methods
    "smc-abc": {"population": 32, "children": 32},
    "crowding-de": {"population": 32, "children": 16, "scale_factor": 0.5, "crossover": 0.5},
    "adaptive-de": {"population": 32, "children": 16},
    "gauss-newton": {"population": 32},
    "mcmc": {"population": 32, "chains": 8, "steps": 5},
}


class Toy:
    """R² = 1 / (1 + |p − (1, 1)|² |p + (1, 1)|²) for p = (x, y), with x and y ~ N(0, 0.2²).

    That product of squares equals (x² − y²)² + (2xy − 2)², which gives the methods that fit
    residuals two observations. There are no enzymes, so no protein is ever needed.
    """

    prior = Prior(("x", "y"), np.zeros(2), np.full(2, 0.2))
    observations = pd.DataFrame(
        {
            "dataset": "toy",
            "temperature": 0.0,
            "dilution": 0.0,
            "medium": "",
            "observable": ["x² − y²", "2xy"],
            "observed": [0.0, 2.0],
            "sd": 0.05,
            "ceiling": False,
            "driver": False,
            "relation": "=",
            "pooled": True,
        }
    )

    def run(
        self, particles: Floats, wants: Wants = Wants.SCORES, targets: Floats | None = None
    ) -> Outcomes:
        x, y = particles.T
        predicted = np.column_stack([x * x - y * y, 2 * x * y])
        r2 = 1 / (1 + ((predicted - self.observations["observed"].to_numpy()) ** 2).sum(axis=1))
        status = np.full(predicted.shape, Status.OPTIMAL, np.int8)
        extra: dict[str, Any] = {}
        if Wants.DERIVATIVES in wants:
            slopes = (sp.csr_array(2 * np.array([[a, -b], [b, a]])) for a, b in particles)
            extra["jacobian"] = np.fromiter(slopes, object, len(r2))
        if Wants.PROTEIN in wants:
            extra["protein"] = np.full(predicted.shape, np.nan)
        if Wants.PROTEIN | Wants.DERIVATIVES in wants:
            extra["protein_jacobian"] = np.fromiter((sp.csr_array((2, 2)) for _ in r2), object)
        return Outcomes(r2, r2[:, None], predicted, status, **extra)

    def in_parts(
        self, function: Callable[[Evaluate, Sequence[Item]], Answer], items: Sequence[Item]
    ) -> list[Answer]:
        return [function(self.run, items)]
