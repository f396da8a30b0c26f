import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score
from sklearn.tree import DecisionTreeRegressor

from etcmodel.turnover.learning.forest import Forest


def sample(rng):
    """The second column has many ties, and the last is constant."""
    x = rng.normal(size=(80, 4)) * [1, 1, 1, 0]
    x[:, 1] = x[:, 1].round()
    return x, x[:, 0] * x[:, 1] + x[:, 2]


@pytest.mark.parametrize("seed", range(5))
def test_a_tree_that_tries_every_column_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    x, y = sample(rng)
    forest = Forest(x, y, np.ones(1), rng)
    theirs = DecisionTreeRegressor(min_samples_split=5).fit(x, y, sample_weight=forest.draws[0])
    seen = x[forest.draws[0] > 0]  # Two columns may make the same cut, but only of these rows.
    assert forest.predict(seen) == pytest.approx(theirs.predict(seen))


def test_the_forest_agrees_with_scikit_learns():
    rng = np.random.default_rng(0)
    (x, y), (new, _) = sample(rng), sample(rng)
    theirs = RandomForestRegressor(200, max_features=1 / 3, min_samples_split=5, random_state=0)
    ours = Forest(x, y, np.full(200, 1 / 3), rng)
    assert r2_score(theirs.fit(x, y).predict(new), ours.predict(new)) > 0.97


def test_error_rises_are_those_of_shuffling_a_features_columns_together():
    rng, source = np.random.default_rng(0), np.array([0, 0, 1, 2])
    x, y = sample(rng)
    forest = Forest(x, y, np.full(1, 0.5), rng)
    (found,) = forest.error_rises(source, np.random.default_rng(1))
    order = np.argsort(np.random.default_rng(1).random(len(y)))
    unseen = order[forest.draws[0, order] == 0]
    variants = [np.where(source == f, x[np.roll(unseen, 1)], x[unseen]) for f in range(-1, 3)]
    errors = np.array([np.mean((forest.predict(v) - y[unseen]) ** 2) for v in variants])
    assert found == pytest.approx(errors[1:] - errors[0]) and found[1] > 0 == found[2]
