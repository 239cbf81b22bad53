"""Read the tags that labels and artists come from."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import mediafile

from timbrel.audio.container import open_audio
from timbrel.errors import AudioError, UsageError

# These containers have tags of their own, such as RIFF INFO, which FFmpeg reads and mediafile does not.
_NATIVE_TAGS = {".aif", ".aiff", ".au", ".caf", ".mka", ".w64", ".wav", ".webm"}

logging.getLogger("mediafile").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Tags:
    """What a file says about itself. ``values`` are those of the field that was asked for."""

    values: tuple[str, ...] = ()
    artist: str = ""
    album_artist: str = ""
    album: str = ""


def check_field(field: str) -> None:
    """Raise `UsageError` unless ``field`` is a tag that can be read."""
    known = sorted(set(mediafile.MediaFile.fields()) - {"art", "images"})
    if field not in known:
        raise UsageError(f"there is no tag called {field!r}; the tags are {', '.join(known)}")


def read_tags(path: Path, *, field: str = "genre") -> Tags:
    """Read a file's tags. A file whose format has none, or whose tags are broken, counts as untagged."""
    tags = Tags()
    with suppress(Exception):  # Broken tags make the readers raise errors of every kind.
        if path.is_file():
            media = mediafile.MediaFile(path)
            value = getattr(media, "genres" if field == "genre" else field)
            texts = tuple(str(item) for item in (value if isinstance(value, list) else [value]) if item is not None)
            tags = Tags(texts, media.artist or "", media.albumartist or "", media.album or "")
    if tags == Tags() and path.suffix.lower() in _NATIVE_TAGS:
        with suppress(AudioError), open_audio(path) as (container, _):
            found = {key.lower(): text for key, text in container.metadata.items()}
            artist = found.get("artist", found.get("author", ""))
            tags = Tags((found.get(field, ""),), artist, found.get("album_artist", ""), found.get("album", ""))
    return tags
