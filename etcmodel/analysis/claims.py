"""What a result may claim. Every table, report and printed summary takes that from here.

`Claims` judges an ensemble: its method, its search, its size and its misfit. `MeasuredGrowth`
judges a dataset: where it was measured, where nothing grows, and whether it shows a peak.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from etcmodel.analysis.datasets import on_medium
from etcmodel.inference.mcmc.convergence import LEAST_ESS, MOST_RHAT
from etcmodel.study import Dataset
from solvers.errors import some
from solvers.program import Floats

# The range of n independent members holds (n − 1) / (n + 1) of their distribution. That is two
# thirds for 5, and 90% for 19.
FEWEST_FOR_SPREAD, FEWEST_FOR_90 = 5, 19
# An enzyme is named outright only if so many members, and such a share of them, rank it first.
FEWEST_TO_NAME, LEAST_FIRST = 12, 0.9
# A quantity misfits if its RMS misfit passes the first of these, or one value passes the second.
MOST_RMS_SIGMAS, MOST_SIGMAS = 2.0, 4.0
STOPPED = 0.01  # Growth has stopped below this share of its peak.
MOST_GROUPS = 12  # of neighbouring temperatures, in the test for a peak
WIDEST_GAP_KELVIN = 10.0  # The data place an optimum only between temperatures this close.
ALIKE = 0.65  # Below this AUC, two runs' particles count as one set.
DIFFERENT_DATA = "different data"  # Such runs answer different questions, so they never agree.
SPREAD_COLUMNS = re.compile(r"(.+_)?(low|high)|covered")
SHARE_COLUMNS = re.compile(r"(prior_)?(first|top_five)")


@dataclass(frozen=True)
class Claims:
    """How far an ensemble's answers can be trusted. Each table carries this in its `attrs`."""

    members: int
    posterior: bool = False  # The method samples the posterior, once it has finished.
    finished: bool = True  # The search did not run out of generations first.
    misfits: tuple[str, ...] = ()  # From `describe_misfits`.
    notices: tuple[str, ...] = ()  # What else a reader must know of the run, as sentences.
    learned: tuple[str, ...] = ()  # The datasets whose predictions include the model's error.
    fitted: bool = True  # If not, the members are draws from the prior.

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Claims":
        """Reads back the claims that `applied_to` stored in a table's `attrs`."""
        about = table.attrs
        texts = tuple(about["misfits"]), tuple(about["notices"]), tuple(about.get("learned", ()))
        origin = about["members"], about["posterior"], about["finished"]
        return cls(*origin, *texts, about.get("fitted", True))

    def applied_to(self, table: pd.DataFrame, counted: str | None = None) -> pd.DataFrame:
        """The table with these claims in `attrs`, and NaN for what too few members cannot give.

        `counted` names the column that says how many members each row's shares are of.
        """
        few = pd.Series(not self.has_spread, table.index)
        few_counted = few | (table[counted] < FEWEST_FOR_SPREAD) if counted else few
        blanked = {
            name: table[name].mask(rows)
            for pattern, rows in ((SPREAD_COLUMNS, few), (SHARE_COLUMNS, few_counted))
            for name in filter(pattern.fullmatch, table.columns)
        }
        about: dict[str, Any] = asdict(self)
        about |= {name: list(about[name]) for name in ("misfits", "notices", "learned")}
        result = table.assign(**blanked)
        result.attrs = {**table.attrs, **about}
        return result

    @property
    def has_spread(self) -> bool:
        """Whether there are enough members for an interval or a share."""
        return self.members >= FEWEST_FOR_SPREAD

    @property
    def doubt(self) -> str:
        """The first reason, if any, why an answer is no more than a guess."""
        if not self.fitted:
            return "Nothing was fitted."
        if self.misfits:
            return "The model misses the data."
        if not self.posterior:
            return "The particles share ancestors, so another seed may differ."
        if not self.finished:
            return "The search has not finished."
        return "" if self.has_spread else "There are too few particles to tell how sure this is."

    @property
    def may_compare(self) -> bool:
        """Whether the spread of the members can say that two strains differ."""
        return self.posterior and self.finished and self.members >= FEWEST_FOR_90

    def may_name(self, first: ArrayLike, counted: ArrayLike) -> NDArray[np.bool_]:
        """Whether an enzyme that this share of `counted` members rank first is an answer."""
        agreed = np.greater_equal(first, LEAST_FIRST) & np.greater_equal(counted, FEWEST_TO_NAME)
        return np.asarray(agreed & (not self.doubt))

    @property
    def interval(self) -> str:
        """What `low` to `high` is, in words. It is empty if there is no such thing."""
        if not self.has_spread:
            return ""
        if self.members < FEWEST_FOR_90:
            return f"range of the {self.members} particles"
        return "90% interval" if self.posterior and self.finished else "90% of the particles"

    @property
    def summary(self) -> str:
        """What a line with its band shows, for captions and legends."""
        return f"median and {self.interval}" if self.interval else "median"

    def cautions(self) -> list[str]:
        """What a reader must know before believing any answer, the misfit first."""
        texts = []
        if not self.fitted:
            texts.append(
                "Nothing was fitted: the particles are draws from the study's prior, and no "
                "measurement has tested what they predict."
            )
        if self.misfits:
            allowed = "The intervals do not allow for that."
            if self.learned:
                allowed = (
                    f"Predictions for {some(list(self.learned))} allow for that, since the fit "
                    "learned the model's error there. What it says of enzymes may still be wrong."
                )
            cause = (
                "Either the data contradict each other or the model, or their stated noise is too "
                f"small. {allowed}"
                if self.finished
                else "The search may not have gone far enough. If it has, the data contradict "
                "each other or the model, or their stated noise is too small."
            )
            texts.append(f"The model misses the data: {some(list(self.misfits), 4, '; ')}. {cause}")
        if not self.posterior:
            texts.append(
                "This method gives no posterior: its particles share ancestors, so their spread is "
                "no measure of uncertainty. Fit with --method gauss-newton for intervals."
            )
        elif not self.finished:
            texts.append(
                "The search was stopped before its particles had settled, so they are no posterior "
                "and their spread is no interval. A larger --generations continues it."
            )
        if not self.has_spread:
            texts.append(
                f"No interval or share is given: that takes {FEWEST_FOR_SPREAD} particles, and "
                f"this rests on {self.members}. A 90% interval takes {FEWEST_FOR_90}."
            )
        elif self.members < FEWEST_FOR_90 and self.posterior and self.finished:
            held = (self.members - 1) / (self.members + 1)
            texts.append(
                f"Each interval is the range of only {self.members} particles, which holds about "
                f"{held:.0%} of the {'posterior' if self.fitted else 'prior'}. A 90% interval "
                f"takes {FEWEST_FOR_90}."
            )
        return [*texts, *self.notices]


