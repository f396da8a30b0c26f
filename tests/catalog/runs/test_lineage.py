import numpy as np
import pandas as pd
import pytest

from catalog.runs import lineage, writer
from catalog.runs.checkpoints import survey
from catalog.runs.lineage import Lineage, Shape
from etcmodel.evaluation.outcomes import Outcomes
from etcmodel.inference.search import Generation
from tests.runs import search

PARAMETERS = 40


def random_run(folder, seed):
    """Children with any number of changes, of any earlier particle or none; empty generations."""
    rng, store = np.random.default_rng(seed), writer.Writer(folder, print)
    everyone = np.empty((0, PARAMETERS))
    for number in range(30):
        count = rng.integers(0, 6) if number else 3
        parents = rng.integers(-1, len(everyone), count)
        particles = rng.choice([0.0, -0.0, 1e-310, *rng.normal(size=5)], (count, PARAMETERS))
        copied = everyone[parents[parents >= 0]]
        kept = rng.random(copied.shape) < rng.choice([0, 0.5, 0.9, 1], (len(copied), 1))
        particles[parents >= 0] = np.where(kept, copied, particles[parents >= 0])
        ids = len(everyone) + np.arange(count)
        numbers = np.tile(ids[:, None], 2).astype(float)
        outcomes = Outcomes(ids / 7, numbers[:, :1], numbers, np.zeros((count, 2), np.int8))
        state = {"live": ids, "scalar": np.array(1.5), "flags": np.zeros((count, 2), bool)}
        row = {"generation": number}
        store.save(
            Generation(number, ids, particles, parents, copied, outcomes, state, ids, False, row)
        )
        everyone = np.concatenate([everyone, particles])
    return everyone, state


@pytest.mark.parametrize("seed", range(4))
def test_every_particle_comes_back_bit_for_bit(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(lineage, "CHUNK_BYTES", 7 * 8 * PARAMETERS)
    monkeypatch.setattr(writer, "MERGE_BYTES", [10**9, 20_000, 4_500, 1][seed])
    everyone, state = random_run(tmp_path, seed)
    stored = Lineage([file.path for file in survey(tmp_path).chain], Shape(PARAMETERS, 1, 2))
    chunks = list(stored.chunks())
    assert max(len(chunk.ids) for chunk in chunks) <= 7
    assert np.concatenate([chunk.particles for chunk in chunks]).tobytes() == everyone.tobytes()
    ids = np.random.default_rng(seed).integers(len(everyone), size=12)
    taken = stored.take(ids)
    assert taken.particles.tobytes() == everyone[ids].tobytes()
    assert (taken.predicted[:, 1] == ids).all() and (taken.r2 == ids / 7).all()
    for name, array in state.items():
        np.testing.assert_array_equal(stored.head.state[name], array, strict=True)


def test_a_child_takes_the_room_of_its_changes(tmp_path):
    assert search(tmp_path, 24, study="demo", datasets="anaerobic", crossover=0.5)
    (file,) = survey(tmp_path).chain
    values = pd.read_parquet(file.path)["values"].map(len)
    assert values[:6].min() > 20 * values[6:].mean()
