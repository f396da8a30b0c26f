"""Whether a folder holds this run, and may be written to."""

from pathlib import Path

from catalog.files import read_parquet
from catalog.runs.checkpoints import CHECKPOINT, FOLDER, MANIFEST
from catalog.runs.manifest import INPUTS, OBSERVATIONS, PRIOR, RESULTS, Manifest, RunSettings
from solvers.errors import EtcflowError


def is_described(run: Path, settings: RunSettings) -> bool:
    """Whether the run knows where its study now is, and has the names of its numbers intact."""
    try:
        for name in (PRIOR, OBSERVATIONS):
            read_parquet(run / name)
    except EtcflowError:
        return False
    return Manifest.read(run).settings.study == settings.study


def check_folder(run: Path, settings: RunSettings) -> bool:
    """Whether `run` holds work to go on from. Refuses work of any other origin."""
    patterns = ("*.parquet", "report.html", f"{INPUTS}/*.parquet", "failures/**/*.parquet")
    others = [path for pattern in patterns for path in run.glob(pattern)]
    work = [path for name in RESULTS if (path := run / f"{name}.parquet").exists()]
    work += [path for path in (run / FOLDER).glob("*.parquet") if CHECKPOINT.fullmatch(path.name)]
    if not (run / MANIFEST).exists():  # a run writes it first, so these files are not a run's
        for path in (*work, *others):
            raise EtcflowError(
                f"{run} holds {path.name} but no {MANIFEST} to say what made it, and a run might "
                "replace it: give another --run-dir"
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
    return True