def joint_cautions(runs: Mapping[str, Claims]) -> list[str]:
    """The cautions of several runs, by their labels. What holds for them all is said once."""
    labels: dict[str, list[str]] = {}
    for label, claims in runs.items():
        for text in claims.cautions():
            labels.setdefault(text, []).append(label)
    return [t if len(of) == len(runs) else f"{', '.join(of)}: {t}" for t, of in labels.items()]


def misfitting(misfit: pd.DataFrame) -> pd.Series:
    """Which rows of `misfit_table` noise does not explain. One or two values get more room."""
    limit = np.maximum(MOST_RMS_SIGMAS, 3 / np.sqrt(misfit["points"].clip(lower=1)))
    return (misfit["rms_sigmas"] > limit) | (misfit["worst_sigmas"].abs() > MOST_SIGMAS)


def describe_misfits(misfit: pd.DataFrame) -> tuple[str, ...]:
    """A phrase for each quantity of `misfit_table` that misfits, the worst first."""
    rows = misfit[misfitting(misfit)].sort_values("rms_sigmas", ascending=False)
    return tuple(
        f"{row.observable} in dataset {row.dataset} is off by {abs(row.worst_sigmas):.1f} σ at "
        f"{row.temperature:g} °C{on_medium(row.medium)} ({row.predicted:.3g} against a measured "
        f"{row.observed:.3g}, with an RMS of {row.rms_sigmas:.1f} σ over all values)"
        for row in rows.itertuples()
    )


