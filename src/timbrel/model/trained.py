"""A trained model."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from timbrel.arrays import Booleans, Floats, Windows
from timbrel.model.calibration import Calibration
from timbrel.model.classifier import Classifier, evidence
from timbrel.model.familiarity import Familiarity
from timbrel.model.file import read_archive, write_archive
from timbrel.model.recipe import Recipe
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
    def of(cls, tracks: Sequence[Windows], means: Floats, truth: Booleans) -> "Profile":
        """Summarise tracks, given each one's mean window and its labels. Each weighs the same."""
        within = sum(track.var(axis=0, dtype=np.float64) for track in tracks) / len(tracks)
        by_label = np.array([means[has].mean(axis=0, dtype=np.float64) for has in truth.T])
        return cls(by_label, means.mean(axis=0, dtype=np.float64), np.sqrt(within + means.var(axis=0)))


class Model(Struct, frozen=True, eq=False, kw_only=True, forbid_unknown_fields=True):
    """All that is needed to label a track. It holds no paths, tags or audio.

    Attributes
    ----------
    recipe : Recipe
    labels : tuple of str
    classifier : Classifier
    calibration : OneLabel or SeveralLabels
        Fitted on out-of-fold scores.
    thresholds : tuple of float or None
        For each label, the confidence from which it was right often enough out of fold, or None if it never was.
    precision : float
        How often is enough.
    familiarity : Familiarity
    profile : Profile
    """

    recipe: Recipe
    labels: tuple[str, ...]
    classifier: Classifier
    calibration: Calibration
    thresholds: tuple[float | None, ...]
    precision: float
    familiarity: Familiarity
    profile: Profile

    def __repr__(self) -> str:
        return f"<Model {self.recipe.name!r} of {', '.join(self.labels)}>"

    def probabilities(self, windows: Windows) -> Floats:
        """Give one track's calibrated probability of each label, of shape ``(n_labels,)``."""
        scores = self.classifier.scores([windows])[0]
        return self.calibration(evidence(scores, rule=self.classifier.rule))

    def sure_labels(self, windows: Windows, probabilities: Floats) -> tuple[str, ...]:
        """Give the labels whose probability reaches their threshold, likeliest first; none for unfamiliar audio."""
        thresholds = np.array([np.inf if threshold is None else threshold for threshold in self.thresholds])
        is_sure = (probabilities >= thresholds) & self.familiarity.allows(windows.mean(axis=0))
        return tuple(self.labels[index] for index in np.argsort(-probabilities) if is_sure[index])

    def save(self, path: StrPath) -> None:
        """Write the model. An earlier file of that name is replaced only once the new one is complete."""
        write_archive(path, self)


def read_model(path: StrPath) -> Model:
    """Read a model file, checking the type of every field. `timbrel.load_model` also checks that its parts fit."""
    return read_archive(path, Model)
