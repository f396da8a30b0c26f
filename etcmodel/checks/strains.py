"""What would keep a study from comparing its strains."""

import math
from collections.abc import Iterator

from etcmodel.checks.findings import Finding, place_of
from etcmodel.parameters.strains import IN_KELVIN, StrainBlock
from etcmodel.study import Dataset, Study
from solvers.errors import some


def describe_strains(study: Study) -> list[str]:
    """A line for each strain, with its datasets and how it may differ."""
    blocks = {b.strain: b for b in study.space.blocks if isinstance(b, StrainBlock)}
    lines = []
    for strain in study.strains:
        if not (datasets := [d.name for d in study.datasets if d.strain == strain.name]):
            continue
        about = ["the reference"] * (strain.name not in blocks)
        about += [f"lacks {some(strain.knockouts)}"] * bool(strain.knockouts)
        if block := blocks.get(strain.name):
            about.append(_freedom(block))
        lines.append(f"Strain {strain.name} (in {some(datasets)}): {'; '.join(about)}")
    return lines


def _freedom(block: StrainBlock) -> str:
    sizes = [
        f"{gene} {kind} ".lstrip()
        + (f"{size:.2g} K" if kind in IN_KELVIN else f"{math.exp(size):.3g}-fold")
        for (kind, gene), size in zip(block.changes, block.usual_sizes, strict=True)
        if size
    ]
    return f"nine in ten changes lie within: {some(sizes, 8)}" if sizes else "no change is fitted"


def check_strains(study: Study) -> Iterator[Finding]:
    if not study.strains:
        labels = {(d.reading.labels.get("strain") if d.reading else None) for d in study.datasets}
        if len(named := sorted(filter(None, labels))) > 1 and not _any_own_block(study):
            message = (
                f"the strains {some(named, 4)} share every parameter, so the fit cannot tell them "
                "apart. To compare them, give each dataset the key strain"
            )
            yield Finding(False, "datasets", message)
        return
    reference = study.strains[0].name
    for dataset in study.datasets:
        if (other := study.counterpart(dataset)) and not _measured(dataset) & _measured(other):
            message = f"it is compared with nothing: it shares no medium and rate with {other.name}"
            yield Finding(False, place_of(dataset.name), message)
        elif not other and dataset.strain != reference:
            message = (
                f"it is compared with nothing, since no fitted dataset of {reference} has the same "
                "kind, medium and other keys of a culture. Its own error may then stand in for "
                "how its strain differs. A strain's own knock-outs belong under [strains]"
            )
            yield Finding(False, place_of(dataset.name), message)


def _measured(dataset: Dataset) -> set[tuple[str, str]]:
    return {(seen.condition.medium, seen.observable) for seen in dataset.observations}


def _any_own_block(study: Study) -> bool:
    return any(block.datasets for block in study.space.blocks)
