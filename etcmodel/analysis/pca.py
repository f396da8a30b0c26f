"""Exact principal components of standardised particles, in memory set by the smaller dimension."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from solvers.program import Floats

Chunks = Callable[[], Iterable[Floats]]  # each call streams the same (particle, parameter) arrays
COMPONENTS = 2
BATCH_ROWS = 4096
DENSE_SIZE = 200  # above this, Lanczos iteration beats a full eigendecomposition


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
    if few := _fewer_than_parameters(chunks()):
        return _ordinate_few(*few)
    mean, covariance = _moments(_batches(chunks()))
    scale = inverse_sd(covariance.diagonal(), mean)
    covariance *= scale
    covariance *= scale[:, None]
    variances, axes = _leading(covariance)
    weights = axes * _signs(axes) * scale[:, None]
    coordinates = np.concatenate([(chunk - mean) @ weights for chunk in chunks()])
    return Ordination(coordinates, variances / max(1, int(np.count_nonzero(scale))))


def _fewer_than_parameters(chunks: Iterable[Floats]) -> tuple[Floats, Floats] | None:
    """The first particle and each one's offset from it, unless they outnumber the parameters."""
    offsets: list[Floats] = []
    rows = 0
    for chunk in filter(len, chunks):
        if (rows := rows + len(chunk)) >= chunk.shape[1]:
            return None
        if not offsets:
            origin = chunk[0].copy()
        offsets.append(np.subtract(chunk, origin, out=np.empty(chunk.shape, np.float32)))
    return origin, np.concatenate(offsets)


def _ordinate_few(origin: Floats, offsets: Floats) -> Ordination:
    """The particles' products have the covariance's eigenvalues, and are then far smaller."""
    mean = offsets.mean(axis=0, dtype=float)
    offsets -= mean
    variance = np.einsum("ij,ij->j", offsets, offsets, dtype=float) / len(offsets)
    scale = inverse_sd(variance, origin + mean)
    offsets *= scale
    variances, vectors = _leading((offsets @ offsets.T).astype(float) / len(offsets))
    axes = offsets.T @ vectors.astype(np.float32)
    coordinates = vectors * _signs(axes) * np.sqrt(variances * len(offsets))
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


def _leading(products: Floats) -> tuple[Floats, Floats]:
    from scipy.sparse.linalg import eigsh

    size = len(products)
    if not products.any():
        return np.zeros(COMPONENTS), np.zeros((size, COMPONENTS))
    if size <= DENSE_SIZE:
        values, vectors = np.linalg.eigh(products)
    else:
        start = np.random.default_rng(0).normal(size=size)
        values, vectors = eigsh(products, COMPONENTS, which="LA", v0=start, tol=1e-9)
    order = np.argsort(-values)[:COMPONENTS]
    return np.maximum(values[order], 0), vectors[:, order]


def _signs(axes: Floats) -> Floats:
    """An axis's sign is arbitrary, so its largest entry is made positive."""
    return np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(COMPONENTS)])
