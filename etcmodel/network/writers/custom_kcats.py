"""GECKO 3's customKcats.tsv, which its applyCustomKcats reads."""

import re
from collections.abc import Iterator

from etcmodel.network.kcats import kcats_per_s
from etcmodel.network.network import Network, entries
from etcmodel.network.readers.light import is_light, light_reaction
from etcmodel.network.readers.raw import Isozyme, RawModel

COLUMNS = ("proteins", "genes", "gene_name", "kcat", "rxns", "notes", "stoicho")
ISOZYME = re.compile(r"(_EXP_|No)\d+$")  # GECKO matches a reaction without this, but with _REV.


def custom_kcats(raw: RawModel, network: Network, note: str) -> str:
    """A row for each isozyme and direction. Only GECKO's models name the proteins that it needs."""
    genes = {enzyme.id: enzyme.gene for enzyme in network.enzymes}
    light, rows = is_light(raw), [COLUMNS]
    for reaction, per_s, subunits in raw.isozymes or _from_matrix(network):
        copies = {enzyme: n for enzyme, n in subunits.items() if n}
        if per_s > 0 and copies and copies.keys() <= genes.keys():
            own = [genes[enzyme] for enzyme in copies]
            rows.append(
                (
                    " + ".join(copies),
                    " + ".join(own) * all(own),
                    " + ".join(network.gene_symbols.get(gene, gene) for gene in own) * all(own),
                    f"{per_s:.10g}",
                    light_reaction(reaction) if light else ISOZYME.sub("", reaction),
                    note,
                    " + ".join(f"{n:.6g}" for n in copies.values()),
                )
            )
    return "".join("\t".join(map(_cell, row)) + "\n" for row in rows)


def _cell(text: str) -> str:
    """One line of text, which no spreadsheet takes for a formula."""
    return re.sub(r"^(?=[=+@-])", " ", " ".join(text.split()))


def _from_matrix(network: Network) -> Iterator[Isozyme]:
    """The matrix holds copies over kcat, so the scarcest subunit is taken to have one copy."""
    if not network.dialect.startswith("GECKO"):
        return
    kcats = kcats_per_s(network).tocsc()
    for j, reaction in enumerate(network.reactions):
        enzymes, per_s = entries(kcats, j)
        if len(enzymes):
            ids = (network.enzymes[e].id for e in enzymes)
            yield Isozyme(reaction, per_s.max(), dict(zip(ids, per_s.max() / per_s, strict=True)))
