"""What a user is told of chains, before and after they converge."""

import pytest

import catalog
import etcflow
from etcmodel.inference.mcmc import sampler
from tasks.inference import RunInference
from tests.runs import build, contents, search

TOY = {"method": "mcmc", "population": 20, "chains": 4, "steps": 3, "children": None}


def test_only_converged_chains_are_called_a_posterior(tmp_path, capsys, monkeypatch):
    def told(generations):
        task = RunInference(
            study="toy", run_dir=tmp_path, generations=generations, processes=1, **TOY
        )
        assert build(task)
        return capsys.readouterr().out, (tmp_path / "report.html").read_text()

    summary, report = told(70)
    rhat = catalog.open_run(tmp_path).history["rhat"].iloc[-1]
    for text in (summary, report):
        assert f"have not converged: R-hat is {rhat:.4g}" in text and "no posterior" in text
    assert "from the posterior" not in report

    monkeypatch.setattr(sampler.Watched, "diagnose", lambda watched, trace: (1.01, 500.0))
    summary, report = told(200)
    assert catalog.open_run(tmp_path).generation < 100 and "caution" not in summary
    assert "draws from the posterior: R-hat is at most 1.010" in report
    assert "Its chains agree" in report and "not converged" not in report


def test_stored_chains_resume_as_the_unbroken_run(tmp_path):
    assert search(tmp_path / "whole", 65, **TOY)
    for generations in (40, 58, 65):
        assert search(tmp_path / "steps", generations, **TOY)
    assert contents(tmp_path / "steps") == contents(tmp_path / "whole")
    run = catalog.open_run(tmp_path / "steps")
    assert len(run.particles) == 20 and len(run.evaluated) < run.history["evaluations"].iloc[-1]


def test_unconverged_chains_do_not_go_to_arviz():
    options = {"datasets": "anaerobic", "population": 5, "chains": 4, "steps": 1, "progress": False}
    with pytest.warns(etcflow.EtcflowWarning) as caught:
        fit = etcflow.fit("demo", method="mcmc", generations=100, **options)
    assert any("have not converged: R-hat" in str(warning.message) for warning in caught)
    assert "no posterior" in repr(fit) and not fit.table("growth_curve").attrs["finished"]
    with pytest.raises(etcflow.EtcflowError, match="as a posterior"):
        fit.to_arviz()
