import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score

from etcmodel.turnover.learning.learners import Forest


def test_the_forest_agrees_with_scikit_learns():
    rng = np.random.default_rng(0)
    x, new = rng.normal(size=(2, 80, 3))
    y = x[:, 0] * x[:, 1] + x[:, 2]
    theirs = RandomForestRegressor(200, max_features=1 / 3, min_samples_split=5, random_state=0)
    assert r2_score(theirs.fit(x, y).predict(new), Forest(x, y, rng, 200).predict(new)) > 0.97
