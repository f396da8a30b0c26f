"""run.json: what a run was asked to do, from which files, with which libraries."""

import json
import platform
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import catalog
from catalog.files import write_text
from catalog.runs.checkpoints import MANIFEST, manifest_path
from catalog.version import VERSION
from solvers.errors import EtcflowError

if TYPE_CHECKING:
    from etcmodel import Evaluator
    from etcmodel.study import Study

FORMAT = 1
TOY = "toy"
INPUTS = "inputs"
PRIOR, OBSERVATIONS = f"{INPUTS}/prior.parquet", f"{INPUTS}/observations.parquet"
RESULTS = ("particles", "scores", "predictions", "history")  # in the order written
LIBRARIES = ("numpy", "numba", "scipy", "highspy", "gurobipy", "pyomo", "reframed", "pyarrow")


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

    def inputs(self) -> dict[str, str]:
        """Checksums of the study's files as they are now."""
        return {} if self.study == TOY else dict(catalog.study_inputs(self.study))

    def prepare(self, study: "Study") -> "Study":
        """The whole study, narrowed and permuted as the run fits it."""
        from etcmodel.inference.permutation import permute_prior

        study = study.select(self.datasets) if self.datasets else study
        return study if self.permute_prior is None else permute_prior(study, self.permute_prior)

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
    settings: RunSettings
    inputs: Mapping[str, str]
    study_datasets: tuple[str, ...]  # all that the study has, fitted or not
    versions: Mapping[str, str]  # those that computed the newest generations
    warnings: tuple[str, ...] = ()
    earlier_versions: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def read(cls, run: Path) -> "Manifest":
        path = manifest_path(run)
        try:
            fields = json.loads(path.read_bytes())
            if (version := fields.pop("format")) != FORMAT:
                raise EtcflowError(
                    f"{path} is in format {version}, and this etcflow reads {FORMAT}: upgrade it"
                )
            settings = fields["settings"]
            settings["datasets"] = tuple(settings["datasets"])
            lists = {name: tuple(fields[name]) for name in ("study_datasets", "warnings")}
            return cls(**{**fields, **lists, "settings": RunSettings(**settings)})
        except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise EtcflowError(
                f"{path} cannot be read ({error!r}): restore it, or use another --run-dir"
            ) from error

    def write(self, run: Path) -> None:
        write_text(run / MANIFEST, json.dumps({"format": FORMAT, **asdict(self)}, indent=2) + "\n")

    def differences(self, settings: RunSettings) -> list[str]:
        """Why a run with these settings would be another run. A study that moved is the same."""
        then, now = self._flags(self.settings), self._flags(settings)
        shared = then.keys() & now.keys()  # another method has other options
        changed = [
            f"{k} was {then[k]}, and is now {now[k]}"
            for k in then
            if k in shared and then[k] != now[k]
        ]
        files = self.changed_inputs(settings)
        if files and settings.study != self.settings.study:
            return [f"--study was {self.settings.study}, and is now {settings.study}", *changed]
        return changed + files

    def changed_inputs(self, settings: RunSettings) -> list[str]:
        then, now = self.inputs, settings.inputs()
        return [
            *(f"{name} has changed" for name in then if now.get(name, then[name]) != then[name]),
            *(f"{name} is new" for name in now if name not in then),
            *(f"{name} is no longer used" for name in then if name not in now),
        ]

    def _flags(self, settings: RunSettings) -> dict[str, Any]:
        values = asdict(settings)
        values |= values.pop("options")
        values["datasets"] = ",".join(sorted(settings.datasets or self.study_datasets))
        del values["study"]
        return {
            f"--{k.replace('_', '-')}": "not given" if v is None else v for k, v in values.items()
        }

    def resumed(self, settings: RunSettings, generation: int) -> "tuple[Manifest, str | None]":
        """The manifest for going on from this generation, and a notice if libraries changed."""
        then, now = self.versions, library_versions()
        moved = replace(self, settings=replace(self.settings, study=settings.study), versions=now)
        changes = [f"{k} {then[k]} to {now[k]}" for k in then if k in now and then[k] != now[k]]
        if not changes:
            return moved, None
        notice = (
            f"Libraries changed before generation {generation} ({', '.join(changes)}). The run is "
            "valid, but may differ from one that never stopped."
        )
        earlier = [*self.earlier_versions, {"before_generation": generation, "versions": then}]
        return replace(moved, earlier_versions=earlier, warnings=(*self.warnings, notice)), notice


def library_versions() -> dict[str, str]:
    installed = {name: d.version for name in LIBRARIES for d in metadata.distributions(name=name)}
    machine = {"python": platform.python_version(), "machine": platform.machine()}
    return {**machine, "etcflow": VERSION, **installed}
