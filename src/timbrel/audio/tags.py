"""Read the tags that labels and artists come from."""

from dataclasses import dataclass
from pathlib import Path

import mediafile

from timbrel.errors import UsageError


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
    try:
        if not path.is_file():
            return Tags()
        media = mediafile.MediaFile(path)
        value = getattr(media, "genres" if field == "genre" else field)
        values = value if isinstance(value, list) else [value]
        texts = tuple(str(item) for item in values if item is not None)
        return Tags(texts, media.artist or "", media.albumartist or "", media.album or "")
    except (mediafile.UnreadableFileError, OSError):
        return Tags()
