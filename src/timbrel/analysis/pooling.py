"""Integrate a whole track, which may be several runs of frames. No window spans two runs."""

import numpy as np

from timbrel.analysis.integrator import Integrator
from timbrel.analysis.result import Analysis, Status
from timbrel.analysis.short_time import coefficient_names
from timbrel.arrays import Windows
from timbrel.model.recipe import Recipe

_MIN_SOUND_SECONDS = 0.1  # Less than this in a silent file is a click.


def integrator_of(recipe: Recipe) -> Integrator:
    """Give the integrator of a recipe."""
    return Integrator(recipe.integration, recipe.frames.frame_rate)


def feature_names(recipe: Recipe) -> list[str]:
    """Name the columns of a recipe's windows."""
    return integrator_of(recipe).names(coefficient_names(recipe.frames))


def verdict(analysis: Analysis, recipe: Recipe) -> tuple[Status, str]:
    """Say whether a track gives any window under ``recipe``, and if not, why. This needs no frames."""
    if analysis.status != "ok":
        return analysis.status, analysis.reason
    frames = recipe.frames
    needed = (integrator_of(recipe).min_frames - 1) / frames.frame_rate + frames.frame_seconds
    if (analysis.seconds or 0) < needed:
        return "too-short", f"{analysis.seconds:.2f} s long, and the recipe needs {needed:.2f} s"
    if max(analysis.run_lengths) < min(_MIN_SOUND_SECONDS * frames.frame_rate, integrator_of(recipe).min_frames):
        return "silent", "no sound but a click"
    return "ok", ""


def track_windows(analysis: Analysis, recipe: Recipe, *, max_windows: int | None = None) -> Windows:
    """Give the float32 windows of a track whose `verdict` is ``ok``.

    A long track gets a longer hop, so that at most ``max_windows`` cover it evenly. Where no run of sound fills a
    window, as with a single bark in a silent file, the runs are continued with silence.
    """
    integrator = integrator_of(recipe)
    length, limit = integrator.min_frames, min(recipe.integration.max_windows, max_windows or np.inf)
    runs = [run for run in analysis.runs if len(run) >= length]
    if not runs:
        sounds = [run for run in analysis.runs if len(run) >= _MIN_SOUND_SECONDS * integrator.frame_rate]
        runs = [np.concatenate([run, analysis.silence.repeat(length - len(run), axis=0)]) for run in sounds]
    if integrator.is_whole:
        rows = np.concatenate([integrator(run) for run in runs])
        return np.average(rows, axis=0, weights=[len(run) for run in runs], keepdims=True).astype(np.float32)
    hop = max(integrator.hop, int(sum(len(run) - length for run in runs) / limit) + 1)
    return thin(np.concatenate([integrator(run, hop=hop) for run in runs], dtype=np.float32), int(limit))


def thin(rows: Windows, limit: int) -> Windows:
    """Keep at most ``limit`` rows, evenly spread."""
    return rows if len(rows) <= limit else rows[(2 * np.arange(limit) + 1) * len(rows) // (2 * limit)]
