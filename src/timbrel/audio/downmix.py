"""Mix channels to mono without letting them cancel."""

import numpy as np

from timbrel.arrays import Floats, Samples

_MEMORY = 0.9  # The share of the running correlation that outlives a block.
_OPPOSED = -0.4  # As a correlation coefficient.
_RAMP = 512  # Samples over which a change of polarity fades in, so that it does not click.


class Downmix:
    """Average the channels of successive blocks, inverting any that opposes the loudest.

    Only a clear opposition counts. The channels of a wide recording are hardly correlated, so that the sign of their
    correlation is chance; they do not cancel either way, and their sum is what every other mono copy holds.
    """

    def __init__(self, n_channels: int) -> None:
        self._products = np.zeros((n_channels, n_channels))
        self._weights: Floats | None = None

    def __call__(self, block: Floats) -> Samples:
        """Mix a block of shape ``(n_channels, n_samples)``."""
        if len(block) == 1:
            return block.reshape(-1)
        self._products *= _MEMORY
        self._products += np.vecdot(block[:, None], block[None])
        energies = self._products.diagonal()
        loudest = energies.argmax()
        weights = (
            np.where(self._products[loudest] < _OPPOSED * np.sqrt(energies * energies[loudest]), -1, 1) / len(block)
        ).astype(block.dtype)
        before = weights if self._weights is None else self._weights
        if weights @ before < 0:
            weights = -weights
        self._weights = weights
        mono: Samples = weights @ block
        if (weights != before).any():
            head = block[:, :_RAMP]
            mono[:_RAMP] += np.linspace(1, 0, head.shape[1]) * ((before - weights) @ head)
        return mono