def describe_extrapolation(table: pd.DataFrame) -> list[str]:
    """A caution if some rows of a table on one dataset are `extrapolated`."""
    outside = table.loc[table["extrapolated"].astype(bool), "temperature"].unique()
    if not len(outside):
        return []
    which = "Some temperatures lie" if len(outside) > 1 else f"{outside[0]:g} °C lies"
    return [
        f"{which} outside those that {table['dataset'].iloc[0]} was fitted at. There the answer "
        "comes from the model and its prior, and no measurement supports it."
    ]


def describe_search(members: int, left_out: int, evaluated: int, failed: int) -> list[str]:
    """Notices on the members that a finished search gave up, and the particles that it lost."""
    texts = []
    if left_out:
        texts.append(
            f"{left_out:,} of {members:,} members were left out: after three restarts they still "
            "missed the data far more than the others."
        )
    if failed:
        texts.append(
            f"The solver failed on {failed:,} of {evaluated:,} particles, which were left out. "
            "A stored run keeps their programs in its failures folder."
        )
    return texts


def describe_chains(history: pd.DataFrame, finished: bool) -> list[str]:
    """A notice on how far Markov chains are from converging, if the history is of such chains."""
    if finished or "rhat" not in history:
        return []
    rhat, ess = history[["rhat", "ess"]].iloc[-1]
    found = f"R-hat is {rhat:.4g} and the effective size {ess:,.0f}"
    if np.isnan(ess):
        found = "they have too few draws to judge"
    return [
        f"The chains have not converged: {found}. A posterior takes R-hat under {MOST_RHAT} and an "
        f"effective size of {LEAST_ESS}."
    ]


def judge_agreement(auc: float, chance: float, runs: Sequence[Claims]) -> tuple[str, str]:
    """The verdict on two runs of the same data, and its reason.

    `auc` is a classifier's success at telling them apart, and `chance` is what luck may give.
    """
    if any(run.posterior and not run.finished for run in runs):
        return "cannot tell", "A search has not finished."
    if np.isnan(auc):
        return "cannot tell", "A run has too few fitted particles."
    score = f"(AUC {auc:.2f}; 0.5 is chance)"
    if auc < ALIKE:
        return "agree", f"A classifier cannot tell their particles apart {score}."
    if auc >= chance:
        return "disagree", f"A classifier tells their particles apart {score}."
    return "cannot tell", f"There are too few particles to rule out luck {score}."


