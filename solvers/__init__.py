"""Linear programs: one interface, its back ends, recovery, and the chemostat formulations."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
