"""Plain array functions: short-time features of samples, and their integration over windows of frames."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
