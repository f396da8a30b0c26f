"""A user's file of particles."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from catalog.problems import some
from catalog.tables import read_table
from catalog.tables.grids import PARQUET, read_parquet
from catalog.tables.temperatures import HOTTEST, kelvin
from etcmodel.study import Study
from solvers.errors import EtcflowError

LABELS = ("particle", "name", "id", "label")
MAX_PARQUET_CELLS = 300_000_000  # twice all the particles of a run of the paper's size


def read_particles(path: str | Path, study: Study) -> pd.DataFrame:
    """A row for each particle and the prior's columns, indexed by the file's names if it has any."""
    path, names = Path(path), study.prior.names
    frame = _parquet(path, names) if path.suffix.lower() in PARQUET else _text(path, names)
    _check(frame, study, path)
    return frame


def _require(names: Sequence[str], present: Sequence[str], path: Path) -> None:
    counts = Counter(present)
    if repeated := [name for name in names if counts[name] > 1]:
        raise EtcflowError(f"{path} has a column more than once: {some(repeated, 5)}")
    if missing := [name for name in names if not counts[name]]:
        raise EtcflowError(
            f"{path} lacks {len(missing)} of the study's {len(names)} columns: {some(missing, 5)}"
        )


def _parquet(path: Path, names: Sequence[str]) -> pd.DataFrame:
    frame = read_parquet(path, MAX_PARQUET_CELLS)
    _require(names, list(frame.columns), path)
    label = next((label for label in LABELS if label in frame.columns), None)
    if label and frame.index.names == [None]:
        frame = frame.set_index(label)
    frame = frame[list(names)]
    for name, dtype in frame.dtypes.items():
        if not pd.api.types.is_any_real_numeric_dtype(dtype):
            raise EtcflowError(f"{path}: the column {name} is not numeric; it holds {dtype}")
    return frame.astype(float)


def _text(path: Path, names: Sequence[str]) -> pd.DataFrame:
    table = read_table(path, names)
    columns = {name: column for name in names if (column := table.find(name))}
    _require(names, list(columns), path)
    values = {
        name: kelvin(column)
        if name.endswith(("_Tm", "_Topt"))
        else column.converted({"": 1.0, "J/mol/K": 1.0, "kJ/mol/K": 1000.0})
        for name, column in columns.items()
    }
    first = table.columns[0]
    label = table.find(*LABELS) or (None if first in columns.values() else first)
    if label is None:
        return pd.DataFrame(values)
    index = pd.Index(label.cells, name=label.header or None)
    whole = all(
        cell.isascii() and cell.isdigit() and cell == str(int(cell)) for cell in label.cells
    )
    return pd.DataFrame(values, index.map(int) if whole else index)


def _check(frame: pd.DataFrame, study: Study, path: Path) -> None:
    if frame.empty:
        raise EtcflowError(f"{path} has no particles")
    if frame.index.has_duplicates:
        name = frame.index[frame.index.duplicated()][0]
        raise EtcflowError(f"{path} has more than one particle named {name!r}")
    values = frame.to_numpy()
    temperature = frame.columns.str.endswith(("_Tm", "_Topt"))
    for wrong, reason in (
        (~np.isfinite(values), "is blank or not finite"),
        (temperature & (values <= HOTTEST), "looks like Celsius: give kelvin"),
        (study.prior.violations(values), "breaks the rule Tm > Topt > 0, saturation > 0"),
    ):
        if wrong.any():
            row, column = np.unravel_index(wrong.argmax(), wrong.shape)
            count = wrong.any(axis=1).sum()
            raise EtcflowError(
                f"{path}, particle {frame.index[row]}: {frame.columns[column]} = "
                f"{values[row, column]:g} {reason} ({count} of {len(frame)} particles)"
            )
