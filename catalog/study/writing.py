"""The text of a new study's files, and writing them without replacing a user's edits."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from catalog.sources import PUBLIC, locate
from catalog.storage.files import absolute, write_bytes, writing
from catalog.study.enzyme_tables import as_text
from etcmodel.network.network import Enzyme
from solvers.errors import EtcflowError

TEMPLATE = Path(__file__).with_name("new_study.toml.jinja")
_UNITS = {"Tm": "K", "Topt": "K", "T90": "K", "dCpt": "J/mol/K"}


def reference(file: str | Path, folder: Path) -> str:
    """Relative where the two lie close together, so that they can be moved together."""
    if str(file).startswith(PUBLIC):
        return str(file)
    path = absolute(locate(file))
    relative = os.path.relpath(path, folder)
    return Path(path if Path(relative).parts.count("..") > 2 else relative).as_posix()


def prior_text(table: pd.DataFrame, enzymes: Sequence[Enzyme]) -> str:
    genes = table.pop("gene").fillna(pd.Series({enzyme.id: enzyme.gene for enzyme in enzymes}))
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
    environment.filters["comment"] = lambda s: re.sub(r"[\x00-\x1f\x7f]", " ", s)
    return environment.from_string(TEMPLATE.read_text(encoding="utf-8")).render(fields)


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
