"""A trained model."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from timbrel.arrays import Floats, Integers, Windows
from timbrel.model.classifier import Classifier, evidence
from timbrel.model.file import read_archive, write_archive
from timbrel.model.recipe import Recipe
from timbrel.model.scorers import softmax
from timbrel.writing import StrPath


class Profile(Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    """The training windows in brief, for `timbrel.explain`.

    Attributes
    ----------
    label_means : ndarray of shape (n_labels, n_features)
    mean, deviation : ndarray of shape (n_features,)
    """

    label_means: Floats
    mean: Floats
    deviation: Floats

    @classmethod
    def of(cls, tracks: Sequence[Windows], targets: Integers) -> "Profile":
        """Summarise tracks, each weighing the same."""
        means = np.array([track.mean(axis=0, dtype=np.float64) for track in tracks])
        within = sum(track.var(axis=0, dtype=np.float64) for track in tracks) / len(tracks)
        by_label = np.array([means[targets == label].mean(axis=0) for label in np.unique(targets)])
        return cls(by_label, means.mean(axis=0), np.sqrt(within + means.var(axis=0)))


class Model(Struct, frozen=True, eq=False, kw_only=True, forbid_unknown_fields=True):
    """All that is needed to label a track. It holds no paths, tags or audio.

    Attributes
    ----------
    recipe : Recipe
    labels : tuple of str
    classifier : Classifier
    sharpness : float
        The inverse temperature that calibrates its probabilities, fitted on out-of-fold scores.
    thresholds : tuple of float or None
        For each label, the confidence from which it was right at least 90% of the time out of fold, or None if it
        never was.
    profile : Profile
    """

    recipe: Recipe
    labels: tuple[str, ...]
    classifier: Classifier
    sharpness: float
    thresholds: tuple[float | None, ...]
    profile: Profile

    def __repr__(self) -> str:
        return f"<Model {self.recipe.name!r} of {', '.join(self.labels)}>"

    def probabilities(self, windows: Windows) -> Floats:
        """Give one track's calibrated probability of each label, of shape ``(n_labels,)``."""
        scores = self.classifier.scores([windows])[0]
        return softmax(self.sharpness * evidence(scores, rule=self.classifier.rule))

    def sure_labels(self, probabilities: Floats) -> tuple[str, ...]:
        """Give the labels whose probability reaches their threshold."""
        pairs = zip(self.labels, self.thresholds, probabilities, strict=True)
        return tuple(label for label, threshold, p in pairs if threshold is not None and p >= threshold)

    def save(self, path: StrPath) -> None:
        """Write the model. An earlier file of that name is replaced only once the new one is complete."""
        write_archive(path, self)


def read_model(path: StrPath) -> Model:
    """Read a model file, checking the type of every field. `timbrel.load_model` also checks that its parts fit."""
    return read_archive(path, Model)
