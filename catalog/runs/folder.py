"""Whether a folder holds this run, and whether its study is still the one that it fitted."""

import re
from contextlib import suppress
from pathlib import Path

from catalog.runs.checkpoints import CHECKPOINT, FOLDER
from catalog.runs.manifest import INPUTS, OBSERVATIONS, PRIOR, RESULTS, TOY, Manifest, RunSettings
from catalog.storage.files import read_parquet
from catalog.storage.ownership import MANIFEST
from catalog.version import VERSION
from solvers.errors import EtcflowError

# The report would refuse to replace any figure, but only after the fit. These are known before.
FIGURE_NAMES = re.compile(
    "carbon|constrained|control|convergence|curves|dendrogram|drop-causes|enzyme-curves|fva-.*|"
    "fitted-against-measured|growth-curve|pca|seed-agreement|toy"
)

_compared: dict[str, tuple[str, ...]] = {}  # tasks ask again and again, and loading a study is slow


def check_folder(run: Path, settings: RunSettings) -> bool:
    """Whether `run` holds work to go on from. Refuses work of any other origin."""
    patterns = ("*.parquet", "report.html", f"{INPUTS}/*.parquet", "failures/**/*.parquet")
    others = [path for pattern in patterns for path in run.glob(pattern)]
    others += [path for path in run.glob("figures/*.svg") if FIGURE_NAMES.fullmatch(path.stem)]
    work = [path for name in RESULTS if (path := run / f"{name}.parquet").exists()]
    work += [path for path in (run / FOLDER).glob("*.parquet") if CHECKPOINT.fullmatch(path.name)]
    if not (run / MANIFEST).exists():  # a run writes it first, so these files are not a run's
        for path in (*work, *others):
            raise EtcflowError(
                f"{run} holds {path.name} but no {MANIFEST} to say what made it, and a run might "
                "replace it: move it, or give another --run-dir"
            )
        return False
    manifest = Manifest.read(run)  # which refuses another program's file of that name
    if not work:
        return False
    if differences := manifest.differences(settings):
        raise EtcflowError(
            f"{run} holds a different run: {'; '.join(differences)}. "
            "Undo that to resume it; to start afresh, give another --run-dir or delete the folder"
        )
    compare_study(run, manifest.with_study(settings.study))
    return True


def compare_study(run: Path, manifest: Manifest) -> tuple[str, ...]:
    """Raise StudyMismatch unless the study's files give what the run fitted. Returns notices.

    The study is loaded only if a file's bytes or the version of etcflow have changed.
    """
    if manifest.settings.study == TOY:
        return ()
    record = manifest.unchanged_record(run)
    checksums = record.file(manifest.settings.study).data_checksums()
    if manifest.read_by == VERSION and checksums.items() <= manifest.inputs.items():
        return ()
    if (key := repr((run, manifest, checksums))) not in _compared:
        from catalog.runs.fitted_study import fitted_study

        _compared[key] = fitted_study(run, manifest).notices
    return _compared[key]


def require_same_study(run: Path) -> None:
    """Refuse a run whose study has changed or was misread. One whose files have gone passes."""
    from catalog.runs.study_record import StudyMismatch

    try:
        compare_study(run, Manifest.read(run))
    except StudyMismatch:
        raise
    except EtcflowError:  # whatever needs the files will say so
        return


def is_described(run: Path, settings: RunSettings) -> bool:
    """Whether run.json is up to date, and the run has the names of its numbers intact."""
    try:
        for name in (PRIOR, OBSERVATIONS):
            read_parquet(run / name)
    except EtcflowError:
        return False
    manifest = Manifest.read(run).with_study(settings.study)
    if manifest.read_by != VERSION or manifest.text(run).encode() != (run / MANIFEST).read_bytes():
        return False
    record = manifest.study_file
    return (
        not record
        or record.file(settings.study).data_checksums().items() <= manifest.inputs.items()
    )


def moved_here(parent: Path, pattern: str, settings: RunSettings) -> Path | None:
    """A run with these settings under another default name, since that covers the study's path."""
    for path in sorted(parent.glob(f"{pattern}/{MANIFEST}")):
        with suppress(EtcflowError):
            manifest = Manifest.read(path.parent)
            if manifest.settings.study == settings.study and not manifest.differences(settings):
                return path.parent
    return None
