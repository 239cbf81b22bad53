"""Label tracks with a model."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from timbrel.analysis.job import Request
from timbrel.analysis.pooling import track_windows, verdict
from timbrel.analysis.result import Status
from timbrel.audio.walk import require_tracks
from timbrel.model.overrides import override
from timbrel.model.trained import Model
from timbrel.progress import Progress, no_progress
from timbrel.workflows.analyse import Analysed, analyse_tracks
from timbrel.workflows.recipes import load_model
from timbrel.writing import StrPath


@dataclass(frozen=True)
class Prediction:
    """What a model makes of one file.

    Attributes
    ----------
    status : {"ok", "silent", "too-short", "unreadable"}
        Unless it is ``ok``, there is a ``reason`` and no label.
    label : str or None
        The best label.
    confidence : float or None
        Its probability, calibrated on out-of-fold scores.
    labels : tuple of str
        The labels that the model is sure enough of to write. None if the audio is unlike all that it learned from.
    seconds : float or None
        The length of the audio.
    familiar : bool or None
        Whether the audio is like some that the model learned from. If not, the confidence means little.
    probabilities : dict
        Of every label.
    """

    path: Path
    status: Status
    label: str | None = None
    confidence: float | None = None
    labels: tuple[str, ...] = ()
    seconds: float | None = None
    reason: str = ""
    familiar: bool | None = None
    probabilities: dict[str, float] = field(default_factory=dict)


def classify(
    paths: StrPath | Iterable[StrPath],
    model: Model | StrPath | None = None,
    *,
    whole: bool = False,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Iterator[Prediction]:
    """Give a prediction for each file in or at ``paths``, in order, as each is ready.

    Parameters
    ----------
    model : Model or path, optional
        By default, the built-in genre model.
    whole : bool
        With a ``dynamics`` model, analyse all of each track, and not excerpts.
    jobs : int, optional
        Worker processes; by default one per core.
    """
    loaded = model if isinstance(model, Model) else load_model(model)
    recipe = override(loaded.recipe, {"whole": True}) if whole else loaded.recipe
    tracks = analyse_tracks(require_tracks(paths), Request(recipe.analysis), jobs=jobs, progress=progress)
    return (_predict(loaded, track) for track in tracks)


def _predict(model: Model, track: Analysed) -> Prediction:
    status, reason = verdict(track.analysis, model.recipe)
    if status != "ok":
        return Prediction(track.path, status, seconds=track.analysis.seconds, reason=reason)
    windows = track_windows(track.analysis, model.recipe)
    probabilities = model.probabilities(windows)
    return Prediction(
        track.path,
        status,
        label=model.labels[probabilities.argmax()],
        confidence=float(probabilities.max()),
        labels=model.sure_labels(windows, probabilities),
        seconds=track.analysis.seconds,
        familiar=bool(model.familiarity.allows(windows.mean(axis=0))[probabilities.argmax()]),
        probabilities=dict(zip(model.labels, probabilities.tolist(), strict=True)),
    )
