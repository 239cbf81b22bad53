"""Organise music by how it sounds.

The public names are listed in ``__init__.pyi`` and imported on first use, so that start-up stays short.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
