"""Searches in memory, stepped a generation at a time."""

import io

import numpy as np

from etcmodel.inference.choice import make_method
from etcmodel.inference.search import Search


def searching(name, target, seed=0, **options):
    return Search(target, make_method(name, target, seed, **options))


def resume(new, old):
    """Bring a new search to where an old one is, through no more than a checkpoint holds."""
    stored = io.BytesIO()
    np.savez(stored, allow_pickle=False, **old.state)
    stored.seek(0)
    state = dict(np.load(stored))
    live = state["live"]
    new.restore(old.history[-1:], state, old.archive.particles(live), old.archive.r2(live))
    return new
