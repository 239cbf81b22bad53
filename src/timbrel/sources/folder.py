"""Take labels from a folder: from the names of its first-level folders, or from tags."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from timbrel.audio.tags import Tags, check_field, read_tags
from timbrel.audio.walk import require_tracks
from timbrel.errors import SourceError, UsageError
from timbrel.progress import Progress
from timbrel.sources.entries import Entry, Source
from timbrel.sources.spelling import artist_key, label_key, split_labels
from timbrel.text import count

_AGREEMENT = 0.9


@dataclass(frozen=True)
class _File:
    path: Path
    folders: tuple[str, ...]
    tags: Tags

    @property
    def tag_labels(self) -> tuple[str, ...]:
        return split_labels(";".join(self.tags.values))

    @property
    def folder_labels(self) -> tuple[str, ...]:
        # A label goes into JSON and tags, so bytes that are not UTF-8 are spelt out.
        return split_labels(os.fsencode(self.folders[0]).decode(errors="backslashreplace")) if self.folders else ()

    @property
    def artist(self) -> str:
        return next((name for name in (self.tags.artist, self.tags.album_artist) if artist_key(name)), "")


def read_folder(root: Path, labels: str | None, *, progress: Progress) -> Source:
    """Read the tracks under ``root``. ``labels`` is ``folders``, ``tag:NAME``, or None to see which is meant."""
    kind, _, field = (labels or "").strip().lower().partition(":")
    if (kind, bool(field)) not in (("", False), ("folders", False), ("tag", True)):
        raise UsageError(f"--labels must be folders or tag:NAME, such as tag:genre; got {labels!r}")
    field = field or "genre"
    check_field(field)
    paths, files = require_tracks(root), []
    for done, path in enumerate(paths, 1):
        files.append(_File(path, path.relative_to(root).parts[:-1], read_tags(path, field=field)))
        progress("Reading tags", done, len(paths))

    by_folder = kind == "folders" or (not kind and _folders_are_meant(root, files))
    # A folder inside a label's folder is an artist or an album; either way its tracks belong together.
    depth = int(by_folder)
    entries = tuple(
        Entry(file.path, found, file.artist or _owner(file, depth))
        for file in files
        if (found := file.folder_labels if by_folder else file.tag_labels)
    )
    lack = "outside any label's folder" if by_folder else f"with no {field} tag"
    if not entries:
        raise SourceError(f"{root}: there are only tracks {lack}")
    notes = ["Labels are the names of the first-level folders." if by_folder else f"Labels are the {field} tags."]
    if len(entries) < len(files):
        notes.append(f"Left out {count(len(files) - len(entries), 'track')} {lack}.")
    return Source(root, entries, tuple(notes))


def _owner(file: _File, depth: int) -> str:
    """Stand in for a missing artist tag with the folder at ``depth``, unless that folder is just the label."""
    if len(file.folders) <= depth or label_key(file.folders[depth]) in map(label_key, file.tag_labels):
        return ""
    return file.folders[depth]


def _folders_are_meant(root: Path, files: list[_File]) -> bool:
    filed = [file for file in files if file.folders]
    tagged = [file for file in files if file.tag_labels]
    has_genres = len({label_key(label) for file in tagged for label in file.tag_labels}) > 1
    both = [file for file in tagged if file.folders]
    n_agreeing = sum(label_key(file.folders[0]) in map(label_key, file.tag_labels) for file in both)
    doubt = _doubt_about_folders(filed)
    if has_genres and both and n_agreeing >= _AGREEMENT * len(both):
        return len(filed) >= len(tagged) and (not doubt or n_agreeing == len(filed) or len(both) >= len(filed) / 2)
    if has_genres != (not doubt):
        return not doubt
    problem = f"{doubt}, and it has no genre tags to learn" if doubt else "its folder names and its genre tags disagree"
    raise UsageError(f"{root}: {problem}. Say where the labels are, with --labels folders or --labels tag:genre")


def _doubt_about_folders(filed: list[_File]) -> str:
    """Say why the first-level folders may not be labels, if there is a reason."""
    by_folder = defaultdict(list)
    for file in filed:
        by_folder[file.folders[0]].append(file)
    if len(by_folder) < 2:
        return "it has fewer than two folders of tracks"
    verdicts = Counter(_is_one_act(name, files) for name, files in by_folder.items())
    if verdicts[True] and verdicts[True] >= verdicts[False]:
        return "its first-level folders look like artists or albums"
    is_nested = sum(len(file.folders) > 1 for file in filed) >= len(filed) / 2
    if is_nested and (verdicts[False] < len(by_folder) / 2 or all(len(name) == 1 for name in by_folder)):
        return "its folders could be Artist/Album"
    return ""


def _is_one_act(name: str, files: list[_File]) -> bool | None:
    """Say whether a folder is one artist's or one album's. None if its tags do not tell."""
    folder, known = artist_key(name), [file for file in files if file.artist or file.tags.album]
    if not known:
        return None
    for field in ("artist", "album_artist", "album"):
        keys = Counter(key for file in known if (key := artist_key(getattr(file.tags, field))))
        if keys[folder] >= len(known) / 2 or (field != "album" and max(keys.values(), default=0) >= 0.8 * len(known)):
            return True
    return False
