"""Gene rules as files really have them, made into rules that can be evaluated."""

import re
from dataclasses import replace

from etcmodel.network.genes import genes_of, mended
from etcmodel.network.readers.limits import MAX_RULE_LETTERS, require_at_most
from etcmodel.network.readers.raw import RawModel
from solvers.errors import some


def with_sound_rules(raw: RawModel) -> RawModel:
    require_at_most(sum(map(len, raw.rules.values())), MAX_RULE_LETTERS, "letters of gene rules")
    sound = {rule: mended(rule) for rule in set(raw.rules.values())}
    broken = [reaction for reaction, rule in raw.rules.items() if sound[rule] != rule]
    # In `g1|g2` the bar means `or`, and in `fig|83.1.peg.1` it is part of an id.
    joined, unlisted = set(), set()
    if any("|" in rule for rule in sound):
        words = {gene for rule in sound for gene in genes_of(rule)}
        listed = {*raw.genes, *(protein.gene for protein in raw.proteins.values())}
        barred, known = {word for word in words - listed if "|" in word}, words | listed
        joined = {word for word in barred if not known.isdisjoint(word.split("|"))}
        unlisted = barred - joined

    def parted(word: re.Match[str]) -> str:
        return word[0].replace("|", " or ") if word[0] in joined else word[0]

    if joined:
        sound = {rule: re.sub(r"[^\s()&]+", parted, text) for rule, text in sound.items()}
    notes = {
        "Brackets are completed, or a stray `and` or `or` dropped, in the gene rules of": broken,
        "A bar with no space around it is read as part of these genes' ids": sorted(unlisted),
    }
    return replace(
        raw,
        rules={reaction: sound[rule] for reaction, rule in raw.rules.items() if sound[rule]},
        notes=(*raw.notes, *(f"{text}: {some(ids)}." for text, ids in notes.items() if ids)),
    )
