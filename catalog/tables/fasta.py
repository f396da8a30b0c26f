"""FASTA files of proteins."""

import io
from collections.abc import Iterator
from pathlib import Path

from catalog.storage.files import decode, read_bytes
from solvers.errors import EtcflowError

MAX_BYTES = 200_000_000


def protein_text(path: Path, max_bytes: int = MAX_BYTES) -> io.StringIO:
    """A file of sequences or of a structure, in any encoding and with any line ends."""
    return io.StringIO(decode(read_bytes(path, max_bytes, "a protein file")), newline=None)


def fasta_records(path: Path, max_bytes: int = MAX_BYTES) -> Iterator[tuple[str, str]]:
    """Each title with its sequence."""
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    return SimpleFastaParser(protein_text(path, max_bytes))


def refuse_dna(path: Path, name: str, sequence: str) -> None:
    if len(sequence) > 50 and set(sequence.upper()) <= set("ACGTN*-. "):
        raise EtcflowError(f"{path}: the sequence of {name} is DNA; expected protein")
