import numpy as np
import pytest

from etcmodel.inference.archive import LiveArchive
from etcmodel.inference.choice import make_method
from etcmodel.inference.crowding_de import crowd, move_within
from etcmodel.inference.toy import Toy
from etcmodel.prior import Prior


class Wide(Toy):
    prior = Prior(tuple(map(str, range(200))), np.zeros(200), np.geomspace(0.01, 100, 200))


def archive_of(particles, r2):
    archive = LiveArchive(Wide(), next_id=len(r2))
    archive.add(np.arange(len(r2)), particles, r2)
    return archive


def test_a_child_is_its_parent_but_for_one_run_of_a_scaled_difference():
    rng, target = np.random.default_rng(0), Wide()
    members = target.prior.draw(rng, 4)
    method = make_method("crowding-de", target, 0, population=4, children=2000, crossover=0.9)
    proposal = method.propose({"live": np.arange(4)}, archive_of(members, np.zeros(4)), rng)
    steps = proposal.particles - members[proposal.parents]
    crossed = steps != 0
    assert (crossed & ~np.roll(crossed, 1, axis=1)).sum(axis=1).max() == 1
    assert crossed.sum(axis=1).mean() == pytest.approx(0.9 / 0.1, rel=0.08)
    assert crossed.any(axis=1).mean() == pytest.approx(0.9, abs=0.02)
    assert (crossed[:, 0] & crossed[:, -1]).any()
    for step, run, parent in zip(steps[:50], crossed, proposal.parents, strict=False):
        others = np.delete(members, parent, axis=0)[:, run]
        assert any(np.allclose(step[run], (a - b) / 2) for a in others for b in others)


@pytest.mark.parametrize("seed", range(5))
def test_replacement_is_equations_6_and_7_one_child_at_a_time(seed):
    rng = np.random.default_rng(seed)
    particles, r2 = Wide.prior.draw(rng, 40), rng.random(40)
    members, sd = list(range(10)), particles[:10].std(axis=0)
    for child in range(10, 40):
        nearest = (((particles[members] - particles[child]) / sd) ** 2).sum(axis=1).argmin()
        if r2[child] > r2[members[nearest]]:
            members[nearest] = child
    found, _ = crowd(np.arange(10), np.arange(10, 40), archive_of(particles, r2))
    assert found.tolist() == members


def test_only_the_update_that_breaks_the_order_is_undone():
    prior = Prior(("Tm", "Topt", "dCpt"), np.zeros(3), np.ones(3))
    steps = np.array([[-11.0, -5, 1], [1, 12, 1], [5, 12, 1], [1, -400, 1]])
    moved = move_within(prior, np.tile([320.0, 310, 0], (4, 1)), steps)
    assert moved.tolist() == [[320, 305, 1], [321, 310, 1], [325, 322, 1], [321, 310, 1]]
