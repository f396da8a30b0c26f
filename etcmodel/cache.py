"""How slow results, such as a reduced network, are kept. `catalog` supplies the storage."""

from collections.abc import Callable

from numpy.typing import NDArray

Arrays = dict[str, NDArray]
Cache = Callable[[str, Callable[[], Arrays]], Arrays]  # (checksum of the inputs, how to compute)


def no_cache(key: str, compute: Callable[[], Arrays]) -> Arrays:
    return compute()
