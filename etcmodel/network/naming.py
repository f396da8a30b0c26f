"""What a model's enzymes and steps are called, in results and in a user's input."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from etcmodel.network.network import Enzyme, Network
from etcmodel.network.steps import Step, equation_sides, find_steps
from solvers.errors import EtcflowError, some, unknown

LONGEST_NAME, LONGEST_GENE = 60, 24  # characters in a label.
LONGEST_CELL = 90
MOST_GENES = 3  # in a label
USUAL_NAME = 40  # A longer name loses its remarks in a label.
_REMARK = re.compile(r" {1,2}\([^()]{5,}\)(?= |$)")  # Shorter ones, as (III), name things.
_BETWEEN_WORDS = re.compile(r"[\s,:/+-]+")


def shortened(text: str, length: int) -> str:
    """The text in at most `length` characters.

    Remarks in brackets go first. After that the middle goes, since names differ at both ends.
    """
    text = _without_remarks(text, length)
    if len(text) <= length:
        return text
    end = _whole_words(text[::-1], (length - 1) * 2 // 5)[::-1]
    start = _whole_words(text, length - 1 - len(end))
    # A text that was shortened before keeps one gap.
    return f"{start.partition('…')[0].rstrip()}…{end.rpartition('…')[2].lstrip()}"


def _without_remarks(text: str, length: int) -> str:
    """Drops remarks from the left until the text fits.

    A short one at the end stays: it often tells two names apart, as "(NADP)" does.
    """
    for remark in _REMARK.findall(text):
        if len(text) > length and not (text.endswith(remark) and len(remark) < 0.6 * length):
            text = text.replace(remark, "", 1)
    return text


def _whole_words(text: str, length: int) -> str:
    """The text's start, up to the end of a word unless that would lose over half of `length`."""
    ends = [found.start() for found in _BETWEEN_WORDS.finditer(text[: length + 1])]
    return text[: max((end for end in ends if end >= length / 2), default=length)]


def in_a_cell(name: str) -> str:
    """A name that leaves room for a table's other columns."""
    return shortened(name, LONGEST_CELL)


