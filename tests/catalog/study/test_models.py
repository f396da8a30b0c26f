from dataclasses import fields, replace

import numpy as np
import pytest
import scipy.sparse as sp

from catalog.study.models import load_model
from etcmodel import read_model
from tests.study_files import edit, small_study


def test_an_edited_model_is_read_again(tmp_path):
    assert small_study(tmp_path).datasets[0].network.pool == 0.08
    edit(tmp_path, "model.json", '"upper_bound": 0.08', '"upper_bound": 0.09')
    assert small_study(tmp_path).datasets[0].network.pool == 0.09


@pytest.mark.parametrize("file", ["ecCGL1.json", "eciYali5-GEM.mat"])
def test_a_cached_model_equals_the_files(data_dir, file):
    load_model(data_dir / "models" / file)
    cached, read = load_model(data_dir / "models" / file), read_model(data_dir / "models" / file)
    read = replace(read, source=cached.source)
    for field in fields(read):
        one, other = getattr(cached, field.name), getattr(read, field.name)
        if sp.issparse(other):
            assert type(one) is type(other) and (one != other).nnz == 0
        else:
            assert np.all(one == other)
