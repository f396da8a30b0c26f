import pytest

from tasks.inference import Search
from tasks.task import Task


@pytest.mark.parametrize(
    ("workers", "neighbours", "share"), [(1, 0, 8), (2, 0, 4), (2, 2, 2), (20, 0, 1)]
)
def test_tasks_divide_the_cores(workers, neighbours, share, monkeypatch):
    monkeypatch.setattr("etcmodel.evaluation.executors.available_cores", lambda: 8)
    monkeypatch.setattr(Task, "concurrent_tasks", workers)
    monkeypatch.setattr(Task, "neighbours", neighbours)
    assert Search().placement()["processes"] == share
    assert Search(processes=3).placement()["processes"] == 3
