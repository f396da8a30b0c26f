import numpy as np

from etcmodel.inference.permutation import permute_prior
from tests.particles import thermal_of


def rows(study):
    return np.hstack(
        [thermal_of(study.prior, study.prior.mean), thermal_of(study.prior, study.prior.sd)]
    )


def test_each_enzyme_takes_the_whole_row_of_another(demo):
    distinct = demo.prior.mean + np.arange(len(demo.prior.mean)) / 1000
    study = demo.with_prior(distinct)
    before = rows(study)
    for seed in range(20):
        after = rows(permute_prior(study, seed))
        assert sorted(map(tuple, after)) == sorted(map(tuple, before))
        assert (after != before).any(axis=1).all()
    np.testing.assert_array_equal(rows(study), before)


def test_the_seed_fixes_the_permutation_and_the_study_says_so(demo):
    first, again, other = (permute_prior(demo, seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(rows(first), rows(again))
    assert not np.array_equal(rows(first), rows(other))
    assert "permuted" in first.notes[-1]
