"""Groups of cultures that a validation leaves out together, such as all those on one sugar."""

from dataclasses import replace

from etcmodel.study import Dataset, Observation, Study
from solvers.errors import EtcflowError, unknown


def group_of(dataset: Dataset, seen: Observation) -> str:
    """Its medium's `group`, or else that medium's label. It is empty without a label."""
    label = seen.condition.medium
    return label and (dataset.media[label].group or label)


def observation_groups(study: Study) -> list[str]:
    """The group of each row of `study.observations`."""
    return [group_of(dataset, seen) for dataset in study.datasets for seen in dataset.observations]


def medium_groups(study: Study) -> list[str]:
    """Those with fitted measurements, in order. One group may span several datasets."""
    return list(filter(None, dict.fromkeys(observation_groups(study))))


def without_group(study: Study, group: str) -> Study:
    """The study with one group's measurements held out. A dataset that has no others goes."""
    if group not in (known := medium_groups(study)):
        raise EtcflowError(unknown("group of media", group, known))
    datasets = []
    for dataset in study.datasets:
        unseen = tuple(o for o in dataset.observations if group_of(dataset, o) == group)
        if kept := tuple(o for o in dataset.observations if group_of(dataset, o) != group):
            datasets.append(replace(dataset, observations=kept, held_out=dataset.held_out + unseen))
    if not datasets:
        raise EtcflowError(f"leaving out {group!r} leaves nothing to fit")
    return replace(study, datasets=tuple(datasets))
