"""The science of etcflow, usable from a notebook without Luigi."""

import lazy_loader

# The names in __init__.pyi are imported on first use, so that a worker loads only what it runs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
