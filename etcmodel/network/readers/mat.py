"""MATLAB files of the COBRA and RAVEN toolboxes."""

import io
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.io import loadmat

from etcmodel.network.network import Enzyme, entries
from etcmodel.network.readers.boundary import without_boundary
from etcmodel.network.readers.limits import MAX_RECORDS, MAX_VALUES, require_at_most
from etcmodel.network.readers.mat_limits import check_limits
from etcmodel.network.readers.raw import (
    Constraint,
    Isozyme,
    RawModel,
    database_ids_in,
    distinct,
    ec_numbers_in,
    filled,
    pathways_in,
    positive,
    protein_table,
    sense_of,
)
from solvers.errors import EtcflowError, some
from solvers.program import Floats

UNREAD = {
    "E": "variables that are no reactions",
    "D": "constraints on variables that are no reactions",
    "A": "a constraint matrix beside S",
}


class Struct:
    """A MATLAB struct, whose complaints name the field and the position."""

    def __init__(self, name: str, value: np.ndarray):
        self.name = name
        self.fields = {
            key: record[key] for record in value.flat[:1] for key in value.dtype.names or ()
        }

    def __contains__(self, key: str) -> bool:
        return key in self.fields

    def holds(self, key: str) -> bool:
        """Toolboxes leave empty fields in a model that does not use them."""
        return key in self and 0 not in self.fields[key].shape

    def _vector(self, key: str, size: int | None) -> np.ndarray:
        if key not in self:
            raise EtcflowError(f"{self.name} has no field {key!r}")
        value = self.fields[key]
        require_at_most(math.prod(value.shape), MAX_VALUES, f"values in {self.name}.{key}")
        vector = (value.toarray() if sp.issparse(value) else value).ravel()
        if size is not None and vector.size != size:
            raise EtcflowError(f"{self.name}.{key} has {vector.size} entries: expected {size}")
        return vector

    def numbers(self, key: str, size: int | None) -> Floats:
        vector = self._vector(key, size)
        if vector.dtype.kind not in "biuf":
            raise EtcflowError(f"{self.name}.{key} is not a vector of numbers")
        return vector.astype(float)

    def ids(self, key: str) -> tuple[str, ...]:
        cells = self._vector(key, None)
        require_at_most(len(cells), MAX_RECORDS, f"entries in {self.name}.{key}")
        ids = tuple(map(_text, cells))
        if "" in ids:
            raise EtcflowError(
                f"{self.name}.{key}{{{ids.index('') + 1}}} holds no text: expected an identifier"
            )
        return ids

    def texts(self, size: int, *keys: str) -> list[str]:
        """The first of these optional fields that has `size` cells."""
        for key in keys:
            if key in self and self.fields[key].size == size:
                return list(map(_text, self._vector(key, size)))
        return [""] * size

    def lists(self, size: int, *keys: str) -> Iterator[list[str]]:
        """As `texts`, where each cell may hold several."""
        for key in [key for key in keys if key in self and self.fields[key].size == size][:1]:
            yield from map(_texts, self._vector(key, size))

    def letters(self, key: str) -> str:
        """A char array or cells of letters, as one text."""
        return "".join(map(_text, self._vector(key, None))) if key in self else ""

    def matrix(self, key: str, shape: tuple[int, int]) -> sp.csc_array:
        value = self.fields.get(key)
        if value is None or value.shape != shape or value.dtype.kind not in "biuf":
            raise EtcflowError(
                f"{self.name}.{key} should be a {shape[0]} × {shape[1]} matrix of numbers"
                + ("" if value is None else f": its size is {' × '.join(map(str, value.shape))}")
            )
        count = value.nnz if sp.issparse(value) else int(np.count_nonzero(value))
        require_at_most(count, MAX_VALUES, f"values in {self.name}.{key}")
        if sp.issparse(value):
            value.check_format(full_check=True)
        return sp.csc_array(value).astype(float)


def _text(cell: np.ndarray) -> str:
    return cell.item().strip() if cell.size == 1 and cell.dtype.kind == "U" else ""


