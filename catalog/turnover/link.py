"""The `[turnover]` table of a study file."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from catalog.turnover.tables import read_turnover
from etcmodel.study import Study
from etcmodel.turnover.link import CLIP, with_turnover
from solvers.errors import EtcflowError


def study_table(
    path: str | Path,
    kind: str | None = None,
    celsius: float | None = None,
    counts: str | None = None,
    measured_only: bool | None = False,
) -> pd.DataFrame:
    """The rows of one kind. The arguments state what the table's own columns do not."""
    table = read_turnover(path)
    if kind:
        table = table[table["kind"].isin((kind, ""))].assign(kind=kind)
    if measured_only:
        table = table[table["measured"]]
    if table.empty:
        raise EtcflowError(
            f"{path} has no {'measured ' * bool(measured_only)}values of {kind or 'any kind'}"
        )
    if table["kind"].nunique() > 1 or not all(table["kind"]):
        raise EtcflowError(f'say which kind to take from {path}: kind = "kappmax" or kind = "kcat"')
    if celsius is not None:
        if not -30 <= celsius <= 130:
            raise EtcflowError(f"celsius is {celsius:g}: expected a temperature from -30 to 130 °C")
        table = table.assign(
            celsius=table["celsius"].mask(table["celsius"].isna() & ~table["extrapolated"], celsius)
        )
    for place in table.loc[table["celsius"].isna() & ~table["extrapolated"], "where"][:1]:
        raise EtcflowError(
            f"{place} states no temperature: add a column 'temperature', or set celsius"
        )
    table = table.assign(counts=table["counts"].replace("", counts or ""))
    for place in table.loc[table["counts"] == "", "where"][:1]:
        raise EtcflowError(
            f"{place} does not say what its value is per: add a column 'counts', or set"
            ' counts = "subunits" or counts = "complexes"'
        )
    return table.reset_index(drop=True)


def apply_turnover(
    study: Study,
    path: str | Path,
    pool_saturation: float | None = None,
    clip: Sequence[float] | None = None,
    **stated: str | float | bool | None,
) -> tuple[Study, dict[str, float]]:
    """The study with the table's kcats, and the deviation of ln kcat that it gives each column."""
    low, high = clip or CLIP
    table = study_table(path, **stated)  # type: ignore[arg-type]
    study, accounts = with_turnover(study, table, pool_saturation, (low, high))
    return study, {r: sd for account in accounts.values() for r, sd in account.ln_sd.items()}
