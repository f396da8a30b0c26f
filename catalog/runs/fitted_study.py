"""A study as a stored run fitted it, whatever this version's rules and defaults would make of it.

Values that were measured, and what the model predicts, must be as the run had them: if not, a file
was edited or one of the two versions misreads it. What rules and defaults decide, which is the
standard deviations and the prior, is taken from the run.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd

from catalog.runs.inputs import read_lineage, read_prior, unfolding_table
from catalog.runs.manifest import HELD_OUT, OBSERVATIONS, PRIOR, UNFOLDING, Manifest
from catalog.runs.study_record import StudyMismatch, edited_files, is_path
from catalog.sources import PUBLIC, locate
from catalog.storage.files import read_parquet
from catalog.study.loader import load_study
from catalog.study.sources import STUDY_FILE, StudyFile, built_in_studies
from catalog.version import VERSION
from etcmodel.checks.reproduction import changed_prediction
from etcmodel.study import Condition, Dataset, Observation, Study
from etcmodel.thermal import Unfolding
from solvers.errors import EtcflowError, some

PARTICLES_CHECKED = 4


@dataclass(frozen=True, eq=False)
class FittedStudy:
    study: Study
    manifest: Manifest  # brought up to date, in the newest format
    notices: tuple[str, ...]  # where the run differs from one begun today


def fitted_study(folder: Path, manifest: Manifest) -> FittedStudy:
    """Raises StudyMismatch, which names the file and the value, if the study is another."""
    return _Comparison(folder, manifest).fitted()


class _Comparison:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder, manifest
        self.record = manifest.unchanged_record(folder)
        self.file = self.record.file(manifest.settings.study)
        self.edited = edited_files(self.file, manifest.inputs)
        self.notices: list[str] = []

    def fitted(self) -> FittedStudy:
        manifest, study = self.manifest, self._load()
        study = self._with_stored_prior(study)
        study = self._with_stored_unfolding(study)
        for name, field in ((OBSERVATIONS, "observations"), (HELD_OUT, "held_out")):
            if (stored := self._stored(name)) is not None:
                datasets = (self._with_stored(d, field, stored) for d in study.datasets)
                study = replace(study, datasets=tuple(datasets))
        blocks, likelihood = study.space.record(), study.likelihood.record()
        for then, now in ((manifest.blocks, blocks), (manifest.likelihood, likelihood)):
            if then not in (None, now):
                self._refuse(STUDY_FILE, f"the run has {then}, and it now gives {now}")
        if self.edited or manifest.read_by != VERSION:
            self._require_same_predictions(study)
        self._notice_changed_built_in()
        inputs = {**study.inputs, STUDY_FILE: manifest.inputs[STUDY_FILE]}
        current = replace(
            manifest,
            inputs=inputs,
            study_file=self.record,
            blocks=blocks,
            likelihood=likelihood,
            read_by=VERSION,
            warnings=tuple(dict.fromkeys([*manifest.warnings, *self.notices])),
        )
        return FittedStudy(replace(study, inputs=inputs), current, tuple(self.notices))

    def _load(self) -> Study:
        tables = {self.file.spec.prior.table, *(d.table for d in self.file.spec.datasets.values())}
        for name in self.edited:
            if name not in tables:  # the run keeps no copy of its values to compare
                self._refuse(name, "its contents differ")
        for name in self.file.data_checksums():
            if name.startswith(PUBLIC):
                locate(name)  # a failed download says nothing about the run
        try:
            return self.manifest.settings.prepare(load_study(self.file))
        except EtcflowError as error:
            self._refuse(self.edited[0] if self.edited else "the study", str(error))

    def _refuse(self, name: str | None, difference: str) -> NoReturn:
        if name in self.edited:
            raise StudyMismatch(
                f"{name} has changed in the study {self.file.path} ({difference}), and "
                f"{self.folder} is a run of the old file. Undo that, or fit the new one with "
                "another --run-dir"
            )
        raise StudyMismatch(
            f"etcflow {self.manifest.read_by} misread {name} for the run {self.folder}, or this "
            f"version reads it to other values: {difference.rstrip('.')}. The run's tables still "
            "open, but it cannot be extended or questioned: fit again with another --run-dir"
        )

    def _stored(self, name: str) -> pd.DataFrame | None:
        try:
            return read_parquet(self.folder / name)
        except EtcflowError:  # a resumed run writes it again
            if self.manifest.study_file or name in (PRIOR, OBSERVATIONS):  # format 1 had no others
                self.notices.append(
                    f"The run's {name} was lost, so its values are those that the study gives now."
                )
            return None

    @property
    def _models(self) -> str:
        return " or ".join(n for n, key in self.file.names().items() if key.endswith("model"))

    def _keep(self, name: str | None, what: str, difference: str) -> None:
        """The run's value stands, unless it is the user who has changed it."""
        if name in self.edited:
            self._refuse(name, difference)
        self.notices.append(
            f"The run keeps the {what} that it was begun with. A new run would have others: "
            f"{difference}."
        )

    def _with_stored_prior(self, study: Study) -> Study:
        if self._stored(PRIOR) is None:
            return study
        then, now = read_prior(self.folder), study.prior
        if then.names != now.names:
            before, after = set(then.names), set(now.names)
            lacking = [name for name in now.names if name not in before]
            lost = [name for name in then.names if name not in after]
            words = [f"the run lacks the parameters {some(lacking)}"] if lacking else []
            words += [f"the model no longer has {some(lost)}"] if lost else []
            self._refuse(self._models, "; ".join(words) or "the enzymes are in another order")
        if len(moved := np.flatnonzero(_differ(then.mean, now.mean) | _differ(then.sd, now.sd))):
            k = moved[0]
            was, is_now = (f"{prior.mean[k]:.6g} ± {prior.sd[k]:.3g}" for prior in (then, now))
            difference = f"{then.names[k]} was {was}, and is now {is_now}"
            self._keep(self.file.spec.prior.table, "priors", difference)
        return study.with_prior(then.mean, then.sd)

    def _with_stored_unfolding(self, study: Study) -> Study:
        then, now = self._stored(UNFOLDING), unfolding_table(study)
        if then is None or not (moved := _differ(then.iloc[:, 1:], now.iloc[:, 1:])).any():
            return study
        enzyme = then["enzyme"][moved.any(axis=1)].iloc[0]
        difference = f"the length or T90 of {enzyme} differs"
        self._keep(self.file.spec.prior.table, "unfolding curves", difference)
        length, gap, reference = then.iloc[:, 1:].to_numpy().T
        unfolding = Unfolding(length, gap, None if np.isnan(reference).all() else reference)
        thermal = replace(study.space.thermal, unfolding=unfolding)
        return replace(study, space=replace(study.space, thermal=thermal))

    def _with_stored(self, dataset: Dataset, field: str, stored: pd.DataFrame) -> Dataset:
        """The dataset with these of its observations in the run's order and with its deviations."""
        table = self.file.spec.datasets[dataset.name].table
        now = {_place(o.condition, o.observable): o for o in getattr(dataset, field)}
        kept: list[Observation] = []
        other_sd = []
        for row in stored[stored["dataset"] == dataset.name].itertuples():
            condition = Condition(row.temperature, row.dilution, getattr(row, "medium", ""))
            place = _place(condition, row.observable)
            if (seen := now.pop(place, None)) is None:
                self._refuse(table, f"the run has {place}, which the table no longer gives")
            relation = getattr(row, "relation", "=")
            if _differ(row.observed, seen.value) or relation != seen.relation:
                was, is_now = f"{relation}{row.observed:.6g}", f"{seen.relation}{seen.value:.6g}"
                self._refuse(table, f"{place} was {was}, and is now {is_now}".replace(" =", " "))
            if _differ(row.sd, seen.sd):
                other_sd.append(f"σ of {place} was {row.sd:.3g}, and is now {seen.sd:.3g}")
            kept.append(replace(seen, value=row.observed, sd=row.sd))
        for place in now:
            self._refuse(table, f"the table gives {place}, which the run lacks")
        if other_sd and (field == "observations" or table in self.edited):
            self._keep(table, f"standard deviations of {dataset.name}", other_sd[0])
        return replace(dataset, **{field: tuple(kept)})  # type: ignore[arg-type]

    def _require_same_predictions(self, study: Study) -> None:
        """A model that is read otherwise can have the same enzymes, but not the same answers."""
        try:
            lineage = read_lineage(self.folder)
        except EtcflowError:  # there is nothing to compare with until the run is repaired
            return
        scored = np.flatnonzero(np.isfinite(lineage.r2))
        if not len(scored):
            return
        ranked = scored[np.argsort(-lineage.r2[scored])]
        chunk = lineage.take(ranked[:: -(-len(ranked) // PARTICLES_CHECKED)])
        settings = self.manifest.settings
        how = settings.formulation, settings.slack
        if changed := changed_prediction(study, chunk.particles, chunk.predicted, *how):
            model = self.file.spec.datasets[changed[0]].model or self.file.spec.model
            prior = self.file.spec.prior.table
            self._refuse(prior if prior in self.edited else model, changed[1])

    def _notice_changed_built_in(self) -> None:
        study = self.manifest.settings.study
        name = self.record.keys["extends"] if is_path(study) else study
        if name in built_in_studies() and self.record.differences(StudyFile(study)):
            self.notices.append(
                f"The built-in study {name} has changed. The run keeps the one that it was begun "
                "with: to fit the new one, give another --run-dir."
            )


def _place(condition: Condition, observable: str) -> str:
    place = f"{observable} at {condition.celsius:.8g} °C"
    place += f" and {condition.dilution:.8g} /h" if condition.dilution else ""
    return place + (f" on {condition.medium}" if condition.medium else "")


def _differ(then: object, now: object) -> np.ndarray:
    return ~np.isclose(np.asarray(then), np.asarray(now), rtol=1e-9, atol=0, equal_nan=True)
