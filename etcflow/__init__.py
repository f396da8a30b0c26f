"""Infer enzymes' thermal parameters from growth data, in a notebook or a script.

Examples
--------
>>> import etcflow
>>> study = etcflow.load_study("demo")
>>> fit = etcflow.fit(study, population=5, progress=False)
>>> fit.predict(celsius=30)[["temperature", "observable", "median"]].round(1)
   temperature observable  median
0         30.0     growth     0.4
"""

import lazy_loader

from catalog.version import VERSION as __version__  # noqa: F401

# The names in __init__.pyi are imported on first use, so that `import etcflow` is immediate.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
