import pandas as pd
import pytest

from tasks.proteome import PredictProteome
from tests.runs import build


def test_moment_gives_the_papers_reductions(data_dir, tmp_path):
    assert build(PredictProteome(run_dir=tmp_path, turnover=("kcat-ml",), processes=1))
    falls = pd.read_parquet(tmp_path / "reductions.parquet")
    assert falls["percent"].tolist() == pytest.approx([43, 34, 7], abs=3)
    found = pd.read_parquet(tmp_path / "errors.parquet").groupby("vector", sort=False)
    assert found["rmse"].mean().tolist() == pytest.approx([1.59, 1.48, 1.05, 0.71], abs=0.05)
    assert found["growth"].first().tolist() == pytest.approx([0.51, 0.85, 0.38, 1.36], abs=0.01)
    assert "out of fold" in (tmp_path / "report.html").read_text()
