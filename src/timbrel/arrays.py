"""Names for the kinds of array that the layers pass on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Booleans = NDArray[np.bool_]

Samples = Floats
"""Mono audio, of shape ``(n_samples,)``; full scale is 1."""

Frames = Floats
"""Short-time features, of shape ``(n_frames, n_coefficients)``."""

Windows = Floats
"""Integrated features, of shape ``(n_windows, n_features)``."""
