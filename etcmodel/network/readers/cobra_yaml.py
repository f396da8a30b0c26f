"""YAML as COBRApy writes it, and as RAVEN does: one value a line, with nothing escaped."""

import json
import re
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import yaml

from etcmodel.network.readers.cobra import from_document, keyed
from etcmodel.network.readers.limits import (
    MAX_DEPTH,
    MAX_VALUES,
    TOO_DEEP,
    require_at_most,
    require_small_text,
)
from etcmodel.network.readers.raw import RawModel
from solvers.errors import EtcflowError

MAX_ALIASED = 1_000_000  # values that aliases may stand for, in all
Scalar = Callable[[yaml.ScalarEvent], str]

_LINE = re.compile(r'( *(?:- +)?)(?:("[^"]*"|[^\s"#].*?):(?: +|$))?(.*)')
# Nothing, a number or word, a tag, a comment, an empty collection, or the start of a longer text.
_SOUND = re.compile(
    r'[\w.+-]*(?: +#.*)?|!!omap(?: \[\])?|#.*|\[\]|\{\}|[|>][+-]?|"[^"]*(?:" +#[^"]*)?'
)


def parse(content: bytes) -> RawModel:
    require_small_text(content)
    require_at_most(max(map(content.count, (b"\n", b"- ", b": "))), MAX_VALUES, "values")
    return from_document(load(content.decode("utf-8-sig", errors="replace"))[0])


def load(text: str, scalar: Scalar = attrgetter("value")) -> tuple[Any, str]:
    """The document, and the text that was parsed, which has the same lines but may have quotes.

    `scalar` makes each value from the parser's event.
    """
    try:
        return _load(text, scalar), text
    except yaml.YAMLError:
        try:
            text = "\n".join(map(_escaped, re.split("\r?\n", text)))
            return _load(text, scalar), text
        except yaml.YAMLError as error:
            reason = " ".join(str(error).replace('in "<unicode string>",', "at").split())
            raise EtcflowError(f"not valid YAML ({reason})") from None


def _escaped(line: str) -> str:
    """Take the key and the value of a line literally, and quote them as YAML asks."""
    match = _LINE.fullmatch(line.rstrip())
    assert match  # every part of the pattern is optional
    lead, key, value = match.groups()
    if key is None and "-" not in lead:
        return line
    return lead + (f"{_quoted(key)}: " if key else "") + _quoted(value)


def _quoted(text: str) -> str:
    if _SOUND.fullmatch(text):
        return text
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        text = text[1:-1]
    return json.dumps(text, ensure_ascii=False)


def _load(text: str, scalar: Scalar) -> Any:
    """Lists, maps and strings, straight from the events of libyaml's parser.

    Tags are ignored and nothing is converted, so ids such as 10 or NO stay text, no object is
    constructed, and an empty !!omap is harmless.
    """
    items: list[Any] = []
    parents: list[tuple[list[Any], str | None, int]] = []
    anchors: dict[str, tuple[Any, int]] = {}
    values = aliased = 0
    for event in iter(yaml.CBaseLoader(text).get_event, None):
        kind = type(event)
        if values > MAX_VALUES:
            require_at_most(values, MAX_VALUES, "values")
        if kind is yaml.ScalarEvent:
            items.append(scalar(event))
            values += 1
            if event.anchor:
                anchors[event.anchor] = event.value, 1
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(parents) == MAX_DEPTH:
                raise EtcflowError(TOO_DEEP)
            parents.append((items, event.anchor, values))
            items = []
            values += 1
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            node = items if kind is yaml.SequenceEndEvent else _map(items, event)
            items, anchor, before = parents.pop()
            items.append(node)
            if anchor:
                anchors[anchor] = node, values - before
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                raise yaml.MarkedYAMLError(problem="unknown alias", problem_mark=event.start_mark)
            node, size = anchors[event.anchor]
            items.append(node)
            values, aliased = values + size, aliased + size
            if aliased > MAX_ALIASED:
                raise EtcflowError(f"YAML aliases may stand for at most {MAX_ALIASED:,} values")
    if len(items) > 1:
        raise EtcflowError(f"expected one YAML document, found {len(items)}")
    return items[0] if items else None


def _map(items: list[Any], end: yaml.Event) -> Any:
    try:
        if len(items) == 2:  # nearly all are: they make up each !!omap
            return {items[0]: items[1]}
        return keyed(list(zip(items[::2], items[1::2], strict=True)))
    except TypeError:
        raise yaml.MarkedYAMLError(
            problem="a key is no text", problem_mark=end.start_mark
        ) from None
