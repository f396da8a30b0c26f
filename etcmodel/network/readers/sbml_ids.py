"""SBML ids hold only letters, digits and _. Exporters write other characters as codes or words."""

import re
from collections.abc import Iterable

from etcmodel.network.readers.cobra import Record

_WORDS = {"LPAREN": "(", "RPAREN": ")", "LSQBKT": "[", "RSQBKT": "]", "DASH": "-"}
_ESCAPE = re.compile(rf"__(3[2-9]|[4-9]\d|1[01]\d|12[0-6])__|_({'|'.join(_WORDS)})_")
_PREFIXES = {"reactions": "R_", "metabolites": "M_", "genes": "G_"}


def plain_ids(ids: Iterable[str], prefix: str) -> dict[str, str]:
    """What each id stands for. The prefix goes only where most ids have it."""
    ids = list(ids)
    if 2 * sum(name.startswith(prefix) for name in ids) <= len(ids):
        prefix = ""
    return {name: _ESCAPE.sub(_character, name.removeprefix(prefix)) for name in ids}


def _character(code: re.Match[str]) -> str:
    return chr(int(code[1])) if code[1] else _WORDS[code[2]]


def unescaped(document: Record) -> Record:
    """A COBRA document with SBML's ids, changed in place to have the modeller's."""
    plain = {
        section: plain_ids((record["id"] for record in document[section]), prefix)
        for section, prefix in _PREFIXES.items()
    }
    for section, ids in plain.items():
        for record in document[section]:
            if section == "genes" and record["name"] == record["id"]:
                record["name"] = ""
            record["id"] = ids[record["id"]]
    for reaction in document["reactions"]:
        reaction["metabolites"] = {
            plain["metabolites"].get(name, name): value
            for name, value in reaction["metabolites"].items()
        }
        reaction["gene_reaction_rule"] = re.sub(
            r"\w+",
            lambda word: plain["genes"].get(word[0], word[0]),
            reaction["gene_reaction_rule"],
        )
    return document