class MeasuredGrowth:
    """What a dataset's own measurements on one medium show of growth against temperature."""

    def __init__(self, dataset: Dataset, medium: str = "") -> None:
        fitted = [c for c in dataset.conditions if c.medium == medium] or dataset.conditions
        self.coldest, self.hottest = fitted[0].celsius, fitted[-1].celsius
        rows = []
        for seen in dataset.observations:
            here = dataset.kind == "batch" and seen.condition.medium == medium
            if here and seen.observable == "growth":
                # A rate below a limit lies anywhere from zero to that limit.
                half = seen.value / 2 if seen.relation == "<" else 0.0
                rows.append((seen.condition.celsius, seen.value - half, np.hypot(seen.sd, half)))
        self.celsius, self.rates, self.sd = np.reshape(sorted(rows), (-1, 3)).T

    def outside(self, celsius: ArrayLike) -> NDArray[np.bool_]:
        """Which of these temperatures lie outside those that were fitted."""
        return np.less(celsius, self.coldest) | np.greater(celsius, self.hottest)

    def grows(self, celsius: Floats, predicted: Floats) -> NDArray[np.bool_]:
        """Where there is growth to explain: in the data, and in the median of `predicted`.

        `predicted` is (member, temperature). A fit to a dead culture often keeps a trickle of
        growth that noise would hide, and what limits that trickle means nothing.
        """
        median = pd.DataFrame(predicted).median().fillna(0).to_numpy()
        alive = median > STOPPED * median.max(initial=0)
        if len(self.rates):
            alive &= np.interp(celsius, self.celsius, self._above_zero) > 0
        return np.asarray(alive)

    @property
    def _above_zero(self) -> Floats:
        """How far each measured rate lies above the lowest that counts as growth."""
        peak = self.rates.max(initial=0)
        return self.rates - np.clip(self.sd, STOPPED * peak, 10 * STOPPED * peak)

    @property
    def fastest_celsius(self) -> float:
        """Where the highest rate was measured, or the middle of the range if none was."""
        if not len(self.rates):
            return (self.coldest + self.hottest) / 2
        return float(self.celsius[self.rates.argmax()])

    @cached_property
    def _slopes(self) -> tuple[bool, bool]:
        """Whether growth rises to its highest rate, and whether it falls after, beyond noise.

        A curve with one peak must fit clearly better than the best that only falls, or only rises.
        """
        from scipy.optimize import isotonic_regression

        if len(self.rates) < 2:
            return False, False
        # Among many points some stand out by chance, so neighbours are averaged first.
        groups = np.array_split(np.arange(len(self.rates)), min(len(self.rates), MOST_GROUPS))
        weights = np.array([np.sum(self.sd[group] ** -2.0) for group in groups])
        rates = np.array([self.rates[group] @ self.sd[group] ** -2.0 for group in groups]) / weights

        def chi_square(part: slice, rising: bool) -> float:
            fitted = isotonic_regression(rates[part], weights=weights[part], increasing=rising).x
            return float(weights[part] @ (rates[part] - fitted) ** 2)

        top, whole = int(rates.argmax()), slice(None)
        peaked = chi_square(slice(top + 1), True) + chi_square(slice(top, None), False)
        # The more points there are, the larger the bump that noise alone makes.
        needed = peaked + 2 + 2 * np.log(len(rates))
        return chi_square(whole, False) > needed, chi_square(whole, True) > needed

    def why_no_optimum(self, celsius: float) -> str:
        """Why the data do not support this optimum, as "Verdict: reason". Empty if they do."""
        rises, falls = self._slopes
        beyond, unknown = "The optimum lies beyond the data", "The data do not locate the optimum"
        if not len(self.rates):
            return f"{unknown}: no batch growth rate was measured on this medium."
        coldest, hottest, best = self.celsius[0], self.celsius[-1], self.fastest_celsius
        if not self.rates.max() > 0:
            return f"{unknown}: nothing grew at any measured temperature."
        if coldest == hottest:
            return f"{unknown}: growth was measured only at {best:g} °C."
        if not rises and not falls:
            return f"{unknown}: from {coldest:g} to {hottest:g} °C, growth differs only by noise."
        if not (rises and falls):
            edge, word = (hottest, "hottest") if rises else (coldest, "coldest")
            if best == edge:
                return f"{beyond}: growth is fastest at {edge:g} °C, the {word} measured."
            return f"{unknown}: from {best:g} to {edge:g} °C, growth falls by no more than noise."
        if not coldest <= celsius <= hottest:
            return f"{unknown}: the model peaks outside the measured range, and they do not."
        below, above = self.celsius[self.celsius <= celsius], self.celsius[self.celsius >= celsius]
        if above[0] - below[-1] > WIDEST_GAP_KELVIN:
            return f"{unknown}: nothing was measured between {below[-1]:g} and {above[0]:g} °C."
        return ""

    def why_no_upper_limit(self, celsius: float) -> str:
        """Why the data do not support this upper limit. Empty if they do."""
        if not self._slopes[1]:
            return "The upper limit lies beyond the data: they show no fall in the heat."
        if celsius > self.celsius[-1]:
            return (
                f"The upper limit lies beyond the data: they end at {self.celsius[-1]:g} °C, and "
                f"the model extrapolates to {celsius:.1f} °C."
            )
        return ""

    def earlier_end(self, celsius: float) -> str:
        """A caveat if the cultures were dead below this upper limit, and else an empty string."""
        (alive,) = np.nonzero(self._above_zero > 0)
        ends = self.celsius[alive[-1] :][:2] if len(alive) else self.celsius[:0]
        if len(ends) < 2 or not ends[1] < celsius:
            return ""
        return (
            f"Measured growth ends between {ends[0]:g} and {ends[1]:g} °C, though the model keeps "
            f"some up to {celsius:.1f} °C."
        )
