import numpy as np

from etcmodel.turnover.learning.imputation import Imputer
from tests.turnover_fixtures import synthetic


def test_imputation_uses_the_other_features_and_keeps_what_is_known():
    examples = synthetic(200)
    filled = Imputer(examples.names, examples.features, examples.sparse)(examples.features)
    gaps = np.isnan(examples.features)
    assert (filled[~gaps] == examples.features[~gaps]).all()
    flux, echo, _, exposed = filled[gaps[:, 1]].T
    assert np.corrcoef(flux, echo)[0, 1] > 0.9 and np.mean(exposed == (flux > 0)) > 0.85
