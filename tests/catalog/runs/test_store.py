import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import catalog
from catalog.runs import lineage, writer
from catalog.runs.checkpoints import survey
from catalog.runs.lineage import Lineage, Shape
from etcmodel.evaluation.outcomes import Outcomes
from etcmodel.inference.search import Generation, infer
from etcmodel.inference.toy import OPTIONS, Toy
from solvers.errors import EtcflowError
from tests.runs import demo_copy, edit_an_observation, search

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


def test_a_stored_run_is_the_search_in_memory(tmp_path):
    assert search(tmp_path, 30, seed=3)
    options = OPTIONS["crowding-de"] | {"population": 6, "children": 3}
    run, expected = catalog.open_run(tmp_path), infer(Toy(), "crowding-de", 3, 30, **options)
    assert run.history.equals(expected.history)
    assert (run.population == expected.particles.index).all()
    assert (run.particles.to_numpy() == expected.particles.to_numpy()).all()
    assert (run.take(run.population) == run.particles.to_numpy()).all()
    assert (run.scores["r2"].to_numpy() == run.evaluated.loc[run.population, "r2"]).all()
    with pytest.raises(EtcflowError, match="no particle 96: this run has 0 to 95"):
        run.take([96])
    with pytest.raises(EtcflowError, match="unknown table 'fva'"):
        run.table("fva")


def test_an_open_run_stays_as_it_was_while_the_run_goes_on(tmp_path):
    assert search(tmp_path, 20)
    (tmp_path / "history.parquet").unlink()
    run = catalog.open_run(tmp_path)
    assert run.generation == 20
    assert search(tmp_path, 30)
    assert sum(len(chunk.ids) for chunk in run.chunks()) == 66


def test_a_run_opens_without_its_study_and_reloads_only_the_same_one(tmp_path):
    study = demo_copy(tmp_path / "study")
    assert search(tmp_path / "run", 1, study=study, datasets="aerobic", permute_prior=2)
    run = catalog.open_run(tmp_path / "run")
    assert (run.study().prior.mean == run.prior.mean).all()
    result = run.evaluator().evaluate(run.particles)
    assert result.scores.equals(run.scores) and result.predictions.equals(run.predictions)
    edit_an_observation(study)
    with pytest.raises(EtcflowError, match=r"aerobic\.csv has changed"):
        run.study()
    shutil.rmtree(study.parent)
    (tmp_path / "run").rename(tmp_path / "moved")
    moved = catalog.open_run(tmp_path / "moved")
    assert moved.predictions.equals(result.predictions) and len(moved.evaluated) == 9


def test_results_open_without_checkpoints(tmp_path):
    assert search(tmp_path, 3)
    shutil.rmtree(tmp_path / "checkpoints")
    run = catalog.open_run(tmp_path)
    assert run.generation == 3 and len(run.particles) == 6
    with pytest.raises(EtcflowError, match="no checkpoint for generation 0"):
        run.take([0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "not the folder of a run"),
        ("[", "cannot be read"),
        ("[]", "cannot be read"),
        ('{"format": 2}', "in format 2"),
    ],
)
def test_what_is_no_run_is_refused(text, message, tmp_path):
    if text:
        (tmp_path / "run.json").write_text(text)
    with pytest.raises(EtcflowError, match=message):
        catalog.open_run(tmp_path)


@pytest.mark.parametrize(
    "folder", sorted(Path(__file__).parent.glob("format-*")), ids=lambda p: p.name
)
def test_a_run_of_each_format_opens(folder):
    """These folders were written by the version that brought in each format. Never remake one."""
    run, expected = catalog.open_run(folder), json.loads((folder / "expected.json").read_text())
    assert run.take(run.evaluated.index).tolist() == expected["particles"]
    assert run.evaluated["r2"].tolist() == expected["r2"]
    assert run.particles.to_numpy().tolist() == [expected["particles"][i] for i in run.population]
    assert run.generation == expected["generation"] and run.prior.names == ("x", "y")
    assert len(run.predictions) == len(run.scores) * len(run.observations)
