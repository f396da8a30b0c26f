"""MATLAB files of the COBRA and RAVEN toolboxes."""

import io
import re
from itertools import compress

import numpy as np
import scipy.sparse as sp
from scipy.io import loadmat

from etcmodel.network.network import Enzyme
from etcmodel.network.readers.mat_limits import check_limits
from etcmodel.network.readers.raw import Isozyme, RawModel, filled, positive, protein_table
from solvers.errors import EtcflowError, some
from solvers.program import Floats


class Struct:
    """A MATLAB struct, whose complaints name the field and the position."""

    def __init__(self, name: str, value: np.ndarray):
        self.name = name
        self.fields = {
            key: record[key] for record in value.flat[:1] for key in value.dtype.names or ()
        }

    def __contains__(self, key: str) -> bool:
        return key in self.fields

    def _vector(self, key: str, size: int | None) -> np.ndarray:
        if key not in self:
            raise EtcflowError(f"{self.name} has no field {key!r}")
        value = self.fields[key]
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
        ids = tuple(map(_text, self._vector(key, None)))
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

    def matrix(self, key: str, shape: tuple[int, int]) -> sp.csc_array:
        value = self.fields.get(key)
        if value is None or value.shape != shape or value.dtype.kind not in "biuf":
            raise EtcflowError(
                f"{self.name}.{key} should be a {shape[0]} × {shape[1]} matrix of numbers"
                + ("" if value is None else f": its size is {' × '.join(map(str, value.shape))}")
            )
        if sp.issparse(value):
            value.check_format(full_check=True)
        return sp.csc_array(value).astype(float)


def _text(cell: np.ndarray) -> str:
    return cell.item().strip() if cell.size == 1 and cell.dtype.kind == "U" else ""


def parse(content: bytes) -> RawModel:
    model = _model_struct(content)
    reactions, metabolites = model.ids("rxns"), model.ids("mets")
    n, m = len(reactions), len(metabolites)
    _require_steady_state(model)
    ec = Struct(f"{model.name}.ec", model.fields["ec"]) if "ec" in model else None
    # RAVEN can keep SBML's boundary metabolites, which are not balanced.
    inside = (
        model.numbers("unconstrained", m) == 0 if "unconstrained" in model else np.ones(m, bool)
    )
    return RawModel(
        reactions,
        tuple(compress(metabolites, inside)),
        model.matrix("S", (m, n))[inside].tocsc(),
        model.numbers("lb", n),
        model.numbers("ub", n),
        model.numbers("c", n) if "c" in model else np.zeros(n),
        reaction_names=filled(reactions, model.texts(n, "rxnNames")),
        metabolite_names=filled(metabolites, model.texts(m, "metNames")),
        formulas=filled(metabolites, model.texts(m, "metFormulas")),
        rules=filled(reactions, _rules(model, n)),
        proteins=_proteins(ec, "mw", 1000, "genes") if ec else _proteins(model, "MWs", 1.0),
        isozymes=_isozymes(ec) if ec else (),
    )


def _model_struct(content: bytes) -> Struct:
    if content.startswith(b"MATLAB 7.3"):
        raise EtcflowError(
            "this is a MAT file of version 7.3 (HDF5), and versions 5 to 7 are read: in MATLAB,"
            " save it again with save('model.mat', 'model', '-v7')"
        )
    try:
        check_limits(content)
        variables = loadmat(io.BytesIO(content))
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


def _require_steady_state(model: Struct) -> None:
    """Refuse constraints other than S·v = 0, which would otherwise be lost."""
    if "C" in model and model.fields["C"].size:
        raise EtcflowError(f"{model.name}.C holds extra constraints: write them as rows of S")
    odd: list[int] = []
    if "b" in model:
        odd += np.flatnonzero(model.numbers("b", None)).tolist()
    if "csense" in model:
        senses = "".join(map(_text, model.fields["csense"].ravel()))
        odd += [i for i, sense in enumerate(senses) if sense != "E"]
    if odd:
        raise EtcflowError(
            f"the rows {some(f'{i + 1}' for i in odd)} of {model.name}.S are not balanced to"
            " zero (see b and csense): give each an exchange reaction with that bound instead"
        )


def _rules(model: Struct, n: int) -> list[str]:
    if "grRules" in model or "genes" not in model:
        return model.texts(n, "grRules")
    # The COBRA Toolbox may keep only `rules`, in which x(k) is the k-th gene.
    genes = dict(enumerate(model.texts(model.fields["genes"].size, "genes"), start=1))
    return [
        re.sub(r"x\((\d+)\)", lambda x: genes.get(int(x[1]), x[1]), rule)
        for rule in model.texts(n, "rules")
    ]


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
    return protein_table(Enzyme(*row) for row in rows)


def _isozymes(ec: Struct) -> tuple[Isozyme, ...]:
    reactions, enzymes = ec.ids("rxns"), ec.ids("enzymes")
    kcats = ec.numbers("kcat", len(reactions))
    subunits: list[dict[str, float]] = [{} for _ in reactions]
    copies = ec.matrix("rxnEnzMat", (len(reactions), len(enzymes))).tocoo()
    for i, e, count in zip(copies.row, copies.col, copies.data, strict=True):
        subunits[i][enzymes[e]] = subunits[i].get(enzymes[e], 0.0) + count
    return tuple(map(Isozyme, reactions, kcats, subunits))
