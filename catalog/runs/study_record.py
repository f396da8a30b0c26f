"""A run's record of its study file, and finding that file again. Quick to import and to run."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from catalog.storage.files import split_sheet
from catalog.study.file import read_toml
from catalog.study.sources import (
    BUILT_IN,
    Keys,
    StudyFile,
    base_of,
    built_in_path,
    extended,
    study_path,
)
from solvers.errors import EtcflowError

FORMAT_1_STUDIES = {file.stem: file for file in (BUILT_IN / "0.1.0").glob("*.toml")}

# What a key means in a run that was stored without it. A new key needs an entry here unless its
# default leaves older runs as they were, and so does a key of 0.1.0 whose default changes.
FORMER_STUDY_DEFAULTS: Keys = {}
FORMER_DATASET_DEFAULTS: Keys = {"pooled_r2": True, "sd_covers_model_error": True}

# A dataset's keys that only let its table be read. They may change, since the values are compared.
READING_KEYS = ("ignore",)


class StudyMismatch(EtcflowError):
    """A study's files no longer give what a run fitted."""


@dataclass(frozen=True)
class StudyRecord:
    """A study file with everything resolved that a later version might decide otherwise."""

    keys: Keys  # every key, with those of the study that it extends and the defaults
    stated: list[str]  # the keys that were not left to a default, by their dotted names
    base: Keys | None  # the built-in study that it extends, as that was

    @classmethod
    def of(cls, study: str) -> "StudyRecord":
        file = StudyFile(study)
        return cls(file.spec.model_dump(), _stated(file), base_of(read_toml(file.path), file.path))

    @classmethod
    def from_format_1(cls, study: str, checksum: str) -> "StudyRecord | None":
        """Format 1 has only the checksum of the keys. It is None if the file no longer gives it."""
        path = FORMAT_1_STUDIES.get(study) or study_path(study)
        own = read_toml(path)
        base = base_of(own, path, FORMAT_1_STUDIES)
        keys = deepcopy(extended(own, base))
        StudyFile(path, keys)  # which refuses what is no study
        for dataset in keys["datasets"].values():
            for key in READING_KEYS:
                dataset.pop(key, None)
        if (file := StudyFile(path, keys)).spec.checksum() != checksum:
            return None
        return cls(
            StudyFile(path, _with_former_defaults(keys)).spec.model_dump(), _stated(file), base
        )

    def file(self, study: str) -> StudyFile:
        """The study file as the run has it, at the place where it now is."""
        keys = _with_former_defaults(self.keys)
        if not is_path(study):
            return StudyFile(built_in_path(study), keys)
        for name, dataset in self._now(study).spec.datasets.items():
            keys["datasets"].get(name, {}).update(dataset.model_dump(include=set(READING_KEYS)))
        return StudyFile(study, keys)

    def edits(self, study: str) -> list[str]:
        """How the user has changed the file since. A built-in study is not the user's."""
        return self.differences(self._now(study)) if is_path(study) else []

    def differences(self, file: StudyFile) -> list[str]:
        """The keys to which `file` gives another value, unless both leave them to a default."""
        then = dict(_leaves(_with_former_defaults(self.keys)))
        now = dict(_leaves(file.spec.model_dump()))
        return [
            f"{key} was {_shown(then.get(key))}, and is now {_shown(now.get(key))}"
            for key in dict.fromkeys([*self.stated, *_stated(file)])
            if then.get(key) != now.get(key) and key.rpartition(".")[2] not in READING_KEYS
        ]

    def _now(self, study: str) -> StudyFile:
        own = read_toml(path := study_path(study))
        same_base = own.get("extends") == self.keys["extends"]
        return StudyFile(path, extended(own, self.base if same_base else base_of(own, path)))


def is_path(study: str) -> bool:
    """Whether a run's `study` is a user's file, and not the name of a built-in one."""
    return os.path.isabs(study)


def _with_former_defaults(keys: Keys) -> Keys:
    datasets = {name: FORMER_DATASET_DEFAULTS | own for name, own in keys["datasets"].items()}
    return _filled(keys, FORMER_STUDY_DEFAULTS) | {"datasets": datasets}


def _filled(keys: Keys, defaults: Keys) -> Keys:
    both = (k for k in defaults if isinstance(defaults[k], dict) and isinstance(keys.get(k), dict))
    return defaults | keys | {key: _filled(keys[key], defaults[key]) for key in both}


def _stated(file: StudyFile) -> list[str]:
    return [key for key, _ in _leaves(file.spec.model_dump(exclude_unset=True))]


def _leaves(keys: Keys, table: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in keys.items():
        name = f"{table}.{key}".strip(".")
        yield from _leaves(value, name) if isinstance(value, dict) else [(name, value)]


def _shown(value: object) -> str:
    return "not set" if value is None else repr(value)


def edited_files(file: StudyFile, checksums: Mapping[str, str]) -> list[str]:
    """The files named by the study whose bytes differ from the run's by more than line ends."""
    return [
        name
        for name, checksum in file.data_checksums().items()
        if checksum != checksums.get(name)
        and (name not in file.names() or checksums.get(name) not in _other_line_ends(file, name))
    ]


def _other_line_ends(file: StudyFile, name: str) -> list[str]:
    lines = split_sheet(file.locate(name))[0].read_bytes().replace(b"\r\n", b"\n")
    return [hashlib.sha256(lines.replace(b"\n", end)).hexdigest() for end in (b"\n", b"\r\n")]


def find_study(run: Path, study: str, from_run: str | None, is_same: Callable[[str], bool]) -> str:
    """Where a run's study file is: beside the run if the two moved together, or where it was."""
    run, was = run.resolve(), Path(study)
    if from_run:
        places = [Path(os.path.normpath(run / from_run))]
    else:  # format 1 did not record it, so try the end of the old path under each folder above
        ends = [Path(*was.parts[k:]) for k in range(1, len(was.parts))]
        places = [folder / end for folder in (run, *run.parents) for end in ends]
    for place in places:
        if place == was:
            break
        with suppress(EtcflowError, OSError):  # it is some other file
            if place.is_file() and ((from_run and not was.exists()) or is_same(str(place))):
                return str(place)
    return study
