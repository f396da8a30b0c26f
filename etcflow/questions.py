"""The questions that can be put to a fit. Each solves its model anew."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import cached_property
from typing import Any

import pandas as pd

from catalog.enzyme_answers import ensemble_of, rescued
from catalog.export import exported
from catalog.results.analyses import assess, sampled
from catalog.runs.base import BaseRun
from catalog.study.medium import parse_medium
from catalog.validation import cross_validated
from etcflow.cautions import warn
from etcflow.studies import Study, names
from etcmodel.analysis import fva, production, rescue, what_if
from etcmodel.analysis.claims import Claims
from etcmodel.analysis.design import MOST_CHANGES
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.envelope import HELD_SHARE
from etcmodel.analysis.enzymes.rescue_search import FOLD
from etcmodel.analysis.fit import PARTICLES
from etcmodel.analysis.selection import SAMPLE
from etcmodel.report.enzymes.design import design_cautions
from etcmodel.report.enzymes.rescue import rescue_cautions
from etcmodel.report.enzymes.what_if import what_if_cautions
from etcmodel.report.production import production_cautions
from etcmodel.report.words import cautions_of
from solvers.errors import EtcflowError, unknown


def scenario_of(
    medium: Mapping[str, float] | str = "", knockouts: str | Sequence[str] = (), **by_name: Any
) -> what_if.Scenario:
    """The changes of `Fit.what_if`, from the forms in which people give them."""
    known = [field.name for field in fields(what_if.Scenario)]
    for name in by_name.keys() - known:
        raise EtcflowError(unknown("change", name, known))
    limits = parse_medium(medium) if isinstance(medium, str) else medium
    return what_if.Scenario(limits, names(knockouts), **{k: v or {} for k, v in by_name.items()})


class Questions:
    """The part of `Fit` that has a task for each method, and keeps no answer."""

    def __init__(self, run: BaseRun, processes: int = 1, cluster: str | None = None) -> None:
        self.run, self.processes, self.cluster = run, processes, cluster

    @cached_property
    def study(self) -> Study:
        return self.run.study()

    @property
    def cautions(self) -> list[str]:
        return self._assessed[0].cautions()

    def sample(self, samples: int = PARTICLES) -> pd.DataFrame:
        """The particles that the analyses describe.

        They are a posterior's whole population. For the other methods they are those that passed
        the method's threshold of R² in any generation, or else the best.

        Parameters
        ----------
        samples
            The most particles. A larger sample contains every smaller one.

        Returns
        -------
        DataFrame
            A row for each particle, indexed by its id in the search.

        Examples
        --------
        >>> fit.sample(5).filter(like="ATP1").columns.tolist()
        ['ATP1_Tm', 'ATP1_Topt', 'ATP1_dCpt']
        """
        return sampled(self.run, samples)

    def predict(
        self,
        celsius: float | Sequence[float] = (),
        dataset: str | None = None,
        *,
        on: str | None = None,
        samples: int = PARTICLES,
    ) -> pd.DataFrame:
        """Predict growth, and a dataset's other observables, at any temperatures.

        Parameters
        ----------
        celsius
            The temperatures. By default, a grid over the study's range.
        dataset
            Whose medium and culture to use. By default, the first batch dataset's.
        on
            The label of one of its media. By default, the one with most measurements. If that has
            no curve, the default temperatures are those that were measured.
        samples
            The most particles to use.

        Returns
        -------
        DataFrame
            A row for each condition and observable, with `low`, `median` and `high`, in 1/h or
            mmol/gDW/h. `measured_low` to `measured_high` adds the dataset's noise, and is the one
            to hold a new measurement against. `extrapolated` rows lie outside the fitted range.

        Examples
        --------
        >>> ethanol = fit.predict([30, 41], "chemostat").query("observable == 'ethanol'")
        >>> (ethanol["median"] > 1).tolist()
        [False, True]
        """
        with self._ensemble(samples) as ensemble:
            table = what_if.predict(ensemble, celsius, dataset, on)
        warn(self._further(what_if_cautions(table)))
        return table

    def what_if(
        self,
        celsius: float | Sequence[float] = (),
        dataset: str | None = None,
        *,
        on: str | None = None,
        medium: Mapping[str, float] | str = "",
        knockouts: str | Sequence[str] = (),
        tm_shifts: Mapping[str, float] | None = None,
        topt_shifts: Mapping[str, float] | None = None,
        kcat_factors: Mapping[str, float] | None = None,
        expression: Mapping[str, float] | None = None,
        secretion: Mapping[str, float] | None = None,
        fluxes: bool = False,
        samples: int = PARTICLES,
    ) -> pd.DataFrame:
        """Predict an experiment that was not done, beside the one that was, as `WhatIf` does.

        Parameters
        ----------
        celsius, dataset, on, samples
            As for `predict`.
        medium
            Uptake limits to change, in mmol/gDW/h.
        knockouts
            Genes, enzymes or reactions to remove.
        tm_shifts, topt_shifts
            Changes in K, by enzyme or gene.
        kcat_factors, expression
            Likewise: factors on kcats, and fixed levels in mg/gDW.
        secretion
            The least rates of exchanges or metabolites, in mmol/gDW/h.
        fluxes
            Whether to add the main exchanges and the study's panel, as in `fluxes.parquet`.

        Returns
        -------
        DataFrame
            A row for each condition and observable. `before_`, `after_` and `change_` each have
            `low`, `median` and `high`. The change is taken within each particle.

        Examples
        --------
        >>> fit.what_if(30, medium={"oxygen": 0})["change_median"].lt(0).tolist()
        [True]
        """
        shifts = {"tm_shifts": tm_shifts, "topt_shifts": topt_shifts, "kcat_factors": kcat_factors}
        scenario = scenario_of(
            medium, knockouts, **shifts, expression=expression, secretion=secretion
        )
        with self._ensemble(samples) as ensemble:
            table = what_if.what_if(ensemble, scenario, celsius, dataset, on, fluxes)
        warn(self._further(what_if_cautions(table)))
        return table

    def produce(
        self,
        product: str,
        celsius: float | Sequence[float] = (),
        dataset: str | None = None,
        *,
        on: str | None = None,
        growth_share: float | None = None,
        samples: int = PARTICLES,
        **changes: Any,
    ) -> production.Production:
        """Find a product's rate, yield and envelope against temperature, as `Produce` does.

        Parameters
        ----------
        product
            An exchange or any metabolite, by its id or name.
        celsius, dataset, on, samples
            As for `predict`. The default temperatures are each degree of the fitted range.
        growth_share
            The share of its fastest rate at which the culture grows. By default it is 1 if that
            growth cannot do without the product, and else 0.5.
        **changes
            `medium`, `knockouts` and the other changes that `what_if` takes.

        Returns
        -------
        Production
            Three tables (docs/production.md): `curves`, `envelope` and `best`.

        Examples
        --------
        >>> ethanol = fit.produce("ethanol", dataset="anaerobic", samples=5)
        >>> ethanol.best["quantity"].tolist()
        ['growth', 'rate', 'yield', 'mass_yield', 'capacity']
        """
        asked = product, celsius, dataset, on, growth_share, scenario_of(**changes)
        with self._ensemble(samples) as ensemble:
            found = production.produce(ensemble, *asked)
        warn(self._further(production_cautions(found)))
        return found

    def rescue(
        self,
        celsius: float | None = None,
        dataset: str | None = None,
        *,
        on: str | None = None,
        change: str = "tm",
        shift: float = rescue.SHIFT,
        fold: float = FOLD,
        steps: int = 3,
        by: str = "gene",
        product: str | None = None,
        growth_share: float = HELD_SHARE,
        hotter: float | None = None,
        goal: float | None = None,
        most_changes: int = MOST_CHANGES,
        samples: int = rescue.PRIOR_DRAWS,
    ) -> pd.DataFrame:
        """Find the changes that raise growth or a product most, or reach a goal, as `Rescue` does.

        Parameters
        ----------
        celsius
            By default, the dataset's hottest fitted temperature. For a product or a `goal` it is
            that of the fastest growth, and for `hotter` the hottest with half of that growth.
        dataset, on
            As for `predict`.
        change, shift, fold
            "tm" raises an enzyme's Tm by `shift` K, "tm-topt" moves its Tm and Topt together,
            "burden" takes all effect of temperature off it, and "kcat" multiplies kcats by `fold`.
        steps
            How many enzymes to change, one after another.
        by
            "gene", or "step" or "pathway" to change all the enzymes of one at once.
        product, growth_share
            An exchange or metabolite whose rate is to be raised, at this share of today's growth.
        hotter, goal, most_changes
            Either of the first two sets a goal: `goal` times today's value at `celsius`, `hotter` K
            above it. The answer is then one set of at most `most_changes` enzymes.
        samples
            The most particles to use. As many are drawn from the prior, or test a goal's set.

        Returns
        -------
        DataFrame
            A row for each step and each of its leading enzymes, by mean gain. Only one that is
            `singled_out` is an answer; the others are candidates. For a goal, a row for each enzyme
            as it joins the set, with the share of the testing particles that have `reached` it.

        Examples
        --------
        >>> leader = fit.rescue(42, steps=1, samples=8).iloc[0]
        >>> bool(leader["gain_median"] > 0), bool(leader["singled_out"])
        (True, False)
        >>> reached = fit.rescue(36, hotter=3, goal=0.8, change="tm-topt", shift=5)["reached"]
        >>> bool(reached.iloc[0] < reached.iloc[-1])
        True
        """
        with self.run.evaluator(study=self.study, **self._placement()) as evaluator:
            table = rescued(
                self.run,
                evaluator,
                celsius=celsius,
                dataset=dataset,
                on=on,
                change=change,
                shift=shift,
                fold=fold,
                steps=steps,
                by=by,
                product=product,
                growth_share=growth_share,
                hotter=hotter,
                goal=goal,
                most_changes=most_changes,
                samples=samples,
            )
        warn(self._further((design_cautions if "goal" in table.attrs else rescue_cautions)(table)))
        return table

    def flux_variability(
        self,
        reactions: str | Sequence[str] = (),
        *,
        on: str | Sequence[str] = (),
        net: bool = False,
        fraction: float = fva.FRACTION,
        samples: int = SAMPLE,
    ) -> pd.DataFrame:
        """Find each flux's range in every measured condition, as `FluxVariability` does.

        Parameters
        ----------
        reactions
            Their names, or "all". By default, the study's panel.
        on
            The labels of media, or "all". By default, each dataset's main medium.
        net
            Whether to sum each reaction over its directions and isozymes.
        fraction
            The share of the optimum that is held.
        samples
            The most particles to use.

        Returns
        -------
        DataFrame
            A row for each particle, condition and reaction, in mmol/gDW/h.

        Examples
        --------
        >>> ranges = fit.flux_variability("FBA", samples=2)
        >>> bool((ranges["range"] > 1).any())
        True
        """
        asked = self.sample(samples), names(reactions), net, fraction
        return fva.flux_variability(self.study, *asked, **self._placement(), media=names(on))

    def cross_validate(
        self, by: str | None = None, *, generations: int | None = None, progress: bool = True
    ) -> pd.DataFrame:
        """Fit again without each medium or dataset, and predict it, as `CrossValidate` does.

        Parameters
        ----------
        by
            "medium" or "dataset". By default, media if there are several.
        generations
            Of each new fit. By default, as this one had.
        progress
            Whether to show a progress bar for each.

        Returns
        -------
        DataFrame
            A row for each measurement and `source`: the fit that left it out, this fit, and the
            prior. `error` is that of the median, and `covered` is 1 if `measured_low` to
            `measured_high` holds the measurement.

        Examples
        --------
        >>> table = fit.cross_validate(generations=0, progress=False)
        >>> table["source"].unique().tolist()
        ['left out', 'fitted', 'prior']
        """
        table = cross_validated(self.run, by, generations, progress, **self._placement())
        warn(self._further(cautions_of(table)))
        return table

    def to_cobra(
        self,
        celsius: float | None = None,
        dataset: str | None = None,
        *,
        on: str | None = None,
        member: int | None = None,
    ) -> Any:
        """Give back the study's model with the fitted kcats, as `ExportModel` does for COBRApy.

        It has the study's medium, pool and maintenance, and grows at the fit's rate.

        Parameters
        ----------
        celsius
            The temperature. By default, that of the dataset's fastest growth.
        dataset, on
            Whose model to use, and which of its media. By default, the first batch dataset's main
            medium.
        member
            A row of `particles`. By default each kcat is the particles' median, times one factor
            that gives their median growth.

        Returns
        -------
        cobra.Model
            With your model's ids, genes, compartments and annotations.

        Examples
        --------
        >>> import cobra
        >>> cobra.Configuration().solver = "glpk"
        >>> model = fit.to_cobra(celsius=30)
        >>> bool(abs(model.slim_optimize() - fit.predict(30)["median"][0]) < 1e-6)
        True
        """
        with self.run.evaluator(study=self.study, **self._placement()) as evaluator:
            model, _ = exported(self.run, evaluator, celsius, dataset, on, member)
        warn(model.cautions)
        return model.to_cobra()

    def _placement(self) -> dict[str, Any]:
        return {"processes": self.processes, "cluster": self.cluster}

    @contextmanager
    def _ensemble(self, samples: int) -> Iterator[Ensemble]:
        with self.run.evaluator(study=self.study, **self._placement()) as evaluator:
            yield ensemble_of(self.run, evaluator, samples)

    @cached_property
    def _assessed(self) -> tuple[Claims, pd.DataFrame]:
        return assess(self.run)

    def _further(self, cautions: Iterable[Any]) -> list[str]:
        """The cautions on one answer, without those that the fit has raised already."""
        return [caution.text for caution in cautions if caution.text not in self.cautions]
