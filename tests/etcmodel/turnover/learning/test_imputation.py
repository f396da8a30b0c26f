import numpy as np
import pytest

from etcmodel.turnover.learning.imputation import Encoder, Imputer
from tests.turnover_fixtures import synthetic


def test_imputation_uses_the_other_features_and_keeps_what_is_known():
    examples = synthetic(200)
    filled = Imputer(examples.names, examples.features, examples.sparse)(examples.features)
    gaps = np.isnan(examples.features)
    assert (filled[~gaps] == examples.features[~gaps]).all()
    flux, echo, _, exposed = filled[gaps[:, 1]].T
    assert np.corrcoef(flux, echo)[0, 1] > 0.9 and np.mean(exposed == (flux > 0)) > 0.85


@pytest.mark.filterwarnings("error")
def test_new_rows_are_encoded_within_what_the_training_rows_show():
    names, gap = ("ec_class", "flux", "constant", "unknown"), np.nan
    training = np.array([[0, 1, 5, gap], [1, 2, 5, gap], [2, 6, 5, gap], [2, gap, 5, gap]])
    encode = Encoder(names, training)
    design, new = encode(training), encode(np.array([[gap, gap, 9, 9], [6, 99, 0, gap]]))
    assert encode.source.tolist() == [0, 0, 0, 1, 2, 3]
    assert design.std(axis=0) == pytest.approx([1, 1, 1, 1, 0, 0])
    assert new[0] == pytest.approx(design[3])
    assert new[1] == pytest.approx([*design[:, :3].min(axis=0), design[2, 3], 0, 0])
