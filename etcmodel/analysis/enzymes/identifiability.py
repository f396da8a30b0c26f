"""Which parameters the data constrain, and in how many directions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from etcmodel.analysis.claims import FEWEST_FOR_SPREAD
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.enzymes.ranking import enzyme_table, step_table
from etcmodel.analysis.enzymes.scan import GrowthScan
from etcmodel.analysis.intervals import interval, prefixed
from etcmodel.evaluation.outcomes import Wants
from etcmodel.parameters.shifts import ShiftBlock
from etcmodel.prior import Prior
from etcmodel.study import Study
from solvers.program import Floats

FALSE_ALARM = 0.05  # the chance that any unconstrained parameter is called constrained
FEWEST_MEMBERS = 4
NODES = np.linspace(-8, 8, 641)  # in prior deviations
MAD_TO_SD = 1.4826
MOST_DIRECTIONS, LEADING = 100, 3


def _parameter_table(study: Study) -> pd.DataFrame:
    """The fitted parameters, without those of placeholders, indexed by place in a particle."""
    table = study.prior.table().merge(enzyme_table(study), how="left", on="enzyme")
    listed = (table["gene"].notna() | (table["enzyme"] == "")) & (table["sd"] > 0)
    table = table.assign(gene=table["gene"].fillna(""), tm_measured=table["tm_measured"].eq(True))
    table["label"] = (table["gene"] + " " + table["kind"]).str.strip()
    return table.loc[listed, ["parameter", "enzyme", "gene", "tm_measured", "kind", "label"]]


def _marginals(prior: Prior) -> Floats:
    """Each parameter's weights on NODES. Tm > Topt skews those two away from their normals."""
    from scipy.special import ndtr

    weights = np.tile(np.exp(-(NODES**2) / 2), (len(prior.names), 1))
    tm, topt = prior.where("Tm"), prior.where("Topt")
    gap = prior.mean[tm, None] - prior.mean[topt, None]
    for own, other, sign in ((tm, topt, 1), (topt, tm, -1)):
        room = gap + sign * prior.sd[own, None] * NODES
        room /= np.maximum(prior.sd[other, None], 1e-9)
        weights[own] *= ndtr(room, out=room)
    weights *= prior.sd[:, None] * NODES > (prior.lower - prior.mean)[:, None]
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def _robust_scores(z: Floats) -> Floats:
    """Robust z-scores. Shared ancestry moves every parameter, so each is held against the rest."""
    centre = np.median(z)
    return (z - centre) / max(1.0, MAD_TO_SD * float(np.median(np.abs(z - centre))))


def _p_values(scores: Floats, independent: bool) -> Floats:
    """Tests whether each column, standard normal under the prior, has another mean or spread."""
    from scipy.special import chdtr, chdtrc, ndtr

    n = len(scores)
    if n < FEWEST_MEMBERS or not scores.size:
        return np.ones(scores.shape[1])
    shift, squares = scores.mean(axis=0) * np.sqrt(n), scores.var(axis=0) * n
    if independent:
        by_spread = 2 * np.minimum(chdtr(n - 1, squares), chdtrc(n - 1, squares))
    else:
        shift = _robust_scores(shift)
        spread = _robust_scores(np.log(squares + 1e-12) * np.sqrt((n - 1) / 2))
        by_spread = 2 * ndtr(-np.abs(spread))
    return np.minimum(1.0, 2 * np.minimum(2 * ndtr(-np.abs(shift)), by_spread))


def constrained_parameters(ensemble: Ensemble) -> pd.DataFrame:
    """A row for each parameter, prior against ensemble, the clearest change first.

    `shift` is in prior deviations. Among thousands of parameters a small ensemble narrows some
    by chance, so `constrained` needs `p_value` below 5% divided by their number (Bonferroni).
    With shared shifts, the `shifted_` columns have what an enzyme's Tm, Topt and dCpt come to.
    """
    from scipy.special import ndtri

    prior, table = ensemble.study.prior, _parameter_table(ensemble.study)
    kept = table.index.to_numpy()
    weights, mean, sd = _marginals(prior), prior.mean[kept], prior.sd[kept]
    centre = (weights @ NODES)[kept]
    width = np.sqrt((weights @ NODES**2)[kept] - centre**2)
    values = ensemble.particles[:, kept]
    standard = (values - mean) / sd
    ranks = np.empty_like(standard)
    for p, row in enumerate(kept):
        cdf = np.cumsum(weights[row]) - weights[row] / 2
        ranks[:, p] = np.interp(standard[:, p], NODES, cdf)
    p_value = _p_values(ndtri(np.clip(ranks, 1e-15, 1 - 1e-15)), ensemble.posterior)
    spread = standard.std(axis=0, ddof=1) if len(values) >= FEWEST_FOR_SPREAD else np.nan
    table = table.assign(
        prior_mean=mean + sd * centre,
        prior_sd=sd * width,
        mean=values.mean(axis=0),
        sd=sd * spread,
        **interval(values),
        shift=(standard.mean(axis=0) - centre) / width,
        sd_ratio=spread / width,
        p_value=p_value,
        constrained=p_value * len(kept) < FALSE_ALARM,
    )
    if any(isinstance(block, ShiftBlock) for block in ensemble.study.space.blocks):
        table = table.assign(**prefixed("shifted", interval(_shifted(ensemble)[:, kept])))
    return table.sort_values(["p_value", "sd_ratio"], ignore_index=True)


