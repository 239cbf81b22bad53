"""Fitted maps from a track's evidence for each label to probabilities."""

import numpy as np

from timbrel.arrays import Floats
from timbrel.model.scorers import softmax
from timbrel.model.steps import Frozen


class OneLabel(Frozen, frozen=True, tag="one-label"):
    """Labels exclude each other, so their probabilities sum to one."""

    sharpness: float

    def __call__(self, evidence: Floats) -> Floats:
        return softmax(self.sharpness * evidence)


class SeveralLabels(Frozen, frozen=True, tag="several-labels"):
    """A track may have any number of labels, so each is judged alone."""

    sharpness: float
    offset: float

    def __call__(self, evidence: Floats) -> Floats:
        return np.asarray(0.5 + 0.5 * np.tanh((self.sharpness * evidence + self.offset) / 2))


Calibration = OneLabel | SeveralLabels
