"""Principal components of standardised particles, exact, in memory that does not grow with them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from solvers.program import Floats

Chunks = Callable[[], Iterable[Floats]]  # each call streams the same (particle, parameter) arrays
COMPONENTS = 2
BATCH_ROWS = 4096
DENSE_PARAMETERS = 200  # above this, Lanczos iteration beats a full eigendecomposition


@dataclass(frozen=True, eq=False)
class Ordination:
    coordinates: Floats  # (particle, COMPONENTS)
    explained: Floats  # each component's share of the variance


def inverse_sd(variance: Floats, mean: Floats) -> Floats:
    """The factor that standardises each parameter: zero for one that varies by rounding alone."""
    sd = np.sqrt(variance)
    return np.divide(1, sd, out=np.zeros_like(sd), where=sd > 1e-12 * np.abs(mean))


def ordinate(chunks: Chunks) -> Ordination:
    """One pass gathers the covariance, and a second projects on its leading eigenvectors."""
    mean, covariance = _moments(_batches(chunks()))
    scale = inverse_sd(covariance.diagonal(), mean)
    covariance *= scale
    covariance *= scale[:, None]
    variances, axes = _leading(covariance)
    weights = axes * scale[:, None]
    coordinates = np.concatenate([(chunk - mean) @ weights for chunk in chunks()])
    return Ordination(coordinates, variances / max(1, int(np.count_nonzero(scale))))


def _batches(chunks: Iterable[Floats]) -> Iterator[Floats]:
    held: list[Floats] = []
    rows = 0
    for chunk in chunks:
        for start in range(0, len(chunk), BATCH_ROWS):
            held.append(chunk[start : start + BATCH_ROWS])
            rows += len(held[-1])
            if rows >= BATCH_ROWS:
                yield np.concatenate(held)
                held, rows = [], 0
    if held:
        yield np.concatenate(held)


def _moments(batches: Iterable[Floats]) -> tuple[Floats, Floats]:
    """Each batch is centred first, so that single precision, twice as fast, loses nothing."""
    counts, means = [], []
    scatter = np.zeros((0, 0))
    for batch in batches:
        counts.append(len(batch))
        means.append(batch.mean(axis=0))
        centred = np.subtract(batch, means[-1], out=np.empty(batch.shape, np.float32))
        if len(counts) == 1:
            scatter = np.zeros((batch.shape[1],) * 2)
        scatter += centred.T @ centred
    mean = np.average(means, axis=0, weights=counts)
    between = (means - mean) * np.sqrt(counts)[:, None]
    scatter += between.T @ between
    scatter /= sum(counts)
    return mean, scatter


def _leading(correlation: Floats) -> tuple[Floats, Floats]:
    from scipy.sparse.linalg import eigsh

    size = len(correlation)
    if not correlation.any():
        return np.zeros(COMPONENTS), np.zeros((size, COMPONENTS))
    if size <= DENSE_PARAMETERS:
        values, vectors = np.linalg.eigh(correlation)
    else:
        start = np.random.default_rng(0).normal(size=size)
        values, vectors = eigsh(correlation, COMPONENTS, which="LA", v0=start, tol=1e-9)
    order = np.argsort(-values)[:COMPONENTS]
    values, vectors = np.maximum(values[order], 0), vectors[:, order]
    largest = np.abs(vectors).argmax(axis=0)  # fixes each axis's sign, which is arbitrary
    return values, vectors * np.sign(vectors[largest, np.arange(COMPONENTS)])
