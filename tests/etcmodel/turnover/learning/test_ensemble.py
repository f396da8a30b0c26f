import numpy as np
from sklearn.metrics import r2_score

from etcmodel.turnover.learning.ensemble import CrossValidation, LearnerEnsemble
from tests.turnover_fixtures import synthetic


def test_strategies_that_may_not_impute_answer_with_their_median():
    examples = synthetic()
    table = LearnerEnsemble(examples, CrossValidation(), np.random.default_rng(0)).predict(
        examples.features
    )
    whole = examples.complete()
    assert (table["none"][~whole] == np.median(table["none"][whole])).all()
    assert (table["none"][whole] == table["prediction"][whole]).all()
    assert r2_score(examples.labels[~whole], table["both"][~whole]) > 0.8
    np.testing.assert_allclose(table["ensemble"][whole], table["paper ensemble"][whole])
