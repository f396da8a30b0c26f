"""A study file, the files that it names, and their checksums. Quick to import and to run."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from catalog.sources import PUBLIC, folders, locate, registry, source, split_public
from catalog.storage.files import checksum, split_sheet
from catalog.study.errors import StudyErrors
from catalog.study.file import StudySpec, read_toml, validate
from solvers.errors import EtcflowError, unknown

BUILT_IN = Path(__file__).parents[1] / "studies"
DERIVED, EMBEDDED, IN_MEMORY = "derived:", "embedded:", "memory:"
STUDY_FILE = "study.toml"

Keys = dict[str, Any]


def built_in_studies() -> dict[str, Path]:
    files = sorted(BUILT_IN.glob("*/study.toml"))
    return {file.parent.name.replace("_", "-"): file for file in files}


def built_in_path(name: str) -> Path:
    return BUILT_IN / name.replace("-", "_") / STUDY_FILE


def study_path(name_or_path: str | Path) -> Path:
    """A built-in study's file, a study file, or the study.toml in a folder."""
    known = built_in_studies()
    if isinstance(name_or_path, str) and name_or_path in known:
        return known[name_or_path]
    path = Path(os.path.expanduser(name_or_path))
    if path.is_dir():
        path /= STUDY_FILE
    if path.is_file():
        return path
    if path.suffix or len(path.parts) > 1:
        raise EtcflowError(f"the study file {path} does not exist")
    raise EtcflowError(f"{unknown('study', str(path), known)}, or give the path of a study.toml")


def study_name(name_or_path: str | Path) -> str:
    """A study as a run records it: a built-in name, or the absolute path of its file."""
    if name_or_path in built_in_studies():
        return str(name_or_path)
    return str(study_path(name_or_path).resolve())


@dataclass(frozen=True)
class Recipe:
    """`derived:STUDY/TABLE`: a function in a built-in study's tables.py, of public files."""

    module: str
    function: str
    files: list[str]

    @staticmethod
    def named(name: str) -> "Recipe":
        known = {
            f"{DERIVED}{study}/{table}": Recipe(
                f"catalog.studies.{file.parent.name}.tables", table, files
            )
            for study, file in built_in_studies().items()
            if (listing := file.with_name("derived.toml")).exists()
            for table, files in read_toml(listing).items()
        }
        if name not in known:
            raise EtcflowError(unknown("derived table", name, known))
        return known[name]


def base_of(keys: Keys, path: Path, built_in: Mapping[str, Path] | None = None) -> Keys | None:
    """The keys of the built-in study that the file at `path` extends, if it extends one."""
    if "extends" not in keys:
        return None
    name, known = str(keys["extends"]), built_in or built_in_studies()
    if name not in known:
        raise EtcflowError(f"{path}, extends: {unknown('study', name, known)}")
    own = read_toml(known[name])
    base = extended(own, base_of(own, known[name], known))
    for section in (base, base["prior"], *base["datasets"].values()):
        for key in section.keys() & {"model", "table"}:
            if ":" not in section[key]:
                section[key] = f"{EMBEDDED}{built_in_path(name).parent.name}/{section[key]}"
    return base


def extended(keys: Keys, base: Keys | None) -> Keys:
    """A built-in study's keys under a file's own, with the datasets of both."""
    if base is None:
        return keys
    own = keys.get("datasets", {})
    datasets = base["datasets"] | own if isinstance(own, dict) else own
    return base | {"name": None} | keys | {"datasets": datasets}


class StudyFile:
    """A study's keys. They name files by a path from its folder, as `public:…`, or by a Recipe.

    `keys` stand in for all that the file would say, as when a run has recorded them.
    """

    def __init__(self, name_or_path: str | Path, keys: Keys | None = None) -> None:
        self.path = study_path(name_or_path) if keys is None else Path(name_or_path)
        if keys is None:
            own = read_toml(self.path)
            keys = extended(own, base_of(own, self.path))
        self.spec: StudySpec = validate(keys, self.path)
        self.objects: dict[str, Any] = {}  # by the names that stand for them in `spec`

    @staticmethod
    def in_memory(keys: Mapping[str, Any]) -> "StudyFile":
        """From keys in which any `model` may be a model in memory, and any `table` a DataFrame."""
        objects = {}

        def named(value: Any, *place: str) -> Any:
            if isinstance(value, Mapping):
                return {key: named(item, *place, key) for key, item in value.items()}
            if isinstance(value, os.PathLike):
                return os.fspath(value)
            is_file = place[-1] in ("model", "table") and place[0] != "turnover"
            if not is_file or isinstance(value, str | None):
                return value
            objects[name := IN_MEMORY + ".".join(place)] = value
            return name

        own, path = {"name": "unnamed"} | named(keys), Path("study")
        file = StudyFile(path, extended(own, base_of(own, path)))
        file.objects = objects
        return file

    def names(self) -> dict[str, str]:
        """Each file that the study needs, and the key that names it."""
        spec = self.spec
        keys = {
            "prior.table": spec.prior.table,
            "turnover.table": spec.turnover and spec.turnover.table,
        }
        for name, dataset in spec.datasets.items():
            keys[f"datasets.{name}.model" if dataset.model else "model"] = (
                dataset.model or spec.model
            )
            keys[f"datasets.{name}.table"] = dataset.table
        return {name: key for key, name in keys.items() if name}

    def locate(self, name: str) -> Path:
        if name.startswith(EMBEDDED):
            return BUILT_IN / name.removeprefix(EMBEDDED)
        return locate(name, self.path.parent)

    def source(self, name: str) -> Any:
        """The object or else the path that a name stands for."""
        return self.objects[name] if name in self.objects else self.locate(name)

    def checksums(self) -> dict[str, str]:
        """Labelled as the file writes them, so a study can be moved. Nothing is downloaded."""
        return {STUDY_FILE: self.spec.checksum(), **self.data_checksums()}

    def data_checksums(self) -> dict[str, str]:
        """Those of the files that it names."""
        found, problems = dict[str, str](), StudyErrors()
        for name, key in self.names().items():
            with problems.at(f"{self.path}, {key}"):
                found |= self.checksums_of(name)
        problems.raise_any()
        return found

    def checksums_of(self, name: str) -> dict[str, str]:
        if name in self.objects:
            return {}
        if name.startswith(DERIVED):
            return {file: source(*split_public(file)).sha256 for file in Recipe.named(name).files}
        if name.startswith(PUBLIC):
            return {name: source(*split_public(name)).sha256}
        path = split_sheet(self.locate(name))[0]
        if not path.is_file():
            raise EtcflowError(f"the file {path} does not exist")
        return {name: checksum(path)}


def study_inputs(name_or_path: str | Path) -> dict[str, str]:
    """The SHA-256 of a study file's values and of every file it names, as in `Study.inputs`."""
    return StudyFile(name_or_path).checksums()


def public_files(name: str) -> list[tuple[str, str]]:
    """The (folder, file) downloads of a study, of a data folder, or of "all"."""
    if name == "all" or (name in folders() and name not in built_in_studies()):
        return [(f, file) for f in folders() if name in ("all", f) for file in registry(f)]
    return [split_public(label) for label in study_inputs(name) if label.startswith(PUBLIC)]
