"""Reasons for doubt, as Python's warnings."""

import warnings
from collections.abc import Iterable


class EtcflowWarning(UserWarning):
    """A reason to doubt a study or an answer. A command prints the same words as a caution.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings(action="ignore", category=etcflow.EtcflowWarning):
    ...     too_hot = fit.predict(celsius=50)
    """


def warn(texts: Iterable[str]) -> list[str]:
    """Raise each text as a warning, at the line that called the public function."""
    for text in (texts := list(texts)):
        warnings.warn(text, EtcflowWarning, stacklevel=3)
    return texts
