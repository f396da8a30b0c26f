"""Public data: where each file comes from, and where its checked copy lies."""

import csv
import hashlib
import os
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import quote

from catalog.storage.files import checksum, replacing
from solvers.errors import EtcflowError, unknown

HOST = "https://raw.githubusercontent.com"
PUBLIC = "public:"
REGISTRY = Path(__file__).parent


@dataclass(frozen=True)
class Source:
    file: str
    repository: str
    commit: str
    path: str
    sha256: str
    licence: str
    credit: str

    @property
    def url(self) -> str:
        return f"{HOST}/{self.repository}/{self.commit}/{quote(self.path)}"


def folders() -> list[str]:
    return sorted(path.stem for path in REGISTRY.glob("*.tsv"))


@cache
def registry(folder: str) -> dict[str, Source]:
    if folder not in folders():
        raise EtcflowError(unknown("data folder", folder, folders()))
    with open(REGISTRY / f"{folder}.tsv", encoding="utf-8", newline="") as stream:
        return {row["file"]: Source(**row) for row in csv.DictReader(stream, delimiter="\t")}


def credits(checksums: Collection[str]) -> dict[str, str]:
    """The credit of each public file among these, also where a user has a copy of it."""
    sources = (source for folder in folders() for source in registry(folder).values())
    return {source.sha256: source.credit for source in sources if source.sha256 in checksums}


def data_folder() -> Path:
    return Path(os.environ.get("ETCFLOW_DATA") or "data").expanduser().absolute()


def source(folder: str, file: str) -> Source:
    if file not in registry(folder):
        raise EtcflowError(unknown(f"file of {folder}", file, registry(folder)))
    return registry(folder)[file]


def fetch(folder: str, file: str) -> Path:
    """The path of a public file with the registered checksum, downloaded if it is absent."""
    published, path = source(folder, file), data_folder() / folder / file
    if not path.is_file():
        _download(published, path)
    elif checksum(path) != published.sha256:  # perhaps the user's edit, so it is not overwritten
        raise EtcflowError(
            f"{path} differs from the published file, whose SHA-256 is {published.sha256}. "
            f"Move it away, and it is downloaded again from {published.url}"
        )
    return path


def split_public(name: str) -> tuple[str, str]:
    folder, _, file = name.removeprefix(PUBLIC).partition("/")
    return folder, file


def locate(name: str | Path, folder: Path = Path()) -> Path:
    """A file that a user names as `public:FOLDER/FILE`, or by a path from `folder`."""
    if str(name).startswith(PUBLIC):
        return fetch(*split_public(str(name)))
    return folder / os.path.expanduser(name)


def _download(source: Source, path: Path) -> None:
    from catalog.sources.download import download

    try:
        with replacing(path) as file:  # opened first, since the folder may not be writable
            content = download(source.url)
            if hashlib.sha256(content).hexdigest() != source.sha256:
                raise EtcflowError("what arrived has the wrong checksum")
            file.write(content)
    except EtcflowError as error:
        raise EtcflowError(
            f"cannot download {source.file}: {error}.\n"
            f"Get it from {source.url}\nand save it as {path}\n"
            "or run FetchData on a machine that is online and set ETCFLOW_DATA to a copy of its "
            "data folder."
        ) from error
