"""Take labels from a folder: from the names of its first-level folders, or from tags."""

import os
from collections import defaultdict
from pathlib import Path

from timbrel.audio.tags import check_field, read_tags
from timbrel.audio.walk import find_tracks, is_ignored, require_tracks
from timbrel.errors import SourceError, UsageError
from timbrel.progress import Progress
from timbrel.sources.entries import Entry, Source
from timbrel.sources.layout import Filed, folder_labels, folders_are_meant, guess_artists
from timbrel.text import count


def read_folder(root: Path, labels: str | None, *, progress: Progress) -> Source:
    """Read the tracks under ``root``. ``labels`` is ``folders``, ``tag:NAME``, or None to see which is meant."""
    kind, _, field = (labels or "").strip().lower().partition(":")
    if (kind, bool(field)) not in (("", False), ("folders", False), ("tag", True)):
        raise UsageError(f"--labels must be folders or tag:NAME, such as tag:genre; got {labels!r}")
    field = field or "genre"
    check_field(field)
    paths, files = require_tracks(root), []
    for done, path in enumerate(paths, 1):
        files.append(Filed(path, path.relative_to(root).parts[:-1], read_tags(path, field=field)))
        progress("Reading tags", done, len(paths))

    by_folder = kind == "folders" or (not kind and folders_are_meant(root, files))
    found = _labels_by_folder(root, paths) if by_folder else [file.tag_labels for file in files]
    rows = [row for row in zip(files, found, guess_artists(files, depth=int(by_folder)), strict=True) if row[1]]
    lack = "outside any label's folder" if by_folder else f"with no {field} tag"
    if not rows:
        raise SourceError(f"{root}: there are only tracks {lack}")
    notes = ["Labels are the names of the first-level folders." if by_folder else f"Labels are the {field} tags."]
    if len(rows) < len(files):
        notes.append(f"Left out {count(len(files) - len(rows), 'track')} {lack}.")
    if n_guessed := sum(bool(guess) and not file.artist for file, _, guess in rows):
        notes.append(f"Folders stand in for the missing artist tags of {count(n_guessed, 'track')}.")
    return Source(
        root, tuple(Entry(file.path, names, file.artist or guess) for file, names, guess in rows), tuple(notes)
    )


def _labels_by_folder(root: Path, paths: list[Path]) -> list[tuple[str, ...]]:
    """Walk each folder on its own, so that a track that is linked into several has the label of each."""
    labels: defaultdict[str, tuple[str, ...]] = defaultdict(tuple)
    real_root = Path(os.path.realpath(root))
    for folder in sorted(root.iterdir()):
        target = Path(os.path.realpath(folder))
        is_alias = folder.is_symlink() and (target.parent == real_root or real_root.is_relative_to(target))
        if os.path.isdir(folder) and not is_alias and not is_ignored(folder.name):  # noqa: PTH112
            for path in find_tracks(folder):
                labels[os.path.realpath(path)] += folder_labels(folder.name) * (path != folder)
    return [labels[os.path.realpath(path)] for path in paths]
