"""Which of a run's particles the analyses describe."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from etcmodel.inference.method import Ids

SAMPLE = 20  # particles for the analyses that solve the model, as in the paper


@dataclass(frozen=True, eq=False)
class Selection:
    ids: Ids  # ascending
    description: str
    rule: str  # the same in a word or two
    below_threshold: bool = False  # too few passed, so these are merely the best

    def sample(self, count: int = SAMPLE) -> Ids:
        """At most `count` ids, ascending. A larger sample contains every smaller one."""
        return np.sort(np.random.default_rng(0).permutation(self.ids)[:count])


def select(r2: pd.Series, population: Ids, threshold: float | None) -> Selection:
    """Every particle ever evaluated whose R² passes the threshold, or else the best ones.

    `r2` is indexed by particle id. One or two lucky particles would pass for certainty, so fewer
    than SAMPLE count as too few. With no threshold, the final population is taken whole: cutting
    an ensemble that samples a posterior would make its intervals too narrow.
    """
    if threshold is None:
        return Selection(
            np.sort(population), f"the whole ensemble of {len(population):,}", "ensemble"
        )
    passed = np.sort(r2.index[r2 > threshold].to_numpy(np.int64))
    if len(passed) >= SAMPLE:
        return Selection(
            passed, f"the {len(passed):,} with R² > {threshold:g}", f"R² > {threshold:g}"
        )
    best = r2.dropna().nlargest(SAMPLE)
    few = {0: "none has", 1: "only one has"}.get(len(passed), f"only {len(passed)} have")
    return Selection(
        np.sort(best.index.to_numpy(np.int64)),
        f"the best {len(best)} (R² {best.min():.3f} to {best.max():.3f}), "
        f"as {few} R² > {threshold:g}",
        "best",
        below_threshold=len(best) > len(passed),
    )