def _texts(cell: np.ndarray) -> list[str]:
    if isinstance(cell, np.ndarray) and cell.dtype.kind == "O":
        return [text for inner in cell.flat for text in _texts(inner)]
    return [_text(cell)]


def parse(content: bytes) -> RawModel:
    model = _model_struct(content)
    reactions, metabolites = model.ids("rxns"), model.ids("mets")
    n, m = len(reactions), len(metabolites)
    _require_steady_state(model, metabolites)
    ec = Struct(f"{model.name}.ec", model.fields["ec"]) if "ec" in model else None
    raw = RawModel(
        reactions,
        metabolites,
        model.matrix("S", (m, n)),
        model.numbers("lb", n),
        model.numbers("ub", n),
        model.numbers("c", n) * _sense(model) if "c" in model else np.zeros(n),
        reaction_names=filled(reactions, model.texts(n, "rxnNames")),
        metabolite_names=filled(metabolites, model.texts(m, "metNames")),
        formulas=filled(metabolites, model.texts(m, "metFormulas")),
        rules=filled(reactions, _rules(model, n)),
        proteins=_proteins(ec, "mw", 1000, "genes") if ec else _proteins(model, "MWs", 1.0),
        isozymes=_isozymes(ec) if ec else (),
        constraints=tuple(_constraints(model, reactions)),
        measured=_measured(ec or model),
        genes=_genes(model),
        subsystems=filled(reactions, map(distinct, model.lists(n, "subSystems"))),
        ec_numbers=(_ec_numbers(ec) if ec else {}) | _ec_numbers(model),
        database_ids=filled(reactions, map(_database_ids, _annotations(model, "rxn", n))),
        details=partial(_details, model),
    )
    if not model.holds("unconstrained"):  # RAVEN's name for SBML's boundary species
        return raw
    places = model.numbers("metComps", m) if model.holds("metComps") else np.zeros(m)
    return without_boundary(raw, (model.numbers("unconstrained", m) != 0).tolist(), places.tolist())


def _model_struct(content: bytes) -> Struct:
    if content.startswith(b"MATLAB 7.3"):
        raise EtcflowError(
            "this is a MAT file of version 7.3 (HDF5), and versions 5 to 7 are read: in MATLAB,"
            " save it again with save('model.mat', 'model', '-v7')"
        )
    try:
        check_limits(content)
        variables = loadmat(io.BytesIO(content))
    except EtcflowError:
        raise
    except Exception as error:  # SciPy raises many types on a damaged file
        raise EtcflowError(f"not a readable MAT file ({error})") from None
    models = [
        Struct(name, value)
        for name, value in variables.items()
        if isinstance(value, np.ndarray) and value.size == 1 and "S" in (value.dtype.names or ())
    ]
    if len(models) != 1:
        found = some(model.name for model in models) or "none"
        raise EtcflowError(f"expected one model (a struct with S, rxns and mets), found {found}")
    return models[0]


