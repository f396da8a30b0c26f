"""The steps that limit each of several runs, beside their counterparts in the others."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from etcmodel.analysis.answers import Answers
from etcmodel.analysis.claims import MeasuredGrowth
from etcmodel.analysis.enzymes.limiting import CONDITION, in_the_heat
from etcmodel.analysis.enzymes.ranking import TOP
from etcmodel.network.counterparts import Match, Orthologs, StepFinder
from etcmodel.network.steps import Step
from etcmodel.study import Study

REGIMES = ("heat", "optimum", "cold")
COLUMNS = [
    *("regime", "group", "run", *CONDITION, "steps", "label", "pathway", "matched_by"),
    *("share", "first", "prior_first", "growing"),
]


class Organism(NamedTuple):
    study: Study
    answers: Answers
    orthologs: Orthologs


def _regimes(organism: Organism) -> dict[str, pd.DataFrame]:
    """The first culture's limiting steps, at its own hottest, best and coldest temperatures."""
    steps, cardinal = organism.answers.limiting_steps, organism.answers.cardinal_temperatures
    if steps.empty:
        return {}
    dataset, medium = steps[["dataset", "medium"]].iloc[0]

    def own(table: pd.DataFrame) -> pd.DataFrame:
        return table[(table["dataset"] == dataset) & (table["medium"] == medium)]

    steps, optimum = own(steps), own(cardinal).query("quantity == 'optimum' and not extrapolated")
    fastest = MeasuredGrowth(organism.study.dataset(dataset), medium).fastest_celsius
    best, celsius = next(iter(optimum["median"].dropna()), fastest), steps["temperature"]
    nearest = celsius[(celsius - best).abs().idxmin()]
    found = {"optimum": steps[celsius == nearest]}
    if (heat := in_the_heat(steps))["temperature"].iloc[0] > nearest:
        found["heat"] = heat
    if celsius.min() < nearest:
        found["cold"] = steps[celsius == celsius.min()]
    return found


def matched_steps(runs: Mapping[str, Organism]) -> pd.DataFrame:
    """A row for each run in each `group`: a step that leads in one run, and its counterparts.

    Species grow over different ranges, so each `regime` takes each run at a temperature of its
    own. `matched_by` is empty in the run whose step began the group. `share`, `first` and
    `prior_first` are those of `limiting_steps`, summed where several `steps` cannot be told apart.
    They are NaN where no counterpart was found, and zero for one that has no control.
    """
    regimes = {label: found for label, run in runs.items() if (found := _regimes(run))}
    # Replicates share their study, and so one finder.
    orthologs = {runs[label].study: runs[label].orthologs for label in regimes}
    shared = {study: StepFinder(study.naming, own) for study, own in orthologs.items()}
    finders = {label: shared[runs[label].study] for label in regimes}
    rows: list[dict[str, Any]] = []
    for regime in REGIMES:
        tables = {label: own[regime] for label, own in regimes.items() if regime in own}
        for group, found in enumerate(_groups(tables, finders) if len(tables) > 1 else ()):
            for label, (steps, evidence) in found.items():
                about = {"regime": regime, "group": group, "run": label, "matched_by": evidence}
                rows.append(about | _summed(tables[label], steps, finders[label]))
    return pd.DataFrame(rows, columns=COLUMNS)


def _groups(
    tables: Mapping[str, pd.DataFrame], finders: Mapping[str, StepFinder]
) -> Iterator[dict[str, tuple[Sequence[Step], str]]]:
    """Each run's first step, then each one's second, and so on, unless it is in a group already."""
    seen: set[tuple[str, str]] = set()
    for rank in range(TOP):
        for label, table in tables.items():
            if rank >= len(table) or (label, table["step"].iloc[rank]) in seen:
                continue
            finder = finders[label]
            step = finder.naming.find_step(table["step"].iloc[rank])
            matches = {k: finder.match(step, finders[k]) for k in tables if k != label}
            own = dict.fromkeys([step, *(s for match in matches.values() for s in match.own)])
            matches[label] = Match(other=tuple(own))
            seen |= {(k, one.id) for k, match in matches.items() for one in match.other}
            yield {k: (matches[k].other, ", ".join(matches[k].evidence)) for k in tables}


def _summed(table: pd.DataFrame, steps: Sequence[Step], finder: StepFinder) -> dict[str, Any]:
    found = dict(table[[*CONDITION, "growing"]].iloc[0])
    if not steps:
        return found | {"steps": "", "label": "", "pathway": ""}
    shares = table.set_index("step")[["share", "first", "prior_first"]]
    own = shares.reindex([step.id for step in steps])
    # A step without a row has no control, but how it fares under the prior is then not recorded.
    sums = own.sum().clip(upper=1).where(shares.notna().any(), np.nan)
    sums["prior_first"] = own["prior_first"].sum(min_count=1)
    main = steps[int(own["share"].fillna(0).argmax())]
    more = f" and {len(steps) - 1} more" if len(steps) > 1 else ""
    label, ids = finder.naming.label(main) + more, ", ".join(own.index)
    return found | dict(sums) | {"steps": ids, "label": label, "pathway": main.pathway}
