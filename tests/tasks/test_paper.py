import pandas as pd

import catalog
from tasks.paper import PlanPaper, ReproducePaper
from tests.runs import build


def test_the_plan_is_the_papers_24_runs(tmp_path, capsys):
    assert build(PlanPaper(study="demo", run_dir=tmp_path))
    plan = pd.read_parquet(tmp_path / "plan.parquet")
    assert set(plan["evaluations"]) == {64_128}
    assert plan.groupby(["generations", "datasets"]).size().to_dict() == {
        (500, "aerobic,anaerobic,chemostat"): 8,
        (500, "aerobic,anaerobic"): 4,
        (1000, "aerobic,anaerobic"): 12,
    }
    assert "1,539,072 particles" in capsys.readouterr().err


def test_every_run_is_made_and_every_figure_drawn(tmp_path):
    small = {"scale": 0, "population": 4, "children": 1, "samples": 1, "toy_generations": 1}
    task = ReproducePaper(study="demo", run_dir=tmp_path, processes=1, **small)
    assert build(task)
    settings = [catalog.open_run(folder).settings for folder in (tmp_path / "runs").iterdir()]
    assert len(set(map(repr, settings))) == 32
    assert {s.permute_prior for s in settings} == {None, 1, 2, 3}
    numbers = [*"12345", "2-chemostat", *(f"s{k}" for k in range(1, 12) if k != 3)]
    assert {p.stem for p in (tmp_path / "figures").iterdir()} == {f"figure-{n}" for n in numbers}
    assert pd.read_parquet(tmp_path / "benchmark.parquet")["cpu_seconds"].gt(0).all()
    assert task.complete()