def _require_steady_state(model: Struct, metabolites: Sequence[str]) -> None:
    """Refuse what makes the problem other than S·v = 0 with bounds, which would be lost."""
    for key, what in UNREAD.items():
        if model.holds(key) and not (
            key == "A" and model.fields[key].shape == model.fields["S"].shape
        ):
            names = some(filter(None, _texts(model.fields["evars"]))) if "evars" in model else ""
            raise EtcflowError(
                f"{model.name}.{key} holds {what}{names and f' ({names})'}, which cannot be kept:"
                " write variables as reactions, and constraints as metabolites with an exchange"
            )
    if set(model.letters("vartype")) - {"C"}:
        raise EtcflowError(f"{model.name}.vartype asks for whole numbers, which cannot be kept")
    odd = {i for i, sense in enumerate(model.letters("csense")) if sense.upper() != "E"}
    for key in filter(model.holds, ("b", "dxdt")):
        # RAVEN's b may have two columns, the least and the most of each balance.
        width = max(model.fields[key].shape[1], 1) if model.fields[key].shape[0] > 1 else 1
        odd.update((np.flatnonzero(model.numbers(key, None)) // width).tolist())
    if odd:
        rows = (f"{i + 1} ({''.join(metabolites[i : i + 1])})" for i in sorted(odd))
        raise EtcflowError(
            f"the rows {some(rows)} of {model.name}.S are not balanced to zero (see b and csense):"
            " give each an exchange reaction with that bound instead"
        )


def _sense(model: Struct) -> float:
    """The COBRA Toolbox has `osenseStr`, and before it had `osense`, where -1 is to maximise."""
    if word := model.letters("osenseStr") or model.letters("osense"):
        return sense_of(word)
    return -1.0 if model.holds("osense") and model.numbers("osense", 1)[0] > 0 else 1.0


def _constraints(model: Struct, reactions: Sequence[str]) -> Iterator[Constraint]:
    """The COBRA Toolbox's coupling constraints: C·v is less than, more than or equal to d."""
    if not model.holds("C"):
        return
    count = model.fields["C"].shape[0]
    senses = model.letters("dsense").upper()
    if len(senses) != count or set(senses) - set("ELG"):
        raise EtcflowError(
            f"{model.name}.C holds extra constraints, but dsense does not give E, L or G for each"
        )
    matrix, names = model.matrix("C", (count, len(reactions))).tocsr(), model.texts(count, "ctrs")
    for i, (sense, limit) in enumerate(zip(senses, model.numbers("d", count), strict=True)):
        weights = {reactions[j]: value for j, value in zip(*entries(matrix, i), strict=True)}
        least, most = -np.inf if sense == "L" else limit, np.inf if sense == "G" else limit
        yield Constraint(names[i] or f"row {i + 1} of C", weights, least, most)


def _rules(model: Struct, n: int) -> list[str]:
    if any(rules := model.texts(n, "grRules")):
        return rules
    # The COBRA Toolbox may keep only `rules`, in which x(k) is the k-th gene.
    rules = model.texts(n, "rules") if "genes" in model else rules
    if not any(rules):
        if model.holds("grRules") and (size := model.fields["grRules"].size) != n:
            raise EtcflowError(f"{model.name}.grRules has {size} entries: expected {n}")
        return rules
    genes = dict(enumerate(model.texts(model.fields["genes"].size, "genes"), start=1))
    rules = [re.sub(r"(?<=\))\|(?=x)", " | ", rule) for rule in rules]
    return [re.sub(r"x\((\d{1,9})\)", lambda x: genes.get(int(x[1]), x[1]), r) for r in rules]


def _genes(model: Struct) -> dict[str, str]:
    """Each gene's symbol. GECKO 1 and 2 may list symbols for their enzymes' genes alone."""
    found: dict[str, str] = {}
    for ids, *names in (
        ("genes", "geneShortNames", "geneNames"),
        ("enzGenes", "enzNames"),
        ("genes2", "geneNames"),
    ):
        n = model.fields[ids].size if ids in model else 0
        for gene, symbol in zip(model.texts(n, ids), model.texts(n, *names), strict=True):
            found[gene] = found.get(gene) or (symbol if symbol != gene else "")
    return found


def _details(model: Struct) -> dict[str, Any]:
    """See `RawModel.details`."""
    found: dict[str, Any] = {"id": model.letters("id") or model.letters("modelID") or model.name}
    for section, kind in ("reactions", "rxn"), ("metabolites", "met"), ("genes", "gene"):
        size = model.fields[f"{kind}s"].size if f"{kind}s" in model else 0
        links = ({"annotation": own} for own in _annotations(model, kind, size))
        found[section] = dict(zip(model.texts(size, f"{kind}s"), links, strict=True))
    species, count = found["metabolites"], model.fields["comps"].size if "comps" in model else 0
    places = model.texts(count, "comps")
    found["compartments"] = dict(zip(places, model.texts(count, "compNames"), strict=True))
    for name, record in species.items():  # The COBRA Toolbox ends each id with its compartment.
        if suffix := re.search(r"\[(\w+)\]$", name):
            record["compartment"] = suffix[1]
    for key in filter(model.holds, ("metComps", "metCharge", "metCharges")):
        with suppress(EtcflowError):  # Older files have fields that lag behind their metabolites.
            for record, n in zip(species.values(), model.numbers(key, len(species)), strict=True):
                if key != "metComps" and np.isfinite(n):
                    record["charge"] = round(n)
                elif key == "metComps" and 1 <= n <= count:
                    record["compartment"] = places[int(n) - 1]
    return found


def _annotations(model: Struct, kind: str, size: int) -> list[dict[str, list[str]]]:
    """RAVEN's Miriams, and the COBRA Toolbox's fields such as metKEGGID."""
    found: list[dict[str, list[str]]] = [{} for _ in range(size)]
    for key, cells in model.fields.items():
        if cells.size != size or cells.dtype.kind != "O":
            continue
        for links, cell in zip(found, cells.flat, strict=True):
            if key == f"{kind}Miriams" and {"name", "value"} <= set(cell.dtype.names or ()):
                pairs = [
                    p
                    for c in cell.flat
                    for p in zip(*map(_texts, (c["name"], c["value"])), strict=False)
                ]
            elif field := re.fullmatch(f"{kind}(?:is)?(.+)ID", key):
                pairs = [(field[1].lower().replace("__46__", "."), text) for text in _texts(cell)]
            else:
                break
            for name, value in pairs:
                if name and value:
                    links.setdefault(name, []).append(value)
    return found


def _ec_numbers(table: Struct) -> dict[str, tuple[str, ...]]:
    reactions = table.ids("rxns")
    codes = table.lists(len(reactions), "eccodes", "rxnECNumbers")
    return filled(reactions, map(ec_numbers_in, codes))


def _database_ids(links: dict[str, list[str]]) -> tuple[str, ...]:
    """The COBRA Toolbox's fields have no ".reaction" in their names."""
    return database_ids_in(lambda name: links.get(name) or links.get(name.partition(".")[0], ()))


def _ec_numbers_by_enzyme(model: Struct) -> dict[str, tuple[str, ...]]:
    """GECKO 1 has two like matrices: each complex's accessions, and its EC numbers."""
    size = model.fields["rxnUniprots"].size if "rxnUniprots" in model else 0
    found: dict[str, tuple[str, ...]] = {}
    cells = zip(model.texts(size, "rxnUniprots"), model.texts(size, "rxnECnumbers"), strict=True)
    for subunits, codes in dict.fromkeys(cells):
        for subunit in subunits.split():
            own = ec_numbers_in([codes])
            # A protein's own numbers are those that all of its complexes have.
            found[subunit] = tuple(code for code in found.get(subunit, own) if code in own)
    return found


def _measured(table: Struct) -> list[str]:
    if not (table.holds("concs") and table.fields["concs"].dtype.kind in "iuf"):
        return []
    amounts = table.numbers("concs", None)
    return list(filter(None, compress(table.texts(len(amounts), "enzymes"), amounts > 0)))


def _proteins(table: Struct, mass: str, per_kilodalton: float, *gene: str) -> dict[str, Enzyme]:
    if "enzymes" not in table:
        return {}
    n = table.fields["enzymes"].size
    masses = table.numbers(mass, n) / per_kilodalton if mass in table else np.zeros(n)
    rows = zip(
        table.texts(n, "enzymes"),
        table.texts(n, *gene, "enzGenes", "genes2"),
        map(positive, masses),
        table.texts(n, "sequences", "sequence"),
        strict=True,
    )
    codes, pathways = _ec_numbers_by_enzyme(table), map(pathways_in, table.texts(n, "pathways"))
    return protein_table(
        Enzyme(*row, ec_numbers=codes.get(row[0], ()), pathways=own)
        for row, own in zip(rows, pathways, strict=True)
    )


def _isozymes(ec: Struct) -> tuple[Isozyme, ...]:
    reactions, enzymes = ec.ids("rxns"), ec.ids("enzymes")
    kcats = ec.numbers("kcat", len(reactions))
    subunits: list[dict[str, float]] = [{} for _ in reactions]
    copies = ec.matrix("rxnEnzMat", (len(reactions), len(enzymes))).tocoo()
    for i, e, count in zip(copies.row, copies.col, copies.data, strict=True):
        subunits[i][enzymes[e]] = subunits[i].get(enzymes[e], 0.0) + count
    return tuple(map(Isozyme, reactions, kcats, subunits))
