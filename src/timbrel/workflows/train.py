"""Learn the labels of a source."""

from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from timbrel.analysis.pool import n_workers
from timbrel.errors import SourceError, UsageError, about
from timbrel.evaluation.cross_validation import cross_validate
from timbrel.evaluation.examples import Examples
from timbrel.evaluation.folds import Folds, check_folds, make_folds, supplied_folds, testable_labels
from timbrel.evaluation.result import Result
from timbrel.learn.calibration import fit_calibration, has_several_labels, precision_threshold
from timbrel.learn.from_recipe import fit_classifier
from timbrel.model.classifier import evidence
from timbrel.model.familiarity import Familiarity
from timbrel.model.recipe import DEFAULT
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
    precision: float = 0.9,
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
    precision : float
        A label is marked sure only from the confidence at which it was right this often in cross-validation.
    jobs : int, optional
        Cores to use; by default all.
    """
    recipe, jobs = get_recipe(recipe), n_workers(jobs)
    check_folds(_N_FOLDS, seed)
    if not 0.5 <= precision <= 1:
        raise UsageError(f"precision must be from 0.5 to 1; got {precision}")
    found = _without_test_tracks(read_source(source, labels=labels, progress=progress))
    collection = Collection(found, [recipe], jobs=jobs, progress=progress)
    examples, tracks = collection.examples, collection.windows(recipe)
    with about(found.path):
        folds = _calibration_folds(examples, seed)
        [scores], _ = cross_validate(recipe, [tracks], examples, folds, seed=seed, jobs=jobs, progress=progress)
    result = collection.result(recipe, folds, scores)

    truth = examples.truth
    several = has_several_labels(truth)
    out_of_fold = evidence(result.scores, rule=recipe.learner.voting)
    calibration = fit_calibration(out_of_fold, result.truth, several=several)
    columns = zip(calibration(out_of_fold).T, result.truth.T, strict=True)
    thresholds = tuple(precision_threshold(confidences, truth, precision=precision) for confidences, truth in columns)

    progress("Fitting", 0, 1)
    with threadpool_limits(1):  # So that the model does not depend on the number of cores.
        classifier = fit_classifier(recipe, tracks, truth, groups=folds.groups, several=several, seed=seed)
    progress("Fitting", 1, 1)
    means = np.array([track.mean(axis=0) for track in tracks])
    model = Model(
        recipe=recipe,
        labels=examples.labels,
        classifier=classifier,
        calibration=calibration,
        precision=precision,
        thresholds=thresholds,
        familiarity=Familiarity.of(means, truth, folds.numbers),
        profile=Profile.of(tracks, means, truth),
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