class Naming:
    """The one place that names enzymes and steps. A study has it as `study.naming`.

    An enzyme is shown by its gene's symbol, and is found by its id (usually a UniProt accession),
    its locus tag or that symbol, in any case. `enzymes` are the study's: their `gene` may come
    from a user's table, and then it goes before the model's own symbol.
    """

    def __init__(self, networks: Sequence[Network], enzymes: Sequence[Enzyme] = ()) -> None:
        # A study's datasets mostly differ in their bounds alone, and then share their reactions.
        self._networks = list({network.reactions: network for network in networks}.values())
        own = {enzyme.id: enzyme for network in networks for enzyme in network.enzymes}
        symbols = {g: symbol for network in networks for g, symbol in network.gene_symbols.items()}
        self.enzymes = tuple(enzymes or own.values())
        self._position = {enzyme.id: e for e, enzyme in enumerate(self.enzymes)}
        self._names: dict[str, tuple[str, str, str]] = {}  # locus tag, given name, model's symbol
        for enzyme in self.enzymes:
            locus = own.get(enzyme.id, enzyme).gene
            given = "" if enzyme.gene in (locus, enzyme.id) else enzyme.gene
            self._names[enzyme.id] = locus, symbols.get(given, given), symbols.get(locus, "")
        self._subunits = {
            enzyme.id: {gene: symbols.get(gene, gene) for gene in enzyme.subunits}
            for enzyme in self.enzymes
        }

    def symbol(self, enzyme: str) -> str:
        """What results call the enzyme with this id."""
        return "+".join(self._symbols(enzyme))

    def _symbols(self, enzyme: str) -> list[str]:
        """Its gene's symbol, or one for each subunit of a complex."""
        locus, given, symbol = self._names[enzyme]
        own = given or symbol or locus
        return [own] if own else [*self._subunits[enzyme].values()] or [enzyme]

    def locus(self, enzyme: str) -> str:
        """The id of its gene in the model's rules, or "" if it has none."""
        return self._names[enzyme][0]

    def names(self, enzyme: str) -> list[str]:
        """All that it goes by, its id first."""
        return list(dict.fromkeys(filter(None, (enzyme, *self._names[enzyme]))))

    def positions(self, enzymes: Iterable[str]) -> list[int]:
        """The places of these ids in arrays that have a value for each enzyme."""
        return [self._position[enzyme] for enzyme in enzymes]

    @cached_property
    def _enzymes_called(self) -> "NameIndex":
        named = [(e.id, (e.id, *self._names[e.id])) for e in self.enzymes]
        kinds = [[(names[k], enzyme) for enzyme, names in named] for k in range(4)]
        # A complex goes by its own symbol, and by that of any subunit that is no enzyme alone.
        kinds.append([(self.symbol(e), e) for e, genes in self._subunits.items() if genes])
        parts = ((e, (*genes, *genes.values())) for e, genes in self._subunits.items())
        return NameIndex([*kinds, [(name, enzyme) for enzyme, names in parts for name in names]])

    def matches(self, name: str) -> list[str]:
        """The ids of the enzymes that a name stands for, if any.

        A gene can stand for several, as where a model lists each complex on its own.
        """
        return self._enzymes_called.get(name)

    def find_enzymes(self, name: str, steps: bool = False) -> list[str]:
        """As `matches`, but an unknown name is refused with the nearest one.

        With `steps`, the name of a step stands for all its enzymes.
        """
        if found := self.matches(name):
            return found
        if not steps:
            raise EtcflowError(unknown("enzyme", name, self.known()))
        return list(self.find_step(name).enzymes)

    def known(self) -> list[str]:
        """Every name of every enzyme."""
        return self._enzymes_called.names

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return find_steps(self._networks, {enzyme.id: enzyme for enzyme in self.enzymes})

    @cached_property
    def _steps(self) -> dict[str, Step]:
        return {step.id: step for step in self.steps}

    @cached_property
    def _steps_of(self) -> dict[str, list[Step]]:
        found: dict[str, list[Step]] = {}
        for step in self.steps:
            for enzyme in step.enzymes:
                found.setdefault(enzyme, []).append(step)
        return found

    def steps_of(self, enzyme: str) -> list[Step]:
        """The steps that the enzyme with this id takes part in."""
        return self._steps_of.get(enzyme, [])

    @cached_property
    def _steps_called(self) -> "NameIndex":
        return NameIndex(
            [
                [(step.id, step.id) for step in self.steps],
                [(reaction, step.id) for step in self.steps for reaction in step.reactions],
                [(step.name, step.id) for step in self.steps],
                [(code, step.id) for step in self.steps for code in step.ec_numbers],
            ]
        )

    def find_step(self, name: str) -> Step:
        """The one step with this id, name or EC number, or the only one of this gene."""
        ids = self._steps_called.get(name) or dict.fromkeys(
            step.id for enzyme in self.matches(name) for step in self.steps_of(enzyme)
        )
        found = [self._steps[step] for step in ids]
        if not found:
            known = [*self.known(), *(step.name for step in self.steps)]
            raise EtcflowError(unknown("gene or step", name, dict.fromkeys(known)))
        if len(found) > 1:
            choices = some((f"{step.id}, {self.label(step)}" for step in found), 5, "; ")
            raise EtcflowError(f"{name!r} fits {len(found)} steps. Give the id of one: {choices}")
        return found[0]

    def step_of_reactions(self, network: Network) -> NDArray[np.intp]:
        """Each reaction's place in `steps`. One that is in no step has the place after the last."""
        place = {reaction: s for s, step in enumerate(self.steps) for reaction in step.reactions}
        return np.array([place.get(reaction, len(self.steps)) for reaction in network.reactions])

    def sides(self, step: Step) -> tuple[tuple[str, ...], ...]:
        """The names of a step's substrates, and those of its products."""
        return equation_sides((n, r) for n in self._networks for r in step.reactions if n.has(r))

    def genes(self, step: Step) -> list[str]:
        """The symbols of a step's enzymes, without placeholders."""
        real = (e for e in step.enzymes if not self.enzymes[self._position[e]].placeholder)
        return sorted({symbol for enzyme in real for symbol in self._symbols(enzyme)})

    def label(self, step: Step) -> str:
        """Such as "pyruvate kinase (CDC19, PYK2)", short enough for a sentence or a table."""
        name = shortened(_without_remarks(step.name, USUAL_NAME), LONGEST_NAME)
        genes = [shortened(gene, LONGEST_GENE) for gene in self.genes(step)]
        return f"{name} ({some(genes, MOST_GENES)})" if genes else name


class NameIndex:
    """From names to ids. Each kind of name hides the later ones, and exact case goes first."""

    def __init__(self, kinds: Sequence[Sequence[tuple[str, str]]]) -> None:
        self._exact: dict[str, dict[str, None]] = {}
        self._folded: dict[str, dict[str, None]] = {}
        for pairs in reversed(kinds):
            for index, spell in ((self._exact, str), (self._folded, str.casefold)):
                found: dict[str, dict[str, None]] = {}
                for name, target in pairs:
                    if name:
                        found.setdefault(spell(name), {})[target] = None
                index |= found
        self.names = list(self._exact)

    def get(self, name: str) -> list[str]:
        name = name.strip()
        return list(self._exact.get(name) or self._folded.get(name.casefold(), {}))
