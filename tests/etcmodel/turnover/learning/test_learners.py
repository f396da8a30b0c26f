import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import ElasticNetCV
from sklearn.model_selection import GridSearchCV, KFold

from etcmodel.turnover.learning.learners import COMPONENTS, L1_RATIOS, LEARNERS, NET_PENALTIES


@pytest.mark.parametrize("seed", range(3))
def test_a_tuned_learner_is_the_one_that_scikit_learns_search_finds(seed):
    rng = np.random.default_rng(seed)
    x, new = 1 + rng.normal(size=(2, 50, 10)) @ rng.normal(size=(10, 10))
    y = 3 + x[:, 0] - x[:, 1] + rng.normal(0, 0.5 + seed, 50)
    folds, grid = list(KFold(5).split(x)), {"n_components": COMPONENTS}
    searches = {
        "pls": GridSearchCV(
            PLSRegression(scale=False), grid, scoring="neg_mean_squared_error", cv=folds
        ),
        "elastic net": ElasticNetCV(alphas=NET_PENALTIES, l1_ratio=L1_RATIOS, tol=1e-3, cv=folds),
    }
    for name, search in searches.items():
        predicted = LEARNERS[name](x, y, folds, rng)(new)
        assert predicted == pytest.approx(search.fit(x, y).predict(new), abs=0.02)
