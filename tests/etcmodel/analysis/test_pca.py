import tracemalloc

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from etcmodel.analysis.pca import ordinate


@pytest.mark.parametrize(
    ("count", "size"), [(9000, 12), (40, 300), (500, 2), (250, 300), (400, 300)]
)
def test_equals_scikit_learn_however_it_is_chunked(count, size):
    rng = np.random.default_rng(size)
    drift = np.linspace(0, 3, count)[:, None] * rng.normal(size=size)
    particles = 320 + (rng.normal(size=(count, size)) + drift) * 10 ** rng.uniform(-6, 3, size)
    cuts = np.sort(rng.integers(0, count, 7))
    found = ordinate(lambda: np.split(particles, cuts))
    plain = PCA(2, svd_solver="full")
    expected = plain.fit_transform(scale(particles - 320))
    signs = np.sign((expected * found.coordinates).sum(axis=0))
    np.testing.assert_allclose(found.coordinates, expected * signs, atol=1e-3)
    np.testing.assert_allclose(found.explained, plain.explained_variance_ratio_, atol=1e-6)


@pytest.mark.parametrize("size", [3, 300])
def test_particles_that_do_not_vary(size):
    same = np.full((7, size), 310.1)
    assert not ordinate(lambda: [same]).coordinates.any()
    same[0, 1] += 1
    np.testing.assert_allclose(ordinate(lambda: [same]).explained, [1, 0], atol=1e-6)


def test_axes_point_the_same_way_with_few_particles_as_with_many():
    particles = np.random.default_rng(0).normal(size=(20, 50))
    few, many = ordinate(lambda: [particles]), ordinate(lambda: [particles] * 3)
    np.testing.assert_allclose(few.coordinates, many.coordinates[:20], atol=1e-4)


def test_a_large_model_needs_no_matrix_of_its_parameters():
    particles = np.random.default_rng(0).normal(size=(30, 8000))
    tracemalloc.start()
    ordinate(lambda: [particles])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * particles.nbytes
