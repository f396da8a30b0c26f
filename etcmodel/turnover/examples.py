"""What the learners see: the features of Heckmann et al. 2018, and labelled rows of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from solvers.program import Floats, Indices

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]  # `map`, or a pool's

TARGETS = {"kappmax": "kapp,max", "kcat": "in vitro kcat"}
FLUX = "log10_flux"
WITHOUT_FLUX = "ensemble without flux"  # its predictions with the flux feature hidden
NETWORK = (FLUX, "generalist", "substrates")
MASS = "log10_kilodaltons"
SEQUENCE = ("hydropathy", "isoelectric_point", "aromaticity")  # beyond the paper's set
STRUCTURE = (
    "disorder",
    "site_residues",
    "site_hydropathy",
    "site_depth",
    "site_accessibility",
    "site_exposed",
    "site_structure",
)
CHEMISTRY = ("ec_class", "log10_km", "log10_substrate", "log10_product", "efficiency")
ASSAY = ("ph", "inverse_kelvin")  # belong to a measurement of kcat, not to a reaction
FEATURES = (*NETWORK, MASS, *SEQUENCE, *STRUCTURE, *CHEMISTRY)
FEWEST_COMPLETE = 20  # with fewer complete rows, every model is trained on imputed ones

# A category is stored as a number: the index of its level here.
LEVELS = {
    "site_exposed": ("buried", "exposed"),
    "site_structure": ("coil", "helix", "strand"),
    "ec_class": ("1", "2", "3", "4", "5", "6", "7"),
}


@dataclass(frozen=True, eq=False)
class Examples:
    """A row for each measurement. NaN marks a feature that is not known."""

    target: str
    names: tuple[str, ...]
    features: Floats
    labels: Floats  # log10 of 1/s
    directions: NDArray[np.str_]
    enzymes: Indices  # rows with one number share an enzyme, and so a grouped fold
    sparse: NDArray[np.bool_]  # features too rare to impute, whose gaps take the median

    @classmethod
    def of(cls, target: str, table: pd.DataFrame, names: Iterable[str]) -> "Examples":
        """From the columns `names`, `label`, `direction` and `enzyme`."""
        known = tuple(name for name in names if name in table and table[name].nunique() > 1)
        features = table[list(known)].to_numpy(float)
        sparse = (np.isnan(features).mean(axis=0) > 0.5) | np.isin(known, ASSAY)
        labels, directions = table["label"].to_numpy(float), table["direction"].to_numpy(str)
        return cls(
            target, known, features, labels, directions, table["enzyme"].factorize()[0], sparse
        )

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Indices | NDArray[np.bool_]) -> "Examples":
        return replace(
            self,
            features=self.features[rows],
            labels=self.labels[rows],
            directions=self.directions[rows],
            enzymes=self.enzymes[rows],
        )

    def complete(self, features: Floats | None = None) -> NDArray[np.bool_]:
        """Mark the rows, of these examples or of `features`, that need no imputation."""
        values = self.features if features is None else features
        return np.asarray(~np.isnan(values[:, ~self.sparse]).any(axis=1))

    def complete_if_enough(self) -> "Examples":
        complete = self.complete()
        return self.take(complete) if complete.sum() >= FEWEST_COMPLETE else self
