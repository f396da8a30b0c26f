import numpy as np
import pytest

from etcmodel.network.columns import to_matrix
from etcmodel.network.thinning import thinned


def test_a_conserved_pair_loses_one_equation():
    nad, other = {0: 1.0, 1: -2.0, 2: 1.0}, {2: 1.0, 3: 1.0, 4: 1.0}
    nadh = {key: -value for key, value in nad.items()}
    assert thinned([nad, nadh, other], 5) == [nad, {}, other]


@pytest.mark.parametrize("seed", range(10))
def test_the_solutions_stay_the_same(seed):
    rng = np.random.default_rng(seed)
    sparse = rng.integers(-2, 3, (8, 30)) * (rng.random((8, 30)) < 0.2)
    before = (np.eye(10, 8) + np.eye(10, 8, -2)) @ sparse
    equations = [{int(j): row[j] for j in np.flatnonzero(row)} for row in before]
    after = to_matrix(thinned(equations, 30), 30).toarray()
    ranks = {np.linalg.matrix_rank(m) for m in (before, after, np.vstack((before, after)))}
    assert len(ranks) == 1
    assert np.count_nonzero(after) < np.count_nonzero(before)
