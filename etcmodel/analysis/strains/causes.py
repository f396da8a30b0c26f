"""Which of a strain's changes its difference from the reference needs."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.intervals import interval, prefixed
from etcmodel.analysis.strains.pairs import NAMED_GENES, StrainPair, block_of
from etcmodel.parameters.strains import IN_KELVIN
from solvers.program import Floats

LEAST_SHARE = 0.1  # A cause is needed if it has more of the difference in nearly all members.


def strain_causes(
    ensemble: Ensemble, pairs: Sequence[StrainPair], differing: Collection[str]
) -> pd.DataFrame:
    """A row for each change that a strain may have. `low` to `high` is its size, in its `unit`.

    The `cause` is a kind of change, a named gene, all named genes together, or the knock-outs. Its
    `share_` is the part of the difference in the measured conditions that goes when it alone is
    undone. Causes interact, so shares need not add up to 1. `first` is the share of the members in
    which it is the largest. Only a cause that is `needed` is an answer.
    """
    study, tables = ensemble.study, []
    for strain in dict.fromkeys(pair.dataset.strain for pair in pairs):
        own = [pair for pair in pairs if pair.dataset.strain == strain]
        shares = _shares(own)
        rivals = shares.drop(columns=NAMED_GENES, errors="ignore").dropna()
        first = rivals.idxmax(axis=1).value_counts(normalize=True) if rivals.size else {}
        causes = pd.DataFrame(
            {
                "strain": strain,
                "reference": own[0].counterpart.strain,
                "cause": shares.columns.astype(str),
                **prefixed("share", interval(shares.to_numpy(float))),
                "first": [first.get(c, 0.0) if c in rivals else np.nan for c in shares],
            }
        )
        agreed = ensemble.claims.may_name((shares > LEAST_SHARE).mean(), len(shares))
        causes["needed"] = agreed & (strain in differing)
        block = block_of(study, strain)
        sizes = block.sizes(ensemble.particles[:, study.space.parts[block]])
        in_kelvin = np.isin([change.kind for change in block.changes], IN_KELVIN)
        changes = {
            "cause": [change.cause for change in block.changes],
            "change": [change.kind for change in block.changes],
            "unit": np.where(in_kelvin, "K", "factor"),
            **interval(np.where(in_kelvin, sizes, np.exp(sizes))),
        }
        table = causes.merge(pd.DataFrame(changes)[block.prior.sd > 0], "left", "cause")
        tables.append(table.fillna({"change": "", "unit": ""}))
    return pd.concat(tables, ignore_index=True)


def _shares(pairs: Sequence[StrainPair]) -> pd.DataFrame:
    """Each cause's share, as (member, cause): its effect projected on the whole difference."""
    weights = np.concatenate([p.supports(p.measured) / p.measured["sd"].to_numpy() for p in pairs])

    def strain_less(others: Sequence[Floats]) -> Floats:
        return (np.hstack([pair.strain for pair in pairs]) - np.hstack(others)) * weights

    whole, shares = strain_less([pair.reference for pair in pairs]), {}
    for cause in dict.fromkeys(cause for pair in pairs for cause in pair.undone):
        part = strain_less([pair.undone.get(cause, pair.strain) for pair in pairs])
        with np.errstate(invalid="ignore"):  # Nothing has a share in no difference.
            shares[cause] = (part * whole).sum(axis=1) / (whole**2).sum(axis=1)
    return pd.DataFrame(shares, index=range(len(whole)))
