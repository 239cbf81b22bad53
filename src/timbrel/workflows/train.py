"""Learn the labels of a source."""

from dataclasses import dataclass, replace

from threadpoolctl import threadpool_limits

from timbrel.analysis.pool import n_workers
from timbrel.errors import SourceError, about
from timbrel.evaluation.cross_validation import cross_validate
from timbrel.evaluation.examples import Examples
from timbrel.evaluation.folds import Folds, check_folds, make_folds, supplied_folds, testable_labels
from timbrel.evaluation.result import Result
from timbrel.learn.calibration import fit_sharpness, precision_threshold
from timbrel.learn.from_recipe import fit_classifier
from timbrel.model.classifier import evidence
from timbrel.model.recipe import DEFAULT
from timbrel.model.scorers import softmax
from timbrel.model.trained import Model, Profile
from timbrel.progress import Progress, no_progress
from timbrel.sources.entries import Source
from timbrel.sources.read import read_source
from timbrel.text import count
from timbrel.workflows.analyse import Skipped
from timbrel.workflows.collection import Collection
from timbrel.workflows.recipes import RecipeLike, get_recipe
from timbrel.writing import StrPath

_N_FOLDS = 5


@dataclass(frozen=True)
class Training:
    """A model, and how it came about.

    Attributes
    ----------
    result : Result
        The cross-validation that its confidence was calibrated on.
    n_tracks : int
        How many tracks it learned from.
    """

    model: Model
    result: Result
    n_tracks: int
    skipped: tuple[Skipped, ...]
    notes: tuple[str, ...]


def train(
    source: StrPath,
    *,
    recipe: RecipeLike = DEFAULT,
    labels: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Training:
    """Fit a model to all usable tracks of a folder or manifest, except those whose ``split`` is ``test``.

    Parameters
    ----------
    recipe : str, path or Recipe
        See `get_recipe`.
    labels : str, optional
        For a folder: ``"folders"`` or ``"tag:NAME"``. By default, whichever is plainly meant.
    jobs : int, optional
        Cores to use; by default all.
    """
    recipe, jobs = get_recipe(recipe), n_workers(jobs)
    check_folds(_N_FOLDS, seed)
    found = _without_test_tracks(read_source(source, labels=labels, progress=progress))
    collection = Collection(found, [recipe], jobs=jobs, progress=progress)
    examples, tracks = collection.examples, collection.windows(recipe)
    with about(found.path):
        folds = _calibration_folds(examples, seed)
        [scores], _ = cross_validate(recipe, [tracks], examples, folds, seed=seed, jobs=jobs, progress=progress)
    result = collection.result(recipe, folds, scores)

    out_of_fold = evidence(result.scores, rule=recipe.learner.voting)
    sharpness = fit_sharpness(out_of_fold, result.targets)
    confidences = softmax(sharpness * out_of_fold).max(axis=1)
    said = [result.predicted == label for label in range(len(examples.labels))]
    thresholds = tuple(precision_threshold(confidences[chosen], result.correct[chosen]) for chosen in said)

    progress("Fitting", 0, 1)
    with threadpool_limits(1):  # So that the model does not depend on the number of cores.
        windows, groups = [tracks[track] for track in examples.tracks], folds.groups[examples.tracks]
        classifier = fit_classifier(recipe, windows, examples.targets, groups=groups, seed=seed)
    progress("Fitting", 1, 1)
    model = Model(
        recipe=recipe,
        labels=examples.labels,
        classifier=classifier,
        sharpness=sharpness,
        thresholds=thresholds,
        profile=Profile.of(windows, examples.targets),
    )
    return Training(model, result, examples.n_tracks, collection.skipped, collection.notes + folds.notes)


def _without_test_tracks(source: Source) -> Source:
    entries = tuple(entry for entry in source.entries if entry.split != "test")
    if not entries:
        raise SourceError(f"{source.path}: every track's split is test, so none is left to learn from")
    if len(entries) == len(source.entries) and any(entry.split for entry in entries):
        return replace(source, notes=(*source.notes, "No row's split is test, so every track is learned from."))
    n_test = len(source.entries) - len(entries)
    return (
        Source(source.path, entries, (*source.notes, f"Left out {count(n_test, 'test track')}.")) if n_test else source
    )


def _calibration_folds(examples: Examples, seed: int) -> Folds:
    if len(set(examples.folds) - {""}) > 1:  # They may keep together what nothing else shows, such as one session.
        folds = supplied_folds(replace(examples, splits=("",) * examples.n_tracks))
        assert folds
        return folds
    if testable_labels(examples, examples.groups).sum() >= 2:
        return make_folds(examples, _N_FOLDS, together="artists", seed=seed)
    folds = make_folds(examples, _N_FOLDS, together="copies", seed=seed)
    warning = "Too few labels have two artists to keep artists apart, so the figures hold only for these artists."
    return replace(folds, notes=(*folds.notes, warning))
