"""Predicted proteomes beside measured ones, as in figure 4 of Heckmann et al. 2018."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Protocol

import numpy as np
import pandas as pd

from etcmodel.turnover.examples import Mapper
from etcmodel.turnover.proteome.moment import Proteome
from solvers.errors import EtcflowError

# The paper's four vectors, and its three comparisons as (from these vectors, to these).
PUBLISHED = ("kcat-median", "kcat-ml", "kappmax-median", "kappmax-ml")
REDUCTIONS = {
    "kapp,max against kcat": (PUBLISHED[:2], PUBLISHED[2:]),
    "learning against the median, kapp,max": (PUBLISHED[2:3], PUBLISHED[3:]),
    "learning against the median, kcat": (PUBLISHED[:1], PUBLISHED[1:2]),
}
PAPER_PERCENT = {"moment": (43, 34, 7), "me": (43, 20, 1)}


class Model(Protocol):
    def grow(self, source: str) -> Proteome: ...


def _predict(
    build: Callable[[pd.Series], Model], sources: Mapping[str, str], job: tuple[str, pd.Series]
) -> pd.DataFrame:
    name, turnover = job
    model, parts = build(turnover), []
    for condition, exchange in sources.items():
        growth, mass = model.grow(exchange)
        about = {"vector": name, "condition": condition, "growth": growth}
        parts.append(pd.DataFrame({**about, "gene": mass.index, "predicted": mass.to_numpy()}))
    return pd.concat(parts)


def predict(
    build: Callable[[pd.Series], Model],
    vectors: Mapping[str, pd.Series],
    sources: Mapping[str, str],
    mapper: Mapper = map,
) -> pd.DataFrame:
    """A row for each vector, condition and gene, with the protein's mass in g/gDW."""
    return pd.concat(mapper(partial(_predict, build, sources), vectors.items()), ignore_index=True)


def compare(
    predicted: pd.DataFrame,
    measured: pd.DataFrame,
    excluded: Collection[str],
    scale_first: bool,
) -> pd.DataFrame:
    """Add both sides as mass fractions, for the genes that every vector expresses.

    `measured` has a row a gene and a column a condition, in any unit of mass. With `scale_first`
    a vector's fractions sum to 1 over its own genes, and otherwise over the shared ones.
    """
    table = predicted.copy()
    keys = pd.MultiIndex.from_frame(table[["gene", "condition"]])
    seen = pd.Series(measured.stack().reindex(keys).to_numpy(), table.index)
    usable = (table["predicted"] > 0) & (seen > 0) & ~table["gene"].isin(excluded)
    table["compared"] = usable.groupby([table["condition"], table["gene"]]).transform("all")
    if not table["compared"].any():
        raise EtcflowError("no measured protein is expressed under all of these turnover vectors")
    for side, mass in (("predicted", table["predicted"]), ("measured", seen)):
        kept = mass.where(usable if scale_first else table["compared"])
        total = kept.groupby([table["vector"], table["condition"]]).transform("sum")
        table[f"{side}_fraction"] = kept / total
    return table


def errors(compared: pd.DataFrame) -> pd.DataFrame:
    """The RMSE of log10 mass fractions, for each vector and condition."""
    rows = compared[compared["compared"]]
    squares = np.log10(rows["predicted_fraction"] / rows["measured_fraction"]) ** 2
    groups = rows.assign(square=squares).groupby(
        ["vector", "condition"], as_index=False, sort=False
    )
    table = groups.agg(growth=("growth", "first"), genes=("gene", "size"), rmse=("square", "mean"))
    return table.assign(rmse=np.sqrt(table["rmse"]))


def reductions(by_condition: pd.DataFrame, method: str) -> pd.DataFrame:
    """The fall in mean RMSE between the paper's vectors, in percent."""
    mean = by_condition.groupby("vector")["rmse"].mean()
    rows = [
        (name, 100 * (1 - mean[list(after)].mean() / mean[list(before)].mean()), paper)
        for (name, (before, after)), paper in zip(
            REDUCTIONS.items(), PAPER_PERCENT[method], strict=True
        )
    ]
    return pd.DataFrame(rows, columns=["comparison", "percent", "paper_percent"])


def assess(
    predicted: pd.DataFrame, measured: pd.DataFrame, excluded: Collection[str], method: str
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The proteomes, their errors, and the paper's reductions.

    An error depends on the genes that it is taken over, so other vectors have no say in the last.
    """
    scale_first = method == "moment"
    compared = compare(predicted, measured, excluded, scale_first)
    paper = errors(
        compare(predicted[predicted["vector"].isin(PUBLISHED)], measured, excluded, scale_first)
    )
    alone = paper[["vector", "condition", "rmse"]].rename(columns={"rmse": "rmse_among_published"})
    return compared, errors(compared).merge(alone, how="left"), reductions(paper, method)
