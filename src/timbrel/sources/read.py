"""Read a SOURCE, which is a folder or a manifest."""

import os

from timbrel.audio.walk import EXTENSIONS
from timbrel.errors import SourceError, UsageError
from timbrel.progress import Progress, no_progress
from timbrel.sources.entries import Source
from timbrel.sources.folder import read_folder
from timbrel.sources.manifest import read_manifest
from timbrel.sources.spelling import unify_labels
from timbrel.writing import StrPath, user_path


def read_source(source: StrPath, *, labels: str | None = None, progress: Progress = no_progress) -> Source:
    """List the labelled tracks of a folder or a CSV manifest. No audio is decoded.

    Parameters
    ----------
    labels : str, optional
        For a folder: ``"folders"`` or ``"tag:NAME"``. By default, whichever is plainly meant.
    """
    path = user_path(source)
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where permission is denied)
        return unify_labels(read_folder(path, labels, progress=progress))
    if not os.path.lexists(path):
        raise SourceError(f"{path}: there is no such folder or manifest")
    if path.suffix.lower() in {*EXTENSIONS, ".xls", ".xlsx", ".ods", ".numbers"}:
        raise SourceError(f'{path}: give a folder of tracks, or a manifest saved as "CSV UTF-8"')
    if labels:
        raise UsageError(f"{path}: --labels is for folders; a manifest's labels are its label column")
    return unify_labels(read_manifest(path))
