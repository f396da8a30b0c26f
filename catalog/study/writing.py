"""The text of a new study's files, and writing them without replacing a user's edits."""

import hashlib
import json
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from catalog.sources import PUBLIC, locate
from catalog.storage.files import absolute, write_bytes, writing
from catalog.study.enzyme_tables import ANNOTATIONS, as_text
from etcmodel.kcat_prior import KcatSettings
from etcmodel.network.network import Enzyme, Network
from etcmodel.network.readers import read_model
from solvers.errors import EtcflowError
from solvers.program import Floats

TEMPLATE = Path(__file__).with_name("new_study.toml.jinja")
_UNITS = {"Tm": "K", "Topt": "K", "T90": "K", "dCpt": "J/mol/K"}


def reference(file: str | Path, folder: Path) -> str:
    """Relative where the two lie close together, so that they can be moved together."""
    if str(file).startswith(PUBLIC):
        return str(file)
    path = absolute(locate(file))
    relative = os.path.relpath(path, folder)
    return Path(path if Path(relative).parts.count("..") > 2 else relative).as_posix()


def save_table(folder: Path, table: pd.DataFrame) -> Path:
    """Write a table of growth rates, with its index unless that only numbers the rows."""
    numbered = table.index.names == [None] and table.index.dtype.kind == "i"
    return _save(folder, "growth", ".csv", table.to_csv(index=not numbered).encode())


def save_model(folder: Path, model: Any, network: Network, *ids: str | None) -> Path:
    """Write a COBRApy or ReFramed model with its own library, if the file gives this network.

    `ids` are those of the pool and of growth, as `read_model` takes them.
    """
    with tempfile.TemporaryDirectory() as scratch:
        if hasattr(model, "solver"):
            from cobra.io import save_json_model

            save_json_model(model, draft := Path(scratch, "model.json"))
        else:
            from reframed import save_cbmodel

            save_cbmodel(model, str(draft := Path(scratch, "model.xml")))
        if not _alike(read_model(draft, *ids), network):
            raise EtcflowError(
                "the model cannot be saved as it is, since its library's files leave out part of "
                "it, such as a constraint added to the solver. Leave out `into`, or write that "
                "part as metabolites and reactions"
            )
        return _save(folder, "model", draft.suffix, draft.read_bytes())


def _alike(one: Network, other: Network) -> bool:
    """Whether two networks have the same numbers, but for the rounding of a file's digits."""

    def numbers_of(network: Network) -> Floats:
        bounds = np.clip([network.lower, network.upper], -1000, 1000)  # ReFramed's "no bound".
        entries = network.stoichiometry.data, network.demand.data
        return np.concatenate([[network.pool], *bounds, network.caps, *entries])

    ours, theirs = numbers_of(one), numbers_of(other)
    same_shape = one.growth == other.growth and len(ours) == len(theirs)
    return same_shape and np.allclose(np.sort(ours), np.sort(theirs), rtol=1e-12, atol=0)


def _save(folder: Path, stem: str, suffix: str, data: bytes) -> Path:
    """The name follows from the content, so that no file of a user's or of a run's is replaced."""
    path = folder / f"{stem}-{hashlib.sha256(data).hexdigest()[:8]}{suffix}"
    if not path.exists():
        write_bytes(path, data)
    elif path.read_bytes() != data:
        raise EtcflowError(f"{path} was edited. It is left as it is: choose another folder")
    return path


def prior_text(table: pd.DataFrame, enzymes: Sequence[Enzyme]) -> str:
    genes = table.pop("gene").fillna(pd.Series({enzyme.id: enzyme.gene for enzyme in enzymes}))
    for key, (header, _) in ANNOTATIONS.items():
        if (texts := table.pop(key)).notna().any():
            table[header] = texts.map(as_text, na_action="ignore")
    table["Tm_measured"] = table.Tm_measured.map({True: "yes", False: "no"})
    units = {name: _UNITS.get(name.removesuffix("_sd")) for name in table}
    table = table.rename(columns={name: f"{name} ({unit})" for name, unit in units.items() if unit})
    table.insert(0, "gene", genes.map(as_text))
    table.insert(0, "enzyme", table.index.map(as_text))
    return table.to_csv(index=False, float_format="%.6g", lineterminator="\n")


def study_text(**fields: object) -> str:
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined
    )
    # JSON's string escapes are TOML's too, but for the delete character.
    environment.filters["string"] = lambda s: json.dumps(s, ensure_ascii=False).replace(
        "\x7f", "\\u007f"
    )
    quoted = environment.filters["string"]
    environment.filters["key"] = lambda s: s if re.fullmatch(r"[A-Za-z0-9_-]+", s) else quoted(s)
    environment.filters["comment"] = lambda s: re.sub(r"[\x00-\x1f\x7f]", " ", s)
    return environment.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        fields, fold=KcatSettings().fold
    )


def _seal(study: bytes, prior: bytes) -> bytes:
    digest = hashlib.sha256(study + prior).hexdigest()[:16]
    return f"# NewStudy replaces this file and prior.csv only if unedited ({digest}).\n".encode()


def write_study(folder: Path, study: str, prior: str) -> None:
    paths = folder / "study.toml", folder / "prior.csv"
    texts = _seal(study.encode(), prior.encode()) + study.encode(), prior.encode()
    with writing(folder):
        old = [path.read_bytes() if path.exists() else None for path in paths]
    first, _, rest = (old[0] or b"").partition(b"\n")
    if first + b"\n" != _seal(rest, old[1] or b""):
        for path, before, text in zip(paths, old, texts, strict=True):
            if before not in (None, text):
                raise EtcflowError(
                    f"{path} exists, and the study there was edited or is not NewStudy's. "
                    "It is left as it is: move it away, or choose another folder"
                )
    for path, text in zip(paths, texts, strict=True):
        write_bytes(path, text)
