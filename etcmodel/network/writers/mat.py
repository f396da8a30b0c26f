"""Edit MATLAB files. Every variable and field is kept."""

import io
from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.io import loadmat

from etcmodel.network.readers.mat import Struct
from etcmodel.network.writers.edits import ModelEdits
from etcmodel.network.writers.mat_fields import with_fields


def edit_mat(content: bytes, edits: ModelEdits) -> bytes:
    # MATLAB stores whole numbers compactly, and must get them back as the doubles that they are.
    loaded = loadmat(io.BytesIO(content), mat_dtype=True)
    name, value = next(
        (name, value)
        for name, value in loaded.items()
        if isinstance(value, np.ndarray) and value.size == 1 and "S" in (value.dtype.names or ())
    )
    model, changed = Struct(name, value), dict[str, Any]()
    fields = ChainMap(changed, model.fields)
    reactions = model.ids("rxns")
    fields["S"] = _scaled(fields["S"].T, reactions, model.ids("mets"), edits.entries).T
    lower, upper = (model.numbers(key, None) for key in ("lb", "ub"))
    bounded = [j for j, reaction in enumerate(reactions) if reaction in edits.bounds]
    for j in bounded:
        lower[j], upper[j] = edits.bounds[reactions[j]]
    _set(fields, "lb", lower)
    _set(fields, "ub", upper)
    if model.holds("rev") and fields["rev"].size == len(reactions):
        reversible = model.numbers("rev", None)
        reversible[bounded] = np.maximum(reversible[bounded], lower[bounded] < 0)
        _set(fields, "rev", reversible)
    if edits.objective and "c" in model:
        _set(fields, "c", np.array([r == edits.objective for r in reactions], float))
        for key in filter(model.holds, ("osense", "osenseStr")):
            fields[key] = np.array(["max"] if fields[key].dtype.kind == "U" else [[-1.0]])
    if edits.budget is not None:
        _edit_budget(model, fields, edits.costs, edits.budget)
    if edits.kcats:
        fields["ec"] = _edited_table(fields["ec"], edits)
    return with_fields(content, name, list(model.fields), changed)


def _set(fields: Any, key: str, values: np.ndarray) -> None:
    fields[key] = values.reshape(fields[key].shape)


def _scaled(
    matrix: Any,
    rows: Sequence[str],
    columns: Sequence[str],
    factors: Mapping[str, Mapping[str, float]],
) -> Any:
    """Sparse if it was."""
    cells = sp.coo_matrix(matrix).astype(float)
    places = zip(cells.row.tolist(), cells.col.tolist(), strict=True)
    cells.data *= [factors.get(rows[i], {}).get(columns[j], 1.0) for i, j in places]
    return cells.tocsc() if sp.issparse(matrix) else cells.toarray()


def _edit_budget(model: Struct, fields: Any, costs: Mapping[str, float], budget: float) -> None:
    """The pool is the one coupling constraint on several reactions."""
    row = np.diff(sp.csr_array(fields["C"]).indptr).argmax()
    names = ["pool" if i == row else "" for i in range(fields["C"].shape[0])]
    fields["C"] = _scaled(fields["C"], names, model.ids("rxns"), {"pool": costs})
    limits = model.numbers("d", None)
    limits[row] = budget
    _set(fields, "d", limits)


def _edited_table(value: np.ndarray, edits: ModelEdits) -> np.ndarray:
    ec, fields = Struct("ec", value), value.flat[0]
    entries = ec.ids("rxns")
    _set(fields, "kcat", ec.numbers("kcat", None) * [edits.kcats.get(e, 1.0) for e in entries])
    fields["rxnEnzMat"] = _scaled(fields["rxnEnzMat"], entries, ec.ids("enzymes"), edits.copies)
    return value
