import numpy as np
import pandas as pd
import pytest

from catalog.study.particle_tables import read_particles
from solvers.errors import EtcflowError
from tests.study_files import small_study


@pytest.fixture
def frame(demo):
    particles = demo.frame(demo.prior.draw(np.random.default_rng(0), 3))
    return particles.set_axis(pd.Index(["best", "007", "x y"], name="particle"))


WRITERS = {
    "p.parquet": lambda frame, path: frame.to_parquet(path),
    "column.parquet": lambda frame, path: frame.reset_index().to_parquet(path),
    "p.csv": lambda frame, path: frame.to_csv(path),
    "p.tsv": lambda frame, path: frame.to_csv(path, sep="\t"),
    "german.csv": lambda frame, path: frame.to_csv(path, sep=";", decimal=","),
    "p.xlsx": lambda frame, path: frame.to_excel(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_names_and_values_are_kept(demo, frame, tmp_path, name):
    WRITERS[name](frame.iloc[:, ::-1].assign(r2=0.5), tmp_path / name)
    pd.testing.assert_frame_equal(read_particles(tmp_path / name, demo), frame, rtol=1e-14)


def test_a_shift_of_tm_is_no_temperature(tmp_path):
    study = small_study(tmp_path, "fit = { shifts = {}, kcats = {} }")
    particles = study.frame(study.prior.draw(np.random.default_rng(0), 3))
    particles.to_csv(tmp_path / "p.csv", index=False)
    assert particles["shift_Tm"].abs().max() < 50
    pd.testing.assert_frame_equal(read_particles(tmp_path / "p.csv", study), particles, rtol=1e-14)


def test_unnamed_particles_are_numbered(demo, frame, tmp_path):
    frame.to_csv(tmp_path / "p.csv", index=False)
    assert read_particles(tmp_path / "p.csv", demo).index.tolist() == [0, 1, 2]


@pytest.mark.parametrize("name", ["p.parquet", "p.csv"])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: f.drop(columns="FBA1_Tm"), "lack the column 'FBA1_Tm'"),
        (lambda f: f.assign(FBA1_Tm=["320", "hot", "321"]), "FBA1_Tm.*'hot'"),
        (lambda f: f.assign(FBA1_dCpt=[-1.0, np.nan, -1.0]), "007.*FBA1_dCpt"),
        (lambda f: f.assign(FBA1_Tm=50.0, FBA1_Topt=30.0), "FBA1_Tm.*(Celsius|°C)"),
        (lambda f: f.assign(FBA1_Tm=f.FBA1_Topt), "FBA1_Tm.*Tm > Topt"),
        (lambda f: f.iloc[[0, 0]], "more than one particle named 'best'"),
        (lambda f: f.iloc[:0], "no (rows|particles)"),
    ],
)
def test_one_message_names_the_cause(demo, frame, tmp_path, name, spoil, message):
    WRITERS[name](spoil(frame), tmp_path / name)
    with pytest.raises(EtcflowError, match=f"{name}.*{message}"):
        read_particles(tmp_path / name, demo)


def test_a_repeated_column(demo, frame, tmp_path):
    pd.concat([frame, frame.FBA1_Tm], axis=1).to_csv(tmp_path / "p.csv")
    with pytest.raises(EtcflowError, match="FBA1_Tm is repeated"):
        read_particles(tmp_path / "p.csv", demo)


@pytest.mark.parametrize("name", ["p.parquet", "p.csv"])
def test_a_missing_file(demo, tmp_path, name):
    with pytest.raises(EtcflowError, match="No such file"):
        read_particles(tmp_path / name, demo)
