"""Reading and writing files. A written one is whole or absent, whenever the machine stops."""

import errno
import glob
import hashlib
import json
import math
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from solvers.errors import EtcflowError

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

CLOCK_TICK_SECONDS = 2.0  # two edits closer than this can have one timestamp
ATTRS = b"PANDAS_ATTRS"  # where pandas itself keeps `DataFrame.attrs` in a Parquet file


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the system's refusal to read `path` into a message."""
    try:
        yield
    except OSError as error:
        raise EtcflowError(f"cannot read {error.filename or path}: {error.strerror}") from error


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write `path` into a message."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise EtcflowError(
                f"no room left on the disk for {path}. Everything saved before is intact: "
                "free some space and repeat the command"
            ) from error
        raise EtcflowError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the name `path` only once all of it is on the disk."""
    path = Path(path)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(partial, "xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            os.replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)
        # The new name survives a power cut only once its folder is flushed too.
        folder = os.open(path.parent, os.O_RDONLY)
        with suppress(OSError):  # some network file systems cannot flush a folder
            os.fsync(folder)
        os.close(folder)


def remove_partial(folder: Path, name: str | None = None) -> None:
    """Delete what a killed writer left of one file, or of all. The caller holds their lock."""
    for path in folder.glob(f".{glob.escape(name) if name else '*'}.*.partial"):
        path.unlink()


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_table(path: Path, table: "pd.DataFrame | pa.Table", **options: Any) -> None:
    """Write Parquet with page checksums. A DataFrame's index is kept only if it has a name."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    if not isinstance(table, pa.Table):
        attrs = {ATTRS: json.dumps(table.attrs)} if table.attrs else {}
        table = pa.Table.from_pandas(table, preserve_index=any(table.index.names), nthreads=1)
        # pyarrow before version 22 would drop them.
        table = table.replace_schema_metadata(table.schema.metadata | attrs)
    buffer = pa.BufferOutputStream()
    pq.write_table(table, buffer, write_page_checksum=True, **{"compression": "zstd", **options})
    write_bytes(path, buffer.getvalue())


def is_written_like_our_tables(path: Path) -> bool:
    """Whether Arrow compressed a Parquet file with Zstandard. pandas and R choose Snappy."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        about = pq.read_metadata(path)
        compression = about.row_group(0).column(0).compression
    except (OSError, IndexError, pa.ArrowException):
        return False
    return bool(about.created_by.startswith("parquet-cpp-arrow") and compression == "ZSTD")


def absolute(path: Path) -> Path:
    """As `resolve`, but a link keeps its name, which tells the file's format."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def split_sheet(path: Path) -> tuple[Path, str | None]:
    """A workbook and its sheet, from `book.xlsx#Sheet`."""
    name, _, sheet = path.name.rpartition("#")
    return (path.with_name(name), sheet) if name and not path.exists() else (path, None)


def require_size(path: Path, size: int, max_bytes: int, kind: str) -> None:
    if size > max_bytes:
        raise EtcflowError(
            f"{path} holds {size / 1e6:.1f} MB; the limit for {kind} is {max_bytes / 1e6:.0f} MB"
        )


def read_bytes(path: Path, max_bytes: int, kind: str) -> bytes:
    with reading(path):
        require_size(path, path.stat().st_size, max_bytes, kind)
        return path.read_bytes()


def decode(data: bytes) -> str:
    """A user's text, as editors and spreadsheets save it, or a NUL if the bytes are no text."""
    from charset_normalizer import from_bytes

    # Nearly any bytes are valid Windows-1252, so it comes last, however odd the text looks.
    found = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf)
    return str(min(found, key=lambda text: text.encoding == "cp1252", default="\0"))


def read_parquet(path: Path, max_cells: float = math.inf) -> "pd.DataFrame":
    """Page checksums are verified, where the file has them."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with reading(path), open(path, "rb") as stream:
        try:
            file = pq.ParquetFile(stream, page_checksum_verification=True)
            if file.metadata.num_rows * file.metadata.num_columns > max_cells:
                raise EtcflowError(f"{path} has more than {max_cells:,} cells, the limit")
            table = file.read()
            frame, metadata = table.to_pandas(), table.schema.metadata or {}
            # Version 0.1.0 left them to pyarrow, which puts them among its own notes.
            noted = (table.schema.pandas_metadata or {}).get("attributes", {})
            frame.attrs = json.loads(metadata[ATTRS]) if ATTRS in metadata else noted
            return frame
        except (OSError, ValueError, pa.ArrowException) as error:
            raise EtcflowError(
                f"{path} is damaged or is not Parquet ({error}): repeat the command that wrote it"
            ) from error


def checksum(path: Path) -> str:
    """SHA-256 of a file, or of the names and contents of a folder's files."""
    with reading(path):
        if path.is_dir():
            files = sorted(file for file in path.rglob("*") if file.is_file())
            listing = [(str(file.relative_to(path)), checksum(file)) for file in files]
            return hashlib.sha256(repr(listing).encode()).hexdigest()
        return file_checksum(path)


def file_checksum(path: Path) -> str:
    """Remembered while the file stays as it is, since every task asks after the same files."""
    stat = path.stat()
    settled = time.time() - stat.st_ctime > CLOCK_TICK_SECONDS
    compute = _sha256 if settled else _sha256.__wrapped__
    return compute(path, stat.st_dev, stat.st_ino, stat.st_size, stat.st_ctime_ns)


@lru_cache(maxsize=50_000)
def _sha256(path: Path, *identity: int) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
