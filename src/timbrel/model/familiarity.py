"""Tell audio that is unlike anything a model learned from."""

import numpy as np
from msgspec import Struct

from timbrel.arrays import Booleans, Floats, Integers

_CLIP = 3.0  # A few wild features are a quirk; many are another kind of sound.
_QUANTILE = 0.985
_LABEL_QUANTILE = 0.9
_MAX_TRACKS = 10_000
_MAX_FOLDS = 10


class Familiarity(Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    """A track's strangeness is the mean square of its mean features, standardised and clipped.

    Attributes
    ----------
    limits : ndarray of shape (n_labels,)
        The strangeness past which a label is not given: that of 1.5% of held-out tracks, or for a label that lies far
        from the rest, of a tenth of its own.
    """

    mean: Floats
    deviation: Floats
    limits: Floats

    def allows(self, features: Floats) -> Booleans:
        """Say for each label whether a track with these mean features is familiar enough to be given it."""
        return np.asarray(_strangeness(features[None], self.mean, self.deviation) <= self.limits)

    @classmethod
    def of(cls, features: Floats, truth: Booleans, folds: Integers) -> "Familiarity":
        """Fit to each track's mean features, judging every fold by the others."""
        step = len(features) // _MAX_TRACKS + 1
        features, truth = features[::step], truth[::step]
        parts = np.unique(folds[::step], return_inverse=True)[1] % _MAX_FOLDS
        held_out = np.empty(len(features))
        for part in np.unique(parts):
            others = features[parts != part] if parts.any() else features
            held_out[parts == part] = _strangeness(features[parts == part], others.mean(axis=0), others.std(axis=0))
        own = [np.quantile(held_out[has], _LABEL_QUANTILE) if has.any() else 0 for has in truth.T]
        slack = 1 + 3 / len(features)  # Few tracks do not show how far a familiar one can stray.
        return cls(
            features.mean(axis=0), features.std(axis=0), slack * np.maximum(np.quantile(held_out, _QUANTILE), own)
        )


def _strangeness(features: Floats, mean: Floats, deviation: Floats) -> Floats:
    distances = np.abs(features - mean) / (deviation + 1e-6 * np.abs(mean) + 1e-12)
    return np.asarray((np.minimum(distances, _CLIP) ** 2).mean(axis=1))
