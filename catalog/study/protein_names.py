"""Which enzyme a row of a user's table is about, whether by accession, locus tag or symbol."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from catalog.tables import Column, Table, read_table
from catalog.tables.fasta import fasta_records, refuse_dna
from catalog.tables.grids import MAX_BYTES
from etcmodel.network.network import Enzyme
from solvers.errors import EtcflowError

IDS = ("enzyme", "enzyme id", "uniprot", "uniprot id", "accession", "entry", "protein", "id")
GENES = ("gene", "gene name", "gene names primary", "gene names", "gene symbol", "symbol")
_NAMING = re.compile(r"\b(gene|locus|orf|symbol|uniprot|accession|entry|protein ids?|enzyme)")
_FASTA = (".fasta", ".fa", ".faa", ".fas", ".fsa", ".pep")
Index = dict[str, list[str]]  # from a name in lower case to the enzymes that it stands for


def enzyme_index(enzymes: Sequence[Enzyme], symbols: Mapping[str, str] | None = None) -> Index:
    """An enzyme goes by its id, else by its gene, else by that gene's symbol."""
    index: Index = {}
    for names in ([(symbols or {}).get(e.gene, "") for e in enzymes], [e.gene for e in enzymes]):
        named = defaultdict(list)
        for name, enzyme in dict.fromkeys(
            (n.casefold(), e.id) for n, e in zip(names, enzymes, strict=True) if n
        ):
            named[name].append(enzyme)
        index |= named
    return index | {enzyme.id.casefold(): [enzyme.id] for enzyme in enzymes}


def read_proteins(path: Path | pd.DataFrame, expect: Iterable[str]) -> Table:
    """A table, or a FASTA file as the table of its names and sequences."""
    if not isinstance(path, Path) or path.suffix.lower() not in _FASTA:
        return read_table(path, expect)
    rows = {}
    for n, (title, sequence) in enumerate(fasta_records(path, MAX_BYTES), 1):
        refuse_dna(path, repr(title[:40]), sequence)
        tags = dict(re.findall(r"\b(GN|gene|locus_tag)=([^\s\]]+)", title))
        first = re.sub(r"^(sp|tr)\|([^|]+).*", r"\2", title.partition(" ")[0])
        rows[n] = [first, tags.get("GN", tags.get("gene", "")), tags.get("locus_tag", ""), sequence]
    if not rows:
        raise EtcflowError(f"{path} has no sequence: a FASTA record starts with >")
    return Table(str(path), ["id", "gene", "locus tag", "sequence"], rows, "record")


def _naming_columns(table: Table) -> list[Column]:
    first = table.find(*IDS, *GENES) or table.columns[0]
    return list(dict.fromkeys([first, *(c for c in table.columns if _NAMING.search(c.name))]))


def _names(cell: str) -> list[str]:
    """The cell, and the parts of lists such as "ERG1 YGR175C" and "sp|P32476|ERG1_YEAST"."""
    text = cell.removeprefix("'").casefold()
    return list(filter(None, [text, *re.split(r"[\s;,|]+", text)]))


def name_rows(table: Table, index: Index) -> tuple[Column, list[list[str]]]:
    """The column that names most enzymes, and each row's enzymes."""
    found = {}
    for column in _naming_columns(table):
        names = [_names(cell) for cell in column.cells]
        # A gene's synonym may be another gene's symbol, and then it stands for that gene.
        leading = {name for row in names for name in row[:2]}
        found[column] = [
            next((index[n] for n in row if n in index and (n in row[:2] or n not in leading)), [])
            for row in names
        ]
    return max(found.items(), key=lambda item: len({e for row in item[1] for e in row}))


def with_synonyms(index: Index, tables: Iterable[Table]) -> Index:
    """Add the other names that the tables give an enzyme, where no other protein has them."""
    owners, symbols = (defaultdict[str, set[tuple[str, ...]]](set) for _ in range(2))
    for table in tables:
        ids, named = name_rows(table, index)
        for column in (c for c in _naming_columns(table) if c is not ids):
            for cell, enzymes in zip(column.cells, named, strict=True):
                for i, name in enumerate(re.findall(r"[^\s;,]+", cell.casefold())):
                    (owners if i else symbols)[name].add(tuple(enzymes))
    sole = {name: list(min(kinds)) for name, kinds in (owners | symbols).items() if len(kinds) == 1}
    return {name: enzymes for name, enzymes in sole.items() if enzymes} | index
