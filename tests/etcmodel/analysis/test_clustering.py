import numpy as np
import pytest
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import squareform
from scipy.stats import zscore

from etcmodel.analysis.clustering import cluster


@pytest.mark.parametrize("seed", range(5))
def test_the_table_holds_scipys_whole_tree(seed):
    particles = np.random.default_rng(seed).normal(300, [1, 10, 1000], (25, 3))
    leaves = cluster(particles).sort_values("position")
    expected = squareform(cophenet(linkage(zscore(particles), "single")))
    for i, j in zip(*np.triu_indices(25, 1), strict=True):
        joined = leaves["height"].iloc[i:j].max()
        assert joined == pytest.approx(expected[leaves.index[i], leaves.index[j]])


def test_finds_separate_clouds():
    rng = np.random.default_rng(0)
    cloud = rng.integers(0, 3, 60)
    labels = cluster(rng.normal(size=(3, 50))[cloud] + rng.normal(0, 0.05, (60, 50)))["cluster"]
    assert labels.nunique() == len(set(zip(labels, cloud, strict=True))) == 3


@pytest.mark.parametrize("count", [1, 2, 5])
def test_identical_particles_are_one_cluster(count):
    assert cluster(np.full((count, 4), 310.1))["cluster"].tolist() == [1] * count
