"""run.json: what a run was asked to do, from which files, with which libraries.

Its keys are the fields of `Manifest`, with `format` and `study_from_run`, which is the study file's
path from the run's folder. `inputs` has the SHA-256 of the study file's values and of each file
that it names. `blocks` lists the blocks of parameters in a particle's order.

Format 1, which version 0.1.0 wrote, lacks `study_file`, `study_from_run`, `blocks`, `likelihood`,
`read_by`, and the files `HELD_OUT` and `UNFOLDING`. They are worked out from the study file, with
that version's defaults and built-in studies, and the run's own command then stores them.
"""

import json
import os
import platform
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import catalog
from catalog.runs.checkpoints import manifest_path
from catalog.storage.files import write_text
from catalog.storage.ownership import MANIFEST
from catalog.version import VERSION
from solvers.errors import EtcflowError

if TYPE_CHECKING:
    from catalog.runs.study_record import StudyRecord
    from etcmodel import Evaluator
    from etcmodel.study import Study

FORMAT = 2
TOY = "toy"
INPUTS = "inputs"
PRIOR, OBSERVATIONS = f"{INPUTS}/prior.parquet", f"{INPUTS}/observations.parquet"
HELD_OUT, UNFOLDING = f"{INPUTS}/held_out.parquet", f"{INPUTS}/unfolding.parquet"
RESULTS = ("particles", "scores", "predictions", "history")  # in the order written
LIBRARIES = ("numpy", "numba", "scipy", "highspy", "gurobipy", "pyomo", "reframed", "pyarrow")
FORMAT_1 = {"read_by": "0.1.0", "likelihood": {"errors": "independent normal"}}  # left unsaid there


@dataclass(frozen=True)
class RunSettings:
    """All that decides a run's particles, but for how many generations it has."""

    study: str
    datasets: tuple[str, ...]  # sorted; none means all
    method: str
    options: Mapping[str, Any]
    seed: int
    permute_prior: int | None
    formulation: str
    solver: str
    engine: str
    slack: float
    leave_out: str | None = None  # a group of media that is not fitted

    def inputs(self) -> dict[str, str]:
        """Checksums of the study's files as they are now."""
        return {} if self.study == TOY else dict(catalog.study_inputs(self.study))

    def prepare(self, study: "Study") -> "Study":
        """The whole study, narrowed and permuted as the run fits it."""
        from etcmodel.inference.permutation import permute_prior

        study = self.narrow(study)
        return study if self.permute_prior is None else permute_prior(study, self.permute_prior)

    def narrow(self, study: "Study") -> "Study":
        """The study with only the measurements that the run fits."""
        from etcmodel.medium_groups import without_group

        study = study.select(self.datasets) if self.datasets else study
        return study if self.leave_out is None else without_group(study, self.leave_out)

    def leaving_out(self, by: str, name: str, names: list[str]) -> dict[str, Any]:
        """The settings that differ in a fit without one of these datasets, or groups of media."""
        if by == "medium":
            return {"datasets": self.datasets, "leave_out": name}
        others = tuple(sorted(other for other in names if other != name))
        return {"datasets": others}

    def require_whole(self) -> None:
        if self.leave_out:
            raise EtcflowError(f"this fit leaves out {self.leave_out}: validate one that does not")

    def evaluator(self, study: "Study", processes: int, cluster: str | None) -> "Evaluator":
        from etcmodel import Evaluator

        return Evaluator(
            study,
            formulation=self.formulation,
            solver=self.solver,
            engine=self.engine,
            slack=self.slack,
            processes=processes,
            cluster=cluster,
        )


