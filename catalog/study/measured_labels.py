"""What tells a table's rows apart: another experiment, or only another replicate.

The lists of words here only ever excuse a difference, or make one certain. A column that none of
them knows is another experiment, so a gap in a list leads to a message and never to a wrong mean.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby

from catalog.tables import Column
from catalog.tables.headers import fold, split_header
from catalog.tables.numbers import GAPS, is_number

FACTOR = r"strain|genotype|mutant|organism|species|medium|media|carbon source"
REPLICATE = r"(?:bio(?:logical)?|tech(?:nical)?)? ?(?:rep(?:l|lica|licate|lication|eat)?|run|trial)"
_VESSEL = r"well|plate|flask|tube|(?:bio)?reactor|ferment[eo]r|vessel|batch|date|peptide"
_NAME = (
    r"sample|culture|exp|experiment|colony|day|block|row|col|name|label|section|index|id|no|nr|n|x"
)
COUNTER = rf"{REPLICATE}|{_VESSEL}|{_NAME}|number"
STATISTIC = r"n( \w+s)?|count|replicates|reps|samples|median|min(imum)?|max(imum)?|range|cv|r ?2"
DEVIATION = (
    r"std? ?(?:dev|err)|(?:std |standard )?(?:deviation|error)|s ?d|std|s ?e ?m|s ?e|err|sigma"
)
OUTCOME = re.compile(
    r"(max(imum)? |final )?(lag|yield|biomass|auc|carrying capacity|doubling|generation time|td"
    r"|absorbance|optical density|r ?(sq|squared?))\b.*|(max(imum)?|final)? ?(od|a(?=\d{3})) ?\d*"
    rf"( ?max)?|final ph|{STATISTIC}|(.* )?({DEVIATION}|ci|units?)"
)
_NOTE = re.compile(r"(note|comment|remark)s?")


def filled_down(cells: Sequence[str], evenly: bool = False) -> Sequence[str]:
    """Labels that were typed once over each block of rows, as saved merged cells leave them."""
    starts = [i for i, cell in enumerate(cells) if cell]
    if len(starts) == len(cells):
        return cells
    labels = [cells[i] for i in starts]
    sizes = [b - a for a, b in zip(starts, [*starts[1:], len(cells)], strict=False)]
    even = len(set(sizes)) == 1 and len(list(groupby(labels))) == len(labels)
    if starts[1:] and starts[0] == 0 and (even or (not evenly and len(set(labels)) == len(labels))):
        return [label for label, size in zip(labels, sizes, strict=True) for _ in range(size)]
    return cells


def experiment_labels(
    column: Column, groups: Collection[Collection[int]], celsius: Sequence[float] = ()
) -> Sequence[str] | None:
    """Each row's experiment, if the column names several. A group is rows that would be averaged.

    The groups come in the order of their conditions.
    """
    rows, cells = [row for group in groups for row in group], filled_down(column.cells)
    if re.fullmatch(rf"(growth |culture )?({FACTOR})s?( name| id| code)?", column.name):
        several = len({fold(cells[row]) for row in rows} - {""}) > 1
        return cells if several or (any(cells[1:]) and _differ(cells, groups)) else None
    # N may be nitrogen and OD the inoculum, which shows in a few levels that recur.
    levels = 2 * len({cells[row] for row in rows}) <= len(rows) or split_header(column.header)[1]
    if OUTCOME.fullmatch(column.name) and not (levels and re.fullmatch(r"n|od ?\d*", column.name)):
        return None
    if _NOTE.fullmatch(column.name):
        mixed = [{fold(cells[row]) for row in group} for group in groups]
        notes = Counter(note for kinds in mixed if len(kinds) > 1 for note in kinds - {""})
        return column.cells if max(notes.values(), default=0) > 1 else None
    if celsius:  # A sample's name often repeats its temperature.
        pairs = zip(cells, celsius, strict=True)
        cells = [c if is_number(c) else _without(t, c) for c, t in pairs]
    naming = re.fullmatch(rf"(({COUNTER})s? ?)*", column.name)
    if naming and not split_header(column.header)[1]:
        cells = _uncounted(column.name, cells, rows)
    if all(is_number(cells[row]) or fold(cells[row]) in GAPS for row in rows):
        measured = column.name != "ph" and _scatters(cells, groups)
        return cells if _differ(cells, groups) and not measured else None
    # Two curves may share no temperature. Their labels then name samples, or alternate.
    seen = Counter(fold(cells[row]) for row in rows)
    recurring = [label for row in rows if seen[label := fold(cells[row])] > 1 and label]
    samples = naming and column.name != "section"
    curves = len(list(groupby(recurring))) > (1 if samples else len(set(recurring)))
    return cells if _differ(cells, groups) or (curves and bool(celsius)) else None


def _differ(cells: Sequence[str], groups: Iterable[Collection[int]]) -> bool:
    return any(len({fold(cells[row]) for row in rows}) > 1 for rows in groups if len(rows) > 1)


def _without(celsius: float, label: str) -> str:
    degrees = rf"(?i)(?<![\d.])(?:(?<![a-z])t)?{celsius:g}(?: ?°?c)?(?![\d.])"
    return (
        re.sub(degrees, "", label).replace("__", "_").strip(" _,:")
        if f"{celsius:g}" in label
        else label
    )


def _uncounted(header: str, cells: Sequence[str], rows: Sequence[int]) -> Sequence[str]:
    """What is left of labels such as "WT rep 2" or "B7" without the part that only counts."""
    used = [cells[row] for row in rows]
    numbers = {int(n) for cell in used for n in re.findall(r"\d{1,9}", cell)}
    # Under a header such as "sample", numbers that recur and skip may be doses or strains.
    counts = max(numbers, default=0) <= 2 * len(numbers) or len(set(used)) == len(used)
    wells = all(re.fullmatch(r"[A-H](0?\d|1[0-2])", cell) for cell in used)
    vessels = re.search(f"{REPLICATE}|{_VESSEL}", header)
    if not (counts or wells or vessels):
        return cells
    # The header "replicate" settles it, unless a row holds their mean or a label has two parts.
    plain = not any(re.search(rf"(?i)\d|mean|av[eg]|{DEVIATION}", cell) for cell in used)
    if re.search("peptide|date", header) or (header.endswith("replicate") and plain):
        return [""] * len(cells)
    part = rf"(?:{COUNTER}|[a-z]|i+|iv|first|second|third)(?![a-z])|\d+(?!\d|[.,]\d)"
    last = rf"(?:[\s_-]*(?:{REPLICATE})[\s_-]*|[\s_-]+(?:{COUNTER}|r)?[\s_]*)(?:\d\d?|[a-h])"
    last += r"|(?<=[a-z])\d" if vessels else ""
    from_one = min(numbers, default=1) <= 1

    def stem(cell: str) -> str:
        if re.fullmatch(rf"(?i)#?(?>(?:{part})(?:[\s_#/-]+(?!$))?)+", cell):
            return ""
        match = re.fullmatch(rf"(?i)(.+?)(?:{last})", cell[:200])
        counted = match and from_one and not re.search(rf"(?i)({FACTOR}|ph)$", match[1])
        return match[1] if match and counted else cell

    return list(map(stem, cells))


def _scatters(cells: Sequence[str], groups: Collection[Collection[int]]) -> bool:
    """Whether numbers were measured along with the rows: few recur, and replicates nearly agree."""
    decimals = ([cells[row].replace(",", ".") for row in rows] for rows in groups)
    values = [{float(c) for c in group if re.fullmatch(r"-?\d*\.\d+", c)} for group in decimals]
    distinct = set[float]().union(*values)
    largest = max(map(abs, distinct), default=0.0)
    close = all(max(group) - min(group) <= 0.2 * largest for group in values if group)
    return close and len(groups) > 1 and len(distinct) > 0.7 * sum(map(len, groups))
