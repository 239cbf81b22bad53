"""Mix channels to mono without letting them cancel."""

import numpy as np

from timbrel.arrays import Floats, Samples

_MEMORY = 0.9  # The share of the running correlation that outlives a block.
_RAMP = 512  # Samples over which a change of polarity fades in, so that it does not click.


class Downmix:
    """Average the channels of successive blocks, inverting any that opposes the loudest.

    The rule is symmetric, so a recording gives the same mix, up to sign, whichever channels were wired backwards.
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
        loudest = self._products.diagonal().argmax()
        weights = (np.where(self._products[loudest] < 0, -1, 1) / len(block)).astype(block.dtype)
        before = weights if self._weights is None else self._weights
        if weights @ before < 0:
            weights = -weights
        self._weights = weights
        mono: Samples = weights @ block
        if (weights != before).any():
            head = block[:, :_RAMP]
            mono[:_RAMP] += np.linspace(1, 0, head.shape[1]) * ((before - weights) @ head)
        return mono