def constrained_steps(parameters: pd.DataFrame, scans: Sequence[GrowthScan]) -> pd.DataFrame:
    """A row for each step with its enzymes' `parameters`, from `constrained_parameters`.

    `constrained` counts those that the data constrain, and `which` names them, the clearest first.
    `p_value` and `sd_ratio` are the least among them all. An enzyme of several steps counts for the
    one with most control over growth, so that nothing is counted twice.
    """
    study = scans[0].study
    steps = step_table(study)
    control = sum(np.nansum(scan.step_control, axis=(0, 1)) for scan in scans)
    ascending = steps.index[np.argsort(np.asarray(control)[steps.index], kind="stable")]
    main_step = {enzyme: s for s in ascending for enzyme in study.naming.steps[s].enzymes}
    place = parameters["enzyme"].map(main_step)
    rows = parameters[place.notna()].assign(place=place.dropna().astype(int))
    found = rows.groupby("place").agg(
        parameters=("label", "size"),
        constrained=("constrained", "sum"),
        p_value=("p_value", "min"),
        sd_ratio=("sd_ratio", "min"),
    )
    which = rows[rows["constrained"]].groupby("place")["label"].agg(", ".join)
    found.insert(2, "which", which.reindex(found.index, fill_value="").astype(str))
    return steps.join(found, how="inner").sort_values(["p_value", "sd_ratio"], ignore_index=True)


def _shifted(ensemble: Ensemble) -> Floats:
    """The particles, with the enzymes' parameters as the shifts leave them."""
    space, particles = ensemble.study.space, ensemble.particles.copy()
    for particle in particles:
        particle[space.parts[space.thermal]] = space.traits(particle).curves.parameters.ravel()
    return particles


def constrained_directions(ensemble: Ensemble) -> pd.DataFrame:
    """A row for each singular value of the members' Jacobians, in units of noise over prior sd.

    Above 1, the data say more about that direction than the prior does. `sd_ratio` is the share
    of the prior's deviation that a linear model would keep along it. Directions differ between
    members, and `leading` names the parameters with most weight on average.
    """
    study, seen = ensemble.study, ensemble.study.observations
    targets = np.tile(study.likelihood.observed, (len(ensemble), 1))
    outcomes = ensemble.evaluator.run(ensemble.particles, Wants.SCORES | Wants.DERIVATIVES, targets)
    assert outcomes.jacobian is not None
    count = min(len(seen), len(study.prior.names), MOST_DIRECTIONS)
    solved = np.flatnonzero(~outcomes.failed)
    values = np.zeros((len(solved), count)) if len(solved) else np.full((1, count), np.nan)
    weights = np.zeros((count, len(study.prior.names)))
    for row, member in enumerate(solved):
        slope = study.likelihood.slopes(outcomes.predicted[member])
        live = np.flatnonzero(slope)
        matrix = outcomes.jacobian[member][live].toarray() * study.prior.sd
        matrix *= slope[live, None]
        _, singular, vectors = np.linalg.svd(matrix, full_matrices=False)
        found = int((singular[:count] > 1e-9).sum())
        values[row, :found] = singular[:found]
        weights[:found] += vectors[:found] ** 2
    labels = _parameter_table(study)["label"]
    leading = [pd.Series(w[labels.index], labels).nlargest(LEADING) for w in weights]
    singular_values = interval(values)
    columns = {
        "direction": np.arange(1, count + 1),
        **prefixed("singular", singular_values),
        "sd_ratio": 1 / np.sqrt(1 + singular_values["median"] ** 2),
        "constrained": singular_values["median"] > 1,
        "leading": [", ".join(top.index[top > 0]) for top in leading],
        "members": len(solved),
        "failed": len(ensemble) - len(solved),
    }
    return pd.DataFrame(columns)
