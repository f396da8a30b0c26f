from dataclasses import replace

import numpy as np
import pytest

from etcmodel.evaluation.outcomes import Failure, Wants
from etcmodel.inference.archive import LiveArchive
from etcmodel.inference.search import TooManyFailures, infer
from etcmodel.inference.toy import Toy
from etcmodel.status import Status
from tests.searches import searching


class Counting(Toy):
    evaluated = 0

    def run(self, particles, wants=Wants.SCORES, targets=None):
        self.evaluated += len(particles)
        return super().run(particles, wants, targets)


class FailingAfter(Counting):
    """Fails on every tenth particle, once it has evaluated `healthy`."""

    def __init__(self, healthy):
        self.healthy = healthy

    def run(self, particles, wants=Wants.SCORES, targets=None):
        numbers = self.evaluated + np.arange(len(particles))
        outcomes = super().run(particles, wants, targets)
        rows = np.flatnonzero((numbers >= self.healthy) & (numbers % 10 == 0))
        outcomes.r2[rows], outcomes.status[rows] = np.nan, Status.FAILED
        failures = tuple(Failure(row, "toy", 30.0, "time limit", None) for row in rows)
        return replace(outcomes, failures=failures)


def test_generations_share_no_random_numbers():
    search = searching("smc-abc", Toy(), population=8, children=8)
    drawn = np.concatenate([search.advance().particles for _ in range(10)])
    assert len(np.unique(drawn)) == drawn.size


def test_the_history_has_a_row_a_generation():
    result = infer(Toy(), "crowding-de", generations=3, population=8, children=5)
    assert result.history["generation"].tolist() == [0, 1, 2, 3]
    assert result.history["evaluations"].tolist() == [8, 13, 18, 23]
    last = result.history.iloc[-1]
    assert (last["best"], last["r2_q50"]) == (result.r2.max(), pytest.approx(result.r2.median()))
    assert last["status_failed"] == 0


def test_the_archive_holds_only_live_particles():
    search = searching("crowding-de", Toy(), population=8, children=8)
    for _ in range(30):
        search.advance()
    (dead, *_) = np.setdiff1d(np.arange(search.archive.next_id), search.state["live"])
    assert search.archive.particles(search.state["live"]).shape == (8, 2)
    with pytest.raises(KeyError):
        search.archive.particles(np.array([dead]))


def test_the_archive_evaluates_only_what_it_was_never_told():
    target, wants = Counting(), Wants.SCORES | Wants.DERIVATIVES
    particles, ids = np.arange(8.0).reshape(4, 2), np.arange(4)
    expected, archive = Toy().run(particles, wants), LiveArchive(target)
    archive.add(ids, particles, expected.r2)
    archive.remember(ids[:2], Toy().run(particles[:2], wants), wants, None)
    for _ in range(2):
        assert (archive.outcomes(ids[::-1], wants).predicted == expected.predicted[::-1]).all()
    assert target.evaluated == 2
    archive.outcomes(ids[:1], wants, targets=np.ones((1, 2)))
    assert target.evaluated == 3


def test_failures_that_begin_late_stop_a_search_soon():
    target = FailingAfter(5_000)
    with pytest.raises(TooManyFailures, match=r"limit of 5% \(particle \d+, toy at 30 °C: time"):
        infer(target, "crowding-de", generations=1_000, population=50, children=50)
    assert 5_250 <= target.evaluated <= 5_350


def test_failures_under_the_limit_are_counted_and_left_out():
    options = {"generations": 9, "population": 20, "children": 20, "max_failures": 0.2}
    result = infer(FailingAfter(20), "crowding-de", **options)
    assert result.history["failed"].tolist() == [0] + [2] * 9
    assert result.r2.notna().all()