@dataclass(frozen=True)
class Manifest:
    """A run.json of any format. Its `settings.study` is where the study file now is."""

    settings: RunSettings
    inputs: Mapping[str, str]
    study_datasets: tuple[str, ...]  # all that the study has, fitted or not
    versions: Mapping[str, str]  # those that computed the newest generations
    warnings: tuple[str, ...] = ()
    earlier_versions: list[dict[str, Any]] = field(default_factory=list)
    read_by: str = VERSION  # the last version of etcflow to find in the files what the run fitted
    # The toy problem has none of these. For format 1, `fitted_study` supplies them.
    blocks: list[dict[str, Any]] | None = None
    likelihood: dict[str, Any] | None = None
    study_file: "StudyRecord | None" = None

    @classmethod
    def read(cls, run: Path) -> "Manifest":
        from catalog.runs.study_record import StudyRecord, find_study, is_path

        path = manifest_path(run)
        try:
            fields = json.loads(path.read_bytes())
            if (version := fields.pop("format")) not in range(1, FORMAT + 1):
                raise EtcflowError(
                    f"{path} is in format {version}, and this etcflow reads up to {FORMAT}: "
                    "upgrade it"
                )
            settings, from_run = fields["settings"], fields.pop("study_from_run", None)
            if version == 1:
                fields |= FORMAT_1
                fields["versions"].setdefault("etcflow", FORMAT_1["read_by"])
            if record := fields.get("study_file"):
                fields["study_file"] = StudyRecord(**record)
            settings["datasets"] = tuple(settings["datasets"])
            lists = {name: tuple(fields[name]) for name in ("study_datasets", "warnings")}
            manifest = cls(**{**fields, **lists, "settings": RunSettings(**settings)})
            if not is_path(study := manifest.settings.study):
                return manifest
            return manifest.with_study(find_study(run, study, from_run, manifest._is_copy_of_study))
        except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise EtcflowError(
                f"{path} cannot be read ({error!r}): restore it, or use another --run-dir"
            ) from error

    def text(self, run: Path) -> str:
        study = self.settings.study
        from_run = os.path.relpath(study, run.resolve()) if os.path.isabs(study) else None
        text = json.dumps({"format": FORMAT, "study_from_run": from_run, **asdict(self)}, indent=2)
        return re.sub(r"(?m)Infinity(?=,?$)", "1e999", text) + "\n"  # JSON has no word for it

    def write(self, run: Path) -> None:
        write_text(run / MANIFEST, self.text(run))

    def with_study(self, study: str) -> "Manifest":
        """The same run, with its study file in another place."""
        return replace(self, settings=replace(self.settings, study=study))

    def unchanged_record(self, run: Path) -> "StudyRecord":
        """The study file as the run has it. Raises StudyMismatch if the user has changed a key."""
        from catalog.runs.study_record import StudyMismatch

        study = self.settings.study
        if (record := self._record(study)) and not record.edits(study):
            return record
        raise StudyMismatch(
            f"study.toml has changed ({study}: {'; '.join(self._edits(study))}), and {run} is a "
            "run of the old file. Undo that, or fit the new one with another --run-dir"
        )

    def _record(self, study: str) -> "StudyRecord | None":
        from catalog.runs.study_record import StudyRecord

        return self.study_file or StudyRecord.from_format_1(study, self.inputs["study.toml"])

    def _is_copy_of_study(self, study: str) -> bool:
        """Whether a study file has this run's keys, or else has been edited beside its data."""
        from catalog.study.sources import StudyFile

        return not self._edits(study) or (
            StudyFile(study).data_checksums().items() <= self.inputs.items()
        )

    def _edits(self, study: str) -> list[str]:
        record = self._record(study)
        return record.edits(study) if record else ["its keys have other values"]

    def differences(self, settings: RunSettings) -> list[str]:
        """The options that make a run with these settings another. A study may have moved."""
        then, now = self._flags(self.settings), self._flags(settings)
        shared = then.keys() & now.keys()  # another method has other options
        changed = [
            f"{k} was {then[k]}, and is now {now[k]}"
            for k in then
            if k in shared and then[k] != now[k]
        ]
        was, study = self.settings.study, settings.study
        if was != study and (not all(map(os.path.isabs, (was, study))) or self._edits(study)):
            return [f"--study was {was}, and is now {study}", *changed]
        return changed

    def is_replicate_of(self, other: "Manifest") -> bool:
        """Whether the two runs differ in their seed alone."""
        reseeded = self._flags(replace(self.settings, seed=other.settings.seed))
        return (
            self.settings.seed != other.settings.seed
            and reseeded == other._flags(other.settings)
            and (self.inputs, self.study_file) == (other.inputs, other.study_file)
        )

    def _flags(self, settings: RunSettings) -> dict[str, Any]:
        values = asdict(settings)
        values |= values.pop("options")
        values["datasets"] = ",".join(sorted(settings.datasets or self.study_datasets))
        del values["study"]
        return {
            f"--{k.replace('_', '-')}": "not given" if v is None else v for k, v in values.items()
        }

    def continued(self, generation: int) -> "tuple[Manifest, str | None]":
        """The manifest for going on with this generation, and a notice if libraries changed."""
        then, now = self.versions, library_versions()
        changes = [f"{k} {then[k]} to {now[k]}" for k in then if k in now and then[k] != now[k]]
        if not changes:
            return self, None
        notice = (
            f"Libraries changed before generation {generation} ({', '.join(changes)}). The run is "
            "valid, but may differ from one that never stopped."
        )
        earlier = [*self.earlier_versions, {"before_generation": generation, "versions": then}]
        warnings = (*self.warnings, notice)
        return replace(self, versions=now, earlier_versions=earlier, warnings=warnings), notice


def library_versions() -> dict[str, str]:
    installed = {name: d.version for name in LIBRARIES for d in metadata.distributions(name=name)}
    machine = {"python": platform.python_version(), "machine": platform.machine()}
    return {**machine, "etcflow": VERSION, **installed}
