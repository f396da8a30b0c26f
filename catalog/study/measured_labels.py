"""What tells rows or columns apart: another experiment, or only another replicate.

The words listed here only excuse a difference, or make one certain. A column that no list knows is
another experiment, so a gap in a list leads to a message and never to a wrong mean.
"""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from catalog.tables import Column
from catalog.tables.headers import fold, words
from catalog.tables.numbers import GAPS
from solvers.program import Floats

DEVIATION = (
    r"std? ?(?:dev|err)|(?:std |standard )?(?:deviation|error)|s ?e ?m|s ?[de]|std|err|sigma"
)
MEAN = "mean|avg|ave|average"
STATISTIC = r"n|n \w+s|count|replicates|reps|samples|median|min(imum)?|max(imum)?|range|cv|r ?2"
OUTCOME = (
    r"(max\w* ?|final )?(lag|yield|biomass|auc|doubling|generation time|td|r ?sq\w*)\b.*"
    rf"|(max\w*|final) ?(od ?\d*|ph)|(?!n$)({STATISTIC})|(.* )?({DEVIATION}|ci)"
)
_STRAIN = "strain|genotype|mutant|isolate"
STRAIN = rf"({_STRAIN})s?( name| id| code)?"  # a header
_REFERENCE = re.compile(r"w ?t|wild ?type|parent(al)?|ancest(or|ral)|control|ref(erence)?")
_FACTOR = rf"{_STRAIN}|organism|species|medium|media|carbon source"
REPLICATE = (
    r"(?:bio(?:logical)?|tech(?:nical)?)? ?(?:rep(?:l|lica|licate|lication|eat)?|run|trial)"
    r"|well|plate|flask|tube|(?:bio)?reactor|ferment[eo]r|vessel|batch"
)
_SAMPLE = r"sample|culture|exp|experiment|colony|day|row|col|name|label|section|index|id|no|number"
COUNTERS = rf"(?:(?:{REPLICATE}|{_SAMPLE}|x)s? ?)*"  # The labels under these may only count.
_COUNT = rf"(?:(?:{REPLICATE}|{_SAMPLE})[\s_.#-]*)?(?:[rs]?\d+|[a-h](?:0?\d|1[0-2])?|i+v?)"
_COUNTS = re.compile(rf"(?i)(?:(?:^|[\s_#/-]+){_COUNT})+$")
_NUMBERED_FACTOR = re.compile(rf"(?i)(?:{_FACTOR})[\s_#/-]+(?!{REPLICATE}){_COUNT}(?![^\s_#/-])")


def uncounted(labels: Collection[str], numbered: bool = False) -> dict[str, str]:
    """What is left of each label, such as "WT rep 2" or "B7", without the part that only counts.

    Doses and strains have numbers too, so bare ones must run 1, 2, 3 with one missing at most.
    Where the rows are known to be `numbered`, any number will do as a whole label.
    """
    stems, numbers = {label: label for label in labels}, {}
    for label in stems:
        end = _COUNTS.search(label) if len(label) < 100 else None
        if end and (name := _NUMBERED_FACTOR.search(label)) and name.end() > end.start():
            end = _COUNTS.search(label, name.end())  # In "mutant 1 rep 2", only "rep 2" counts.
        if end:
            stem = label[: end.start()]
            stems[label], number = stem, re.search(r"(?<![^\W_])\d+$", label)
            if number and not (numbered and not stem) and not re.search(REPLICATE, fold(label)):
                numbers[label] = int(number[0])
    counting = set(numbers.values()) <= set(range(1, len({*numbers.values()}) + 2))
    return stems if counting else stems | {label: label for label in numbers}


def is_reference(label: str) -> bool:
    """Whether it names the reference strain, as "BY4741 (WT)" does, unlike "WT evolved"."""
    return any(_REFERENCE.fullmatch(words(part)) for part in re.split(r"[()]", label))


def filled_down(cells: Sequence[str], evenly: bool = False) -> Sequence[str]:
    """Labels that were typed once over each block of rows, as saved merged cells leave them."""
    starts = np.flatnonzero(list(map(bool, cells)))
    labels, sizes = list(filter(None, cells)), np.diff(starts, append=len(cells))
    blocks = len(set(sizes)) == 1 or (not evenly and len(set(labels)) == len(labels))
    blocks = blocks and len(labels) > 1 and all(a != b for a, b in pairwise(labels))
    return np.repeat(labels, sizes).tolist() if blocks and cells[0] else cells


def row_labels(column: Column, celsius: Floats | None = None) -> Sequence[str]:
    """Each row's label. Under a header such as "sample", WT_30_2 at 30 °C is only WT."""
    cells = filled_down(column.cells)
    if not re.fullmatch(COUNTERS, words(column.header)):
        return cells
    if column.name == "replicate" and not re.search(rf"(?i)\d|{MEAN}|{DEVIATION}", " ".join(cells)):
        return [""] * len(cells)  # The header settles it, unless a row sums up or names a strain.
    numbered = bool(re.search(REPLICATE, column.name)) or len(set(cells)) == len(cells)
    if celsius is not None:
        degrees = r"(?i)[\s_-]*(?<![\d.])(?:(?<![a-z])t)?{:g}(?: ?°?c)?(?![\d.])"
        pairs = zip(cells, celsius.tolist(), strict=True)
        cells = [c if c.isdigit() else re.sub(degrees.format(t), "", c) for c, t in pairs]
    stems = uncounted(cells, numbered)
    return [stems[cell].strip(" _#") for cell in cells]


def tells_apart(column: Column, labels: pd.Series, groups: pd.Series, curve: bool) -> bool:
    """Whether the labels name several experiments. Those of one group would be averaged.

    The groups of a `curve` belong together, so two names may not each have a stretch of it.
    """
    labels = labels.map(fold)
    worded = any(cell[:1].isalpha() and fold(cell) not in GAPS for cell in column.cells)
    named = labels[labels != ""]
    if re.fullmatch(rf"(growth |culture )?({_FACTOR})s?( name| id| code)?", column.name):
        return named.nunique() > 1 or (any(column.cells[1:]) and 0 < len(named) < len(labels))
    outcome = any(re.fullmatch(OUTCOME, name) for name in (column.name, words(column.above)))
    if re.search(r"\b(date|well)\b", column.name) or (outcome and not worded):
        return False
    stretches = groups[named.index].groupby(named).nunique() > 1
    return (labels.groupby(groups).nunique() > 1).any() or (
        curve and worded and stretches.sum() > 1
    )
