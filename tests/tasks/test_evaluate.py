import pytest

from catalog.storage.files import read_parquet
from solvers.errors import EtcflowError
from tasks.evaluate import EvaluateParticles
from tests.runs import build, demo_copy, edit_an_observation, search


def test_evaluated_particles_follow_their_study_and_their_file(demo, tmp_path):
    study, file = demo_copy(tmp_path / "study"), tmp_path / "particles.csv"
    particles = demo.frame(demo.prior.mean)
    task = EvaluateParticles(study=study, particles=file, run_dir=tmp_path / "out", processes=1)
    with pytest.raises(EtcflowError, match="--particles: there is no file"):
        build(task)

    def score(table):
        table.to_csv(file, index=False)
        assert build(task)
        return read_parquet(tmp_path / "out" / "scores.parquet")["aerobic"].item()

    before = [score(particles), score(particles - 1)]
    edit_an_observation(study)
    assert len({*before, score(particles - 1)}) == 3
    assert len(read_parquet(tmp_path / "out" / "predictions.parquet")) == len(demo.observations)


def test_evaluating_into_a_run_s_folder_is_refused(tmp_path):
    assert search(tmp_path, 0)
    with pytest.raises(EtcflowError, match="holds a run"):
        build(EvaluateParticles(particles=tmp_path / "particles.parquet", run_dir=tmp_path))
