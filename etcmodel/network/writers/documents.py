"""Edit files in COBRA's layout: JSON, and YAML as COBRApy or RAVEN writes it."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from etcmodel.network.readers.cobra import Record
from etcmodel.network.readers.cobra_yaml import load
from etcmodel.network.writers.edits import ModelEdits

# The map that holds a key, the key, and its new value. A key that is new goes beside upper_bound.
Change = tuple[Record, str, float | str]
LINE_END = re.compile("(\r\n|[\r\n\x85\u2028\u2029])")  # as YAML counts lines


def edit_json(content: bytes, edits: ModelEdits) -> bytes:
    document = json.loads(content)
    for holder, key, value in list(_changes(document, edits)):
        holder[key] = str(value) if isinstance(holder.get(key), str) else value
    return json.dumps(document, indent=1).encode()


class _Placed(str):
    """A YAML value that knows where it stands."""

    event: Any

    @staticmethod
    def of(event: yaml.ScalarEvent) -> "_Placed":
        placed = _Placed(event.value)
        placed.event = event
        return placed


def edit_yaml(content: bytes, edits: ModelEdits) -> bytes:
    """Only the numbers change, since RAVEN reads its files by their lines and indents."""
    text = content.decode("utf-8-sig", errors="replace")
    document, parsed = load(text, _Placed.of)
    pieces, seen = LINE_END.split(text), LINE_END.split(parsed)[::2]
    spans, added = [], []
    for holder, key, value in _changes(document, edits):
        event = holder[key if key in holder else "upper_bound"].event
        line = event.start_mark.line
        # Quotes that were added for the parser stand before a number, and move it to the right.
        shift = len(pieces[2 * line].rstrip()) - len(seen[line].rstrip())
        start, end = event.start_mark.column + shift, event.end_mark.column + shift
        written = f"{event.style or ''}{_spelled(value)}{event.style or ''}"
        if key in holder:
            spans.append((line, start, end, written))
        elif pieces[2 * line][end:].strip().startswith((",", "}")):
            spans.append((line, end, end, f", {key}: {written}"))
        else:
            added.append((line, pieces[2 * line][:start].replace("upper_bound", key) + written))
    for line, start, end, written in sorted(spans, reverse=True):
        pieces[2 * line] = pieces[2 * line][:start] + written + pieces[2 * line][end:]
    for line, written in added:
        pieces[2 * line] += pieces[1] + written
    return "".join(pieces).encode()


def _spelled(value: float | str) -> str:
    """YAML 1.1 takes 1e-05 for text, and 1.0e-05 for a number."""
    return re.sub(r"^(-?\d+)e", r"\1.0e", str(value))


def _holders(record: Any) -> dict[str, Record]:
    """For each key, the map that has it: the record itself, or a part of an ordered map."""
    parts = record if isinstance(record, list) else [record]
    return {key: part for part in parts if isinstance(part, dict) for key in part}


def _value(holders: dict[str, Record], key: str) -> Any:
    return holders[key][key] if key in holders else None


def _scaled(holders: dict[str, Record], factors: dict[str, float]) -> Iterator[Change]:
    for key, factor in factors.items():
        try:
            yield holders[key], key, float(_value(holders, key)) * factor
        except (KeyError, TypeError, ValueError):  # The file does not state it.
            continue


def _changes(document: Any, edits: ModelEdits) -> Iterator[Change]:
    model = _holders(document)
    for record in map(_holders, _value(model, "reactions")):
        name = str(_value(record, "id")).strip()
        yield from _scaled(_holders(_value(record, "metabolites")), edits.entries.get(name, {}))
        if name in edits.bounds:
            for key, bound in zip(("lower_bound", "upper_bound"), edits.bounds[name], strict=True):
                yield record[key], key, bound
        if name in edits.costs:
            kcats = dict.fromkeys(("kcat", "kcat_MW", "smoment_kcat_per_s"), 1 / edits.costs[name])
            for facts in record, _holders(_value(record, "annotation")):
                yield from _scaled(facts, kcats)
        key = "objective_coefficient"
        if edits.objective and (name == edits.objective or _value(record, key)):
            yield record.get(key, record["upper_bound"]), key, int(name == edits.objective)
    if edits.objective and "objective_direction" in model:
        yield model["objective_direction"], "objective_direction", "max"
    if edits.budget is not None:
        limits = _holders(_value(model, "enzyme_constraint"))
        yield limits["upperbound"], "upperbound", edits.budget
        yield from _scaled(limits, {"lowerbound": 0.0})
    for record in map(_holders, _value(model, "ec-rxns") or ()):
        if (name := str(_value(record, "id")).strip()) in edits.kcats:
            yield from _scaled(record, {"kcat": edits.kcats[name]})
            yield from _scaled(_holders(_value(record, "enzymes")), edits.copies[name])
